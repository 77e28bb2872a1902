"""What is left to ask about something that the person told the agent. Most remarks leave nothing."""

from __future__ import annotations

from typing import NamedTuple

from agent_retro.language.clauses import clauses, sentences
from agent_retro.signals.pushback import Reaction

_LEAST_DURABILITY = 0.3
_FEWEST_BYTES = 14
_MOST_CLAUSES = 3
_MOST_CHARACTERS = 120
"""A longer remark is a task, or gives its own reasons."""


class Remark(NamedTuple):
    quote: str
    weight: float
    """From 0 to 1: how likely the answer is to serve in later work."""


def open_remark(text: str, reaction: Reaction | None, *, objection: bool = False) -> Remark | None:
    """None for a question, a bug report, and what is too long or too short. An `objection` came with a refusal."""
    quote = " ".join(" ".join(part for part in sentences(text) if not part.endswith((":", "："))).split())
    parts = clauses(quote)
    if len(quote.encode()) < _FEWEST_BYTES or len(quote) > _MOST_CHARACTERS or len(parts) > _MOST_CLAUSES:
        return None
    if "?" in quote or "？" in quote or (reaction and reaction.kind == "failure report"):
        return None
    durability = reaction.durability if reaction else 0.0
    forbids = bool(reaction and reaction.pushback) and any(part.negated for part in parts)
    return Remark(quote, durability) if objection or forbids or durability >= _LEAST_DURABILITY else None
