"""Secrets that their place gives away: in a URL, a header, a key block, or the arguments of a known program."""

from __future__ import annotations

import re
from functools import cache

from agent_retro.base.secrets.named import is_placeholder

_WORD = r"""[^\s"'`\\]"""
PLACES = {
    "://": (("password", rf"""://[^\s/:"'\\]{{0,100}}:([^\s/"'\\]{{1,200}})@[\w\[]"""),),
    "bearer": (("token", r"bearer[ ]{1,4}([\w.~+/=-]{16,})"),),
    "private key": (("private-key", r"private key(?: block)?-----((?:[\w\s+/=:,]|\\+[nr/]|-(?!--)){40,})"),),
}


def placed_in(text: str, lowered: str, keyword: str) -> list[tuple[int, int, str]]:
    return [
        (*match.span(1), kind)
        for kind, pattern in PLACES[keyword]
        for match in _compiled(pattern).finditer(lowered)
        if not is_placeholder(text[match.start(1) : match.end(1)][:400])
    ]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)
