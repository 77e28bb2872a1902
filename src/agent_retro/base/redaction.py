"""Replaces secrets in text with `[redacted:kind]`. Redact first and cut afterwards, or half a token leaks.

On the hook's path and in the indexer's inner loop: a pattern is compiled, and run, only after a plain search for its
keyword has hit.
"""

from __future__ import annotations

import re

from agent_retro.base.secrets.named import NAMES, named_in
from agent_retro.base.secrets.nearby import nearby_in
from agent_retro.base.secrets.patterns import DIGITS, LOWER, MARK, Span, compiled, looks_random, shape_table
from agent_retro.base.secrets.placed import (
    PLACES,
    PROGRAMS,
    TAKE_A_SECRET,
    key_blocks_in,
    manifest_values_in,
    placed_in,
)
from agent_retro.base.text import strip_escapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

LONGEST_END = 250_000
CUT_MARGIN = 20_000

_PASSES = 4
_GENERAL = {"key": 1, "token": 1, "password": 1, "custom": 1, "secret": 2}
_RUN = "x" * 20
_RUN_SHAPE = shape_table({"x": LOWER + LOWER.upper() + DIGITS + "_-.~+"})
# Each scan of the text costs about the same, so three keywords share one, on their rarest letter.
_WITH_K = re.compile("k(?:ey|en|ie)").findall
_K_WORDS = {"key": "key", "ken": "token", "kie": "cookie"}
_WORDS = ("pass", "secret", "auth", "pw")
_LONGER_WORDS = {"pass": "password ", "auth": "authorization"}
_WORDS_NEAR_RANDOM_TEXT = ("bearer", "cred", "://", "_pat")
_PASSWORD_FLAG = "-(?<= -)(?:[pPa]|[a-zA-Z]{0,4}u|b |-[upbv])"
_MOST_SEEN = 50_000
_seen: dict[str, bool] = {}
"""Whether each long run that holds no token looks random. Paths, names and ids repeat all through a history."""


class Redactor:
    """The built-in kinds, and the user's own regular expressions. A bad or slow one raises RetroError."""

    def __init__(self, extra_patterns: Iterable[str] = ()) -> None:
        self.patterns = tuple(extra_patterns)
        self._custom: list[tuple[str, re.Pattern[str]]] = []
        if self.patterns:
            from agent_retro.base.secrets.custom import compile_custom

            self._custom = [compile_custom(pattern) for pattern in self.patterns]

    def __reduce__(self) -> tuple[type[Redactor], tuple[tuple[str, ...]]]:
        return Redactor, (self.patterns,)

    def redact(self, text: str) -> str:
        """The text without its secrets. Redacting it again changes nothing."""
        if "\x1b" in text:
            # Colour codes part a name from its value, and split a token that grep has highlighted.
            bare = strip_escapes(text)
            if self._spans(bare):
                text = bare
        spans = self._spans(text) if self._custom else _built_in(text)
        if spans:
            # A replacement changes what stands next to its neighbours, which can bring another secret to light.
            for _ in range(_PASSES):
                text, before = _replace(text, spans), text
                if text == before or not (spans := self._spans(text)):
                    break
        return text

    def redact_ends(self, text: str) -> str:
        """Like `redact`, for text that is cut afterwards anyway: the middle of a huge one is dropped unread."""
        if len(text) <= 2 * LONGEST_END:
            return self.redact(text)
        # What lies next to the cut goes too, since half a secret cannot be recognised.
        start, end = self.redact(text[:LONGEST_END]), self.redact(text[-LONGEST_END:])
        return f"{start[:-CUT_MARGIN]}\n…\n{end[CUT_MARGIN:]}"

    def _spans(self, text: str) -> list[Span]:
        spans = _built_in(text)
        for literal, pattern in self._custom:
            if literal in text:
                spans += _custom_spans(text, pattern)
        return spans


redact = Redactor().redact


def _built_in(text: str) -> list[Span]:
    # One byte for each character, so that positions carry over.
    plain = text.encode("ascii", "replace")
    lowered = text.lower() if text.isascii() else plain.decode().lower()
    spans: list[Span] = []
    keywords: list[str] = []
    shape = plain.translate(_RUN_SHAPE).decode()
    if _RUN in shape and _scan_runs(text, shape + " ", spans):
        keywords += filter(lowered.__contains__, _WORDS_NEAR_RANDOM_TEXT)
    for word in _WORDS:
        if word in lowered:
            keywords.append(word)
            if word in _LONGER_WORDS and _LONGER_WORDS[word] in lowered:
                keywords.append(_LONGER_WORDS[word])
    if endings := _WITH_K(lowered):
        keywords += {_K_WORDS[ending] for ending in endings}
    if "@" in text and ":" in text:
        keywords += ["@", "@tcp("] if "@tcp(" in lowered else ["@"]
    if "@" in text and "sqlplus" in lowered:
        keywords.append("sqlplus")
    if "|" in text and ("echo " in text or "printf " in text) and any(map(lowered.__contains__, TAKE_A_SECRET)):
        keywords.append("|")
    if "<" in text and " <<< " in text:
        keywords.append("<<< ")
    if "Y" in text and "IDENTIFIED " in text:
        keywords.append("identified ")
    if "-" in text and compiled(_PASSWORD_FLAG).search(text) and any(map(lowered.__contains__, PROGRAMS)):
        keywords.append(" -")
    for word in keywords:
        if word in PLACES:
            spans += placed_in(text, lowered, word)
        if word in NAMES:
            spans += named_in(text, lowered, word)
        if word == "secret" and "kind" in lowered:
            spans += manifest_values_in(text)
        if word == "key" and "private" in lowered:
            spans += key_blocks_in(text, lowered)
    return spans + nearby_in(text, plain, spans)


def _scan_runs(text: str, shape: str, spans: list[Span]) -> bool:
    """Adds the tokens among the long runs of token characters. Returns whether any run is more than a name."""
    import agent_retro.base.secrets.tokens as tokens  # most of a hook's commands have no such run

    suspect = False
    start = shape.find(_RUN)
    while start >= 0:
        end = shape.find(" ", start)
        run = text[start:end]
        random = _seen.get(run)
        if random is None:
            random = looks_random(run)
            if tokens.may_hold_token(run, random):
                random = True
                spans += tokens.tokens_in(text, start, end)
            elif len(_seen) < _MOST_SEEN and len(run) < 100:
                _seen[run] = random
        suspect |= random
        start = shape.find(_RUN, end)
    return suspect


def _custom_spans(text: str, pattern: re.Pattern[str]) -> list[Span]:
    """Matches between the marks, so that no pattern eats a mark."""
    edges = [0, *(edge for mark in compiled(r"\[redacted:[\w-]+\]").finditer(text) for edge in mark.span()), len(text)]
    group = "secret" if "secret" in pattern.groupindex else 0
    matches = (match for start, end in zip(edges[::2], edges[1::2]) for match in pattern.finditer(text, start, end))
    return [(match.start(group), match.end(group), "custom") for match in matches if match[group]]


def _replace(text: str, spans: list[Span]) -> str:
    """Spans that overlap become one, named after the first and most particular."""
    pieces = []
    reached = 0
    for start, end, kind in sorted(spans, key=lambda span: (span[0], _GENERAL.get(span[2], 0), span[2])):
        if start >= reached:
            pieces += [text[reached:start], MARK, kind, "]"]
        reached = max(reached, end)
    return "".join(pieces) + text[reached:]
