"""How a person reacted to the agent, for every message that they wrote."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from agent_retro.base.text import one_line
from agent_retro.history.signal import Signal
from agent_retro.transcripts.model import Session, Step

Kind = Literal[
    "", "reversal", "prohibition", "wrong result", "missed requirement", "redirect", "challenge", "failure report"
]


class Reaction(Signal):
    """What one message of a person's says about the agent's work."""

    pushback: bool = False
    """It corrects the agent, or reports that its work fails."""
    kind: Kind = ""
    """Empty unless it is pushback."""
    strength: float = 0.0
    """From 0 to 1, and from 0.5 up exactly when it is pushback."""
    durable: bool = False
    """It states a preference, rule or fact that would serve in later, unrelated work."""
    durability: float = 0.0
    """From 0 to 1, and from 0.5 up exactly when it is durable."""
    language: str = ""
    """An ISO 639-1 code; empty where the message is too short to tell."""
    after_step: int = 0
    """The step of the agent's that the message answers; 0 for an opening message."""
    after: str = ""
    """That step in a few words, such as "edited src/app.py"."""
    labelled: bool = False
    """The user said so with `retro label`."""


def version() -> str:
    """Changes whenever the same steps could give other reactions."""
    return "rules-1"


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Reaction]:
    """A reaction for each message that a person wrote."""
    last = None
    for step in steps:
        if step.kind in ("agent", "call"):
            last = step
        elif step.kind == "person":
            objects = re.search(r"(?i)\b(no,|don't|wrong|revert|undo|instead|still|why did you)", step.text[:400])
            pushback = last is not None and (step.tag == "refusal" or bool(objects))
            durable = bool(re.search(r"(?i)\b(always|never|from now on)\b", step.text[:400]))
            yield Reaction(
                step.number,
                step.time,
                pushback=pushback,
                kind="redirect" if pushback else "",
                strength=0.7 * pushback,
                durable=durable,
                durability=0.7 * durable,
                language="en" if step.text.isascii() else "",
                after_step=last.number if last else 0,
                after=one_line(last.text or last.path, 80) if last else "",
            )
