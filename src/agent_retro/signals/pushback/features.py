"""An exchange as the classifier sees it. Training and detection share this, so they cannot drift apart."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_retro.agents.model import Step
from agent_retro.language import pieces
from agent_retro.language.detection import identify
from agent_retro.signals.pushback import cues, prose, surrounding_actions
from agent_retro.signals.pushback.exchanges import Exchange, exchanges

_WRITTEN_START, _WRITTEN_END = 500, 200
_REPLY_CHARACTERS = 100
_SHAPE_CHARACTERS = 600
_TELLING_PIECES = 3
_FEW_PIECES, _USUAL_PIECES = 14, 25
"""A cue in a longer message counts for less, since a long text holds some cue by chance."""

_ERROR_WORDS = ("error", "fail", "exception", "panic", "traceback", "fatal", "warn")
_INSTRUCTION_FILES = ("claude.md", "agents.md", "gemini.md", "memory.md")
_LINE_NUMBER = re.compile(r"\.[a-z]{1,4}:\d")
_LIST = re.compile(r"\n\s*(?:\d[.)]|-) ")
_SHOUTED = re.compile(r"(?:NO|NEVER|ALWAYS|STOP|DON'T|ONLY|MUST)T?\b")


@dataclass(slots=True)
class Features:
    language: str
    named: dict[str, dict[str, float]]
    """Values by block and name."""
    pieces: dict[str, list[int]]
    """The rows of the word pieces of the `message` and of the `reply`."""
    situation: str
    """How much of the context there is. Each situation has its own threshold."""

    @property
    def tells_language(self) -> bool:
        return len(self.pieces["message"]) >= _TELLING_PIECES


def situation(*, answered: bool, has_calls: bool) -> str:
    return f"{'answered' if answered else 'unanswered'}, {'with calls' if has_calls else 'words only'}"


def extract_all(steps: Sequence[Step]) -> Iterator[tuple[Exchange, Features]]:
    """Someone who once wrote in another language is expected to again, whatever English came between."""
    usual = ""
    for exchange in exchanges(steps):
        features = extract(exchange, usual)
        if features.tells_language and (features.language not in ("en", "und") or not usual):
            usual = features.language
        yield exchange, features


def extract(exchange: Exchange, usual_language: str = "") -> Features:
    text = exchange.message.text
    written, pasted = prose.separate(text)
    if len(written) > _WRITTEN_START + _WRITTEN_END:
        written = f"{written[:_WRITTEN_START]}\n{written[-_WRITTEN_END:]}"
    tokens = prose.tokens(written)
    replied = exchange.after.words[0].text.lstrip()[:_REPLY_CHARACTERS] if exchange.after.words else ""
    reply = prose.tokens(prose.without_names(replied))
    # A first message may be too short to tell, and the agent mostly answers in the same language.
    language = identify(tokens, usual_language or identify(reply))
    rows = pieces.all_rows(tokens)
    where = situation(answered=bool(replied), has_calls=exchange.has_calls)
    named = _message_cues(tokens, language, len(rows)) | {
        "shape": _shape(text, pasted, tokens, len(rows)),
        "lead-up": surrounding_actions.lead_up(exchange),
        "response": surrounding_actions.response(exchange),
        "situation": {where: 1.0},
    }
    if replied:
        sentences = cues.find(reply, language, "reply")
        named["reply cue"] = dict.fromkeys(set().union(*sentences), 1.0)
        named["reply's first cue"] = dict.fromkeys(sentences[0] if sentences else (), 1.0)
    return Features(language, named, {"message": rows, "reply": pieces.all_rows(reply)}, where)


def _message_cues(tokens: list[str], language: str, length: int) -> dict[str, dict[str, float]]:
    sentences = cues.find(tokens, language, "message")
    damping = max(1.0, length / _USUAL_PIECES) ** -0.35
    groups = set().union(*sentences)
    return {
        "cue": dict.fromkeys(groups, damping),
        "cue in few words": dict.fromkeys(groups, _FEW_PIECES / max(_FEW_PIECES, length)),
        "first cue": dict.fromkeys(sentences[0] if sentences else (), 1.0),
    }


def _shape(text: str, pasted: str, tokens: list[str], length: int) -> dict[str, float]:
    start = text[:_SHAPE_CHARACTERS]
    lowered, pasted = start.lower(), pasted.lower()
    return {
        "length": math.log1p(length) / 3,
        "tiny": length <= 3,
        "short": length <= 8,
        "long": length > 80,
        "question": "?" in tokens,
        "ends in a question": tokens[-2:-1] == ["?"],
        "exclamation": "!" in tokens,
        "pasted": len(pasted) > 40,
        "pasted error": bool(pasted) and any(word in pasted for word in _ERROR_WORDS),
        "line number": bool(_LINE_NUMBER.search(start)),
        "image": "[image" in lowered,
        "link": "http" in start,
        "link to CI": "/actions/runs/" in start or "/pipelines/" in start,
        "code": "`" in start,
        "quotation": '"' in start or "“" in start or "「" in start or start.startswith(">"),
        "list": bool(_LIST.search(start)),
        "document": "**" in start or start.startswith("# ") or "\n## " in start,
        "shouting": bool(_SHOUTED.search(start)),
        "names instructions": ".md" in lowered and any(name in lowered for name in _INSTRUCTION_FILES),
    }
