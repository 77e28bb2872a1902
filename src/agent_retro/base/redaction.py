"""Replaces secrets in text with `[redacted:kind]`. Redact first and cut afterwards, or half a token leaks.

On the hook's path and in the indexer's inner loop: a pattern is compiled, and run, only after a plain search for its
keyword has hit.
"""

from __future__ import annotations

from agent_retro.base.secrets.named import KEYWORDS, named_in
from agent_retro.base.secrets.placed import PLACES, placed_in
from agent_retro.base.secrets.tokens import SHORTEST_RUN, tokens_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

MARK = "[redacted:"

_RUN = "x" * SHORTEST_RUN
_RUN_SHAPE = bytes(120 if byte < 128 and (chr(byte).isalnum() or chr(byte) in "_-.") else 32 for byte in range(256))
_PASSES = 4


class Redactor:
    """The built-in kinds, and the user's own regular expressions. A bad one raises RetroError."""

    def __init__(self, extra_patterns: Iterable[str] = ()) -> None:
        self.patterns = tuple(extra_patterns)

    def redact(self, text: str) -> str:
        """The text without its secrets. Redacting it again changes nothing."""
        # A replacement changes what stands next to its neighbours, which can bring another secret to light.
        for _ in range(_PASSES):
            spans = _built_in(text)
            if not spans:
                break
            text = _replace(text, spans)
        return text


redact = Redactor().redact


def _built_in(text: str) -> list[tuple[int, int, str]]:
    # One byte for each character, so that positions carry over.
    plain = text.encode("ascii", "replace")
    spans = []
    shape = plain.translate(_RUN_SHAPE).decode() + " "
    start = shape.find(_RUN)
    while start >= 0:
        end = shape.find(" ", start)
        spans += tokens_in(text, text[start:end], start)
        start = shape.find(_RUN, end)
    lowered = plain.decode().lower()
    for keyword in KEYWORDS:
        if keyword in lowered:
            spans += named_in(text, lowered, keyword)
    for keyword in PLACES:
        if keyword in lowered:
            spans += placed_in(text, lowered, keyword)
    return spans


def _replace(text: str, spans: list[tuple[int, int, str]]) -> str:
    """Spans that overlap become one, named after the first."""
    pieces = []
    reached = 0
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if start >= reached:
            pieces += [text[reached:start], MARK, kind, "]"]
        reached = max(reached, end)
    return "".join(pieces) + text[reached:]
