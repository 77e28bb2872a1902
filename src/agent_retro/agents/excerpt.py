"""How much of a step's text is kept. Everything here takes text that is already redacted."""

from __future__ import annotations

from agent_retro.base.text import lowered_in_place

GAP = "\n…\n"

MAX_COMMAND = 100_000
MAX_ADDED = 4_000
MAX_REMOVED = 1_000
MAX_OUTPUT = 3_000
MAX_TEXT = {"person": 20_000, "program": 4_000, "agent": 4_000, "call": 2_000, "notice": 1_500, "interrupt": 200}
MAX_DOCUMENT = 40_000
DOCUMENT_TAGS = ("skill", "skills", "instructions")

_DIAGNOSTIC_WORDS = ("error", "fail", "fatal", "panic", "denied", "not permitted", "not found", "no such", "warning")
_MAX_DIAGNOSTICS = 14


def shorten(text: str, limit: int) -> str:
    """The start and the end."""
    if len(text) <= limit:
        return text
    tail = limit // 3
    return text[: limit - tail] + GAP + text[-tail:]


def output_excerpt(text: str) -> str:
    """The start, the end, and the first lines between them that look like diagnostics."""
    if len(text) <= MAX_OUTPUT:
        return text
    start = text.rfind("\n", 400, 800)
    end = text.find("\n", len(text) - 1200, len(text) - 600)
    start, end = 800 if start < 0 else start, len(text) - 1200 if end < 0 else end + 1
    return GAP.join([text[:start], *_diagnostics(text[start:end]), text[end:]])


def first_diagnostic(text: str, start: int, end: int) -> int | None:
    """Its position. This alone may be given text that is not redacted."""
    positions = map(lowered_in_place(text[start:end]).find, _DIAGNOSTIC_WORDS)
    return min((start + position for position in positions if position >= 0), default=None)


def _diagnostics(text: str) -> list[str]:
    lowered = lowered_in_place(text)
    lines: dict[int, str] = {}
    for word in _DIAGNOSTIC_WORDS:
        position = lowered.find(word)
        for _ in range(_MAX_DIAGNOSTICS // 2):
            if position < 0 or len(lines) >= _MAX_DIAGNOSTICS:
                break
            begin = max(text.rfind("\n", 0, position) + 1, position - 160)
            finish = text.find("\n", position)
            finish = len(text) if finish < 0 else finish
            lines[begin] = text[begin : min(finish, begin + 240)]
            position = lowered.find(word, finish)
    return [lines[begin] for begin in sorted(lines)]
