"""What a person's message after a run says of its result, where it is no pushback."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Literal

from agent_retro.agents.model import Step
from agent_retro.language.clauses import clauses
from agent_retro.language.wording import key_words

if TYPE_CHECKING:
    from agent_retro.language.meaning import Vectors

Reception = Literal["praise", "builds on", "moves on"]

SAME_SUBJECT = 0.35
"""From this likeness of meaning on, a message is about what the run did."""
SAME_GESTURE = 0.6
"""From this likeness on, a sentence is one of the gestures below, in whatever language."""
SHARED_WORDS = 2
MAX_CLAUSES = 6

_COMMIT = ("commit", "コミット", "커밋", "提交")
"""The vectors do not know these for one word."""
_GESTURES: dict[Reception, tuple[str, ...]] = {
    "praise": ("thanks", "thank you", "great", "perfect", "looks good", "it works", "lgtm", "👍"),
    "builds on": ("yes", "ok", "go ahead", "continue", "do both", "push", "merge the PR", *_COMMIT),
    "moves on": ("good morning", "hello"),
}


def reception(reply: Step, said: str) -> Reception:
    """`said` is the request and the run's last words. A message about something else is silence."""
    from agent_retro.language.meaning import embed

    text = reply.text[:600]
    if is_praise(text):
        return "praise"
    vectors = embed([said, text])
    related = vectors[0] @ vectors[1] >= SAME_SUBJECT or len(key_words(text) & key_words(said)) >= SHARED_WORDS
    # So short a reply picks one of the options that the agent listed.
    chosen = len(text.strip()) <= 2 or key_words(text[:120]) & key_words(" ".join(_GESTURES["builds on"]))
    return "builds on" if related or chosen or {"praise", "builds on"} & set(_gestures(text)) else "moves on"


def is_praise(text: str) -> bool:
    return "praise" in _gestures(text)[:2]


def _gestures(text: str) -> list[Reception]:
    """What each of its first clauses is most like."""
    from agent_retro.language.meaning import embed

    parts = clauses(text[:600])[:MAX_CLAUSES]
    kinds, examples = _examples()
    likeness = embed([part.text for part in parts]) @ examples.T
    return [
        kinds[row.argmax()] if row.max() >= SAME_GESTURE and not part.negated else "moves on"
        for part, row in zip(parts, likeness, strict=True)
    ]


@functools.cache
def _examples() -> tuple[list[Reception], Vectors]:
    from agent_retro.language.meaning import embed

    pairs = [(kind, example) for kind, examples in _GESTURES.items() for example in examples]
    return [kind for kind, _ in pairs], embed([example for _, example in pairs])
