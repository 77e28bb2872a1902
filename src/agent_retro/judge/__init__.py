"""The model reads, the code proves.

pages.py gives the user's own model what it has not read, answers.py takes its answer, and proof.py keeps only what the
history bears out. The model is the agent that runs the `mine` skill, or one of backends.py, which judging.py asks.
"""
