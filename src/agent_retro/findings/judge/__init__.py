"""A model's judgment of the best findings, when the user asks for it.

docket.py is what is sent, backends.py sends it, verdicts.py checks and applies the answer, and judging.py runs the
three. The model can drop, merge and reword findings; it can add no evidence and change no count.
"""
