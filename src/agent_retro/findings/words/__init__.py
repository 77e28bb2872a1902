"""Findings from what people write: preferences, routines and rework.

requests.py lists the clauses that can be evidence. Groupers then claim them in turn: skills.py, themes.py (what is
asked in any project), rules.py (stated rules and corrections) and phrases.py (whatever else is typed again and again).
lessons.py and specifics.py word the lesson, quoting.py the title and quotes, and groups.py makes a finding of it.
"""
