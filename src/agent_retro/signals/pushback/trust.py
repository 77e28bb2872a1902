"""How far the pushback detector can be trusted in the languages that a history is written in."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from typing import Literal

import msgspec

from agent_retro.base.text import count
from agent_retro.language.detection import NAMES
from agent_retro.signals.pushback import Reaction

Level = Literal["measured", "tested", "untested", "blind"]

_LEVELS: dict[Level, tuple[str, ...]] = {
    "measured": ("en",),
    "tested": ("de", "es", "fr", "ja", "ko", "pt", "ru", "tr", "vi", "zh"),
    "untested": ("id", "it", "nl", "pl", "uk"),
}
# These follow docs/accuracy.md.
_VERDICTS: dict[Level, str] = {
    "measured": "retro finds about 7 in 10",
    "tested": "most are found, but about half of what is flagged may be no correction",
    "untested": "supported but not measured",
    "blind": "the detector is nearly blind, so few corrections here does not mean a clean run",
}
_LEAST_MESSAGES = 3
_LEAST_SHARE = 0.2


class Trust(msgspec.Struct):
    language: str
    name: str
    messages: int
    level: Level
    verdict: str


def language_trust(reactions: Iterable[Reaction]) -> list[Trust]:
    """The languages met, the commonest first. A stray message or two in a large history is no language met."""
    counts = collections.Counter(reaction.language for reaction in reactions if reaction.language)
    trusts = []
    for language, messages in counts.most_common():
        if messages >= _LEAST_MESSAGES or messages >= _LEAST_SHARE * counts.total():
            level: Level = next((level for level, listed in _LEVELS.items() if language in listed), "blind")
            trusts.append(Trust(language, NAMES.get(language, language), messages, level, _VERDICTS[level]))
    return trusts


def describe_trust(trusts: Iterable[Trust]) -> str:
    """One sentence for a page's coverage; empty where nobody wrote anything."""
    by_verdict = collections.defaultdict(list)
    for trust in trusts:
        by_verdict[trust.verdict].append(f"{trust.name} ({count(trust.messages, 'message')})")
    parts = [f"{', '.join(names)}: {verdict}" for verdict, names in by_verdict.items()]
    return f"Corrections in {'; '.join(parts)}." if parts else ""
