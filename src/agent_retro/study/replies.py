"""What a person's message after a run says of its result, where it is no pushback."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING, Literal

from agent_retro.instructions.wording import forbids, key_words
from agent_retro.transcripts.model import Step

if TYPE_CHECKING:
    from agent_retro.signals.meaning import Vectors

Reception = Literal["praise", "builds on", "moves on"]

SAME_SUBJECT = 0.35
"""From this likeness of meaning on, a message is about what the run did."""
SAME_GESTURE = 0.6
"""From this likeness on, a sentence is one of the gestures below, in whatever language."""
SHARED_WORDS = 2
MAX_SENTENCES = 6

_PRAISE = re.compile(
    r"\W*(?:(?:ok(?:ay)?|yes|yep)\W+)?(?:(?:that|this|it|all)(?:['’]s| is)? )?"
    r"(?:thanks|thank you|thx|great|perfect|nice|awesome|excellent|cool|lgtm|love it|well done|good\b(?! to)"
    r"|looks? (?:good|great|right)|work(?:s|ed)\b|obrigad|perfeito|gracias|perfecto|merci|parfait|danke|спасибо|отлично"
    r"|ありがと|完璧|いいですね|谢谢|完美|很好|감사|고마워|좋아)|.{0,40}(?:👍|🎉|\bthanks\b|\bthank you\b)",
    re.I,
)
_TAKES_UP = re.compile(
    r"^\s*(?:\d{1,2}|[a-d])(?:[.,:)]|$)|\b(?:yes|yep|yeah|ok(?:ay)?|sure|go ahead|continue|proceed|both|it|that|them"
    r"|those|these|commit\w*|push\w*|merged?|prs?|pull request|review\w*|apply|the (?:proposed )?plan"
    r"|fix (?:all|everything|\d))\b"
    r"|コミット|プッシュ|マージ|レビュー|続け|提交|推送|合并|继续|커밋|푸시|계속|коммит",
    re.I | re.A,
)
_GREETING = re.compile(r"(?i)\W*good (?:morning|afternoon|evening|day)")
_GESTURES = ("yes", "go ahead", "continue", "commit and push", "create a pull request", "please fix it", "do both")
# These halt the agent or complain, and would fit any task.
_HALTING_WORDS = key_words(
    "wait stop hold hang pause moment second minute sec step back let's lets let me discuss talk think first "
    "wrong right correct still again work working works broken fails failing try retry redo undo revert fix "
    "that's what asked want wanted meant said told doing sure thing happened going continue ahead proceed "
    "espera para hablemos primero sigue funciona todavía pare ainda vamos conversar "
    "warte stopp lass uns reden erst funktioniert immer noch attends arrête discutons marche toujours pas"
)
_SENTENCE_END = re.compile(r"[.!?\n]\s|[。！？、]")


def reception(reply: Step, said: str) -> Reception:
    """`said` is the request and the run's last words. A message about something else is silence."""
    if is_praise(reply.text):
        return "praise"
    text = reply.text[:600]
    if _TAKES_UP.search(text[:120]) or len(key_words(text) & key_words(said)) >= SHARED_WORDS:
        return "builds on"
    from agent_retro.signals.meaning import embed

    vectors = embed([said, text, *_SENTENCE_END.split(text)[:MAX_SENTENCES]])
    related = vectors[0] @ vectors[1] >= SAME_SUBJECT or (vectors[1:] @ _gestures().T).max() >= SAME_GESTURE
    return "builds on" if related else "moves on"


def is_praise(text: str) -> bool:
    opening = _SENTENCE_END.split(text[:200])[0]
    return bool(_PRAISE.match(text[:200])) and not forbids(opening) and not _GREETING.match(opening)


def says_what(sentence: str) -> bool:
    """Whether a correction names what to do or to leave, so that a later run could learn from it."""
    return bool(key_words(sentence) - _HALTING_WORDS)


@functools.cache
def _gestures() -> Vectors:
    from agent_retro.signals.meaning import embed

    return embed(_GESTURES)
