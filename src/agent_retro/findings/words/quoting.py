"""People's words as they stand in a title or a quote."""

from __future__ import annotations

import re
from collections.abc import Sequence

from agent_retro.findings.words.requests import Request
from agent_retro.signals.words.lexicon import LINK

RESTATED = "People keep restating a rule"
QUOTE_CHARACTERS = 200
LINE_CHARACTERS = 90
LEAD_IN_CHARACTERS = 45
TITLE_CHARACTERS = 110

# Of a link, only the part that tells what it points to is quoted.
_LINK_START = re.compile(r"https?://(?:[\w.:-]+/){2}[\w.-]+(?=/)", re.A)
_LONG_NUMBERS = re.compile(r"(?<=/)\d{8}[\w/?=#&-]*", re.A)


def quote(request: Request) -> str:
    """The sentence; from the clause on where much comes before that, since a page shows only a quote's beginning."""
    start = max(0, request.sentence.find(request.clause))
    if len(request.sentence) <= LINE_CHARACTERS and start <= LEAD_IN_CHARACTERS:
        start = 0
    text = _LONG_NUMBERS.sub("…", _LINK_START.sub("…", request.sentence[start:]))
    return "…" * bool(start and text[0] != "…") + shortened(text, QUOTE_CHARACTERS)


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def without_links(text: str) -> str:
    return LINK.sub("<link>", text)


def shortened(text: str, width: int) -> str:
    """On one line, and cut between words where that loses less than half."""
    text = " ".join(text.split())
    if len(text) <= width:
        return text
    cut = text[: width - 1]
    return (cut.rpartition(" ")[0] if " " in cut[width // 2 :] else cut).rstrip(" …") + "…"


def titled(lead: str, words: str) -> str:
    words = without_links(words).strip(" .,。")
    return f"{lead}: “{shortened(words, TITLE_CHARACTERS - len(lead) - 4)}”"
