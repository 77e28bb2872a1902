"""What is left to ask about something that the person told the agent. Most remarks leave nothing."""

from __future__ import annotations

import re
from typing import NamedTuple

from agent_retro.signals.pushback import Reaction

_LEAST_DURABILITY = 0.3
_FEWEST_BYTES = 14
_MOST_SENTENCES = 2
_MOST_CHARACTERS = 200
"""A longer remark is a task, or gives its own reasons."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_QUESTION = re.compile(r"[?？]\W*$")
_REASON = re.compile(
    r"\b(?:because|since|so that|otherwise|as (?:it|that|this|we|they)\b"
    r"|porque|pois|parce que|weil|perché|omdat|потому)"
    r"|[,.;:–—-]\s+(?:it|that|this|they|we|both|the \w+)(?:['’](?:s|re)| (?:is|are|was|has|have|need|will|would)\b)"
    r"|ので|ため|因为|때문",
    re.I,
)
_FOR_NOW = re.compile(
    r"\b(?:for now|this time|yet|today|right now|por ahora|por enquanto|erstmal)\b|今回|一旦|暂时", re.I
)
_FOR_GOOD = re.compile(
    r"\b(?:(?<!can )always|never|from now on|going forward|in (?:the )?future|siempre|sempre|nunca"
    r"|toujours|jamais|immer|nie)\b"
    r"|常に|今後|必ず|总是|以后|항상",
    re.I,
)
_DIRECTIVE = re.compile(r"\b(?:instead|rather than|(?<!I )don['’]?t|(?<!I )do not|stop|prefer)\b", re.I)


class Remark(NamedTuple):
    quote: str
    asked: str
    weight: float
    """From 0 to 1: how likely the answer is to serve in later work."""


def open_remark(text: str, reaction: Reaction | None, *, objection: bool = False) -> Remark | None:
    """None for a question, a bug report, a wish for this task alone, and a remark that gives its reason.

    An `objection` came with a refusal or an interrupt.
    """
    sentences = [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]
    sentences = [one for one in sentences if not one.endswith((":", "："))]
    quote = " ".join(" ".join(sentences).split())
    if len(quote.encode()) < _FEWEST_BYTES or len(quote) > _MOST_CHARACTERS or len(sentences) > _MOST_SENTENCES:
        return None
    if any(map(_QUESTION.search, sentences)) or _REASON.search(quote) or _FOR_NOW.search(quote):
        return None
    if reaction and reaction.kind == "failure report":
        return None
    durability = reaction.durability if reaction else 0.0
    if _FOR_GOOD.search(quote):
        return Remark(quote, "What goes wrong otherwise?", max(durability, 0.7))
    objects = objection or bool(reaction and reaction.pushback)
    if durability >= _LEAST_DURABILITY or (objects and _DIRECTIVE.search(quote)):
        return Remark(quote, "Was that for this task only, or should it hold from now on, and why?", durability)
    return None
