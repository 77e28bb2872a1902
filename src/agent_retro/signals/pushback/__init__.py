"""How a person reacted to the agent, for every message that they wrote.

exchanges.py pairs a message with the agent's turns around it. features.py describes the pair by its words (prose.py,
cues.py) and by what was done (surrounding_actions.py), and classifier.py scores that. reactions.py decides, heeding
what the user has taught (teaching.py). trust.py says how far the result holds in each language.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator, Sequence
from typing import Literal

from agent_retro.agents.model import Session, Step
from agent_retro.history.signal import Signal
from agent_retro.signals.pushback.teaching import load_phrases

DATA = os.path.join(os.path.dirname(__file__), "data")
WEIGHTS = os.path.join(DATA, "pushback.json")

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
    """Changes with the weights and the phrases in settings. Cue lists count as code; a label renews one session."""
    with open(WEIGHTS, "rb") as file:
        return f"{zlib.crc32(file.read(), zlib.crc32(ascii(load_phrases()).encode())):08x}"


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Reaction]:
    """A reaction for each message that a person wrote."""
    if any(step.kind == "person" for step in steps):
        from agent_retro.signals.pushback.reactions import react  # a run with nothing new never needs the classifier

        yield from react(session, steps)
