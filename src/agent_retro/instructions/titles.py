"""A lesson's title and file name."""

from __future__ import annotations

from agent_retro.language.clauses import clauses
from agent_retro.language.tokens import fold, words
from agent_retro.language.wording import plain_words

_MOST_CHARACTERS = 48
_FEWEST_WORDS = 3
_FEWEST_BYTES = 10
"""What is shorter, such as "Note:", only introduces the clause."""
_UNSAID = frozenset(("a", "an", "the", "always", "please"))


def title_of(lesson: str) -> str:
    """Its first clause that says something."""
    parts = (clause.text.rstrip(".!?。") for clause in clauses(lesson))
    return capitalised(next((part for part in parts if len(part.encode()) >= _FEWEST_BYTES), lesson))


def name_for(text: str, room: int = _MOST_CHARACTERS) -> str:
    """Safe in a file's name on any system. A negation stays, since without it the name would say the opposite."""
    kept = [word for word in words(fold(text).replace("'s ", " ").replace("'", "")) if word not in _UNSAID]
    while len(kept) > _FEWEST_WORDS and len("-".join(kept)) > min(room, _MOST_CHARACTERS):
        kept.pop()
        while len(kept) > _FEWEST_WORDS and not plain_words(kept[-1]):  # it would end in "from" or "to"
            kept.pop()
    return "-".join(kept)[:_MOST_CHARACTERS].rstrip("-") or "lesson"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
