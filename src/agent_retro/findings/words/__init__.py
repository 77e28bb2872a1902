"""Findings from what people write: preferences, routines and rework.

speech.py keeps a person's own sentences, and requests.py cuts them into clauses. Four groupers then claim those in
turn: skills.py, themes.py (what is asked in any project), rules.py (stated rules) and phrases.py (whatever else is
typed again and again). groups.py makes a finding of a group.
"""
