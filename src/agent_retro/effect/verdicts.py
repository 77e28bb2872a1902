"""What the rates before and after a lesson allow one to say."""

from __future__ import annotations

from typing import Literal

from agent_retro.base.text import count
from agent_retro.effect.rates import Comparison

Verdict = Literal["working", "ignored", "never loaded", "too early", "no chance", "not measurable"]

REMAINDER = 0.25
"""A lesson works only if at most this share of its mistake is left."""
RECURRENCE = 2
"""Sessions. One slip is no pattern."""
PERSISTENCE = 5
"""Sessions that broke a lesson, after which there is no use in waiting for a fall."""
MIN_SESSIONS = 5


def verdict_of(comparison: Comparison) -> tuple[Verdict, str]:
    """For a lesson that was loaded in some session since: the verdict, and why in a sentence."""
    after, allowed = comparison.after, comparison.baseline * REMAINDER
    if after.rate is None:
        return "no chance", "No session since has had a chance to break it."
    sessions = count(after.sessions, "session")
    if after.rate <= allowed:
        if comparison.fell and after.sessions >= MIN_SESSIONS:
            return "working", "The mistake fell by more than luck explains."
    elif after.broken >= PERSISTENCE or (after.broken >= RECURRENCE and after.low > allowed):
        broken = f"broken in {after.broken} of {sessions} that had a chance"
        return "ignored", f"It helped, and is still {broken}." if comparison.fell else f"It was {broken}."
    record = f"Broken in {after.broken} of {sessions}" if after.broken else f"Kept in {sessions}"
    if comparison.faded:
        return "not measurable", f"{record}, but the mistake had stopped before the lesson came."
    if not comparison.baseline:
        seen = "too rare" if comparison.before.mistakes else "never made"
        return "not measurable", f"{record}. The mistake was {seen} before the lesson, so no fall can show."
    return "too early", f"{record}, which could still be luck."
