"""Which wordings of a request go with a skill's success or failure. That is a correlation, and shows no cause."""

from __future__ import annotations

import collections
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_retro.instructions.wording import key_words, plain_words
from agent_retro.study.runs import Run

CHANCE = 0.02
"""A wording is reported where Fisher's exact test gives less. Many are tried, so the usual 0.05 is too loose."""
LEAST_SESSIONS = 3
"""With the wording, and without it."""
MAX_WORDINGS = 2


@dataclass(frozen=True)
class Wording:
    feature: str
    """Completes "requests that …"."""
    runs: list[Run]
    others: int
    other_successes: int

    @property
    def successes(self) -> int:
        return _successes(self.runs)

    @property
    def better(self) -> bool:
        return self.successes / len(self.runs) > self.other_successes / self.others

    @property
    def chance(self) -> float:
        """Of a split at least as uneven, in either direction."""
        size, total = len(self.runs), self.successes + self.other_successes
        ways = [math.comb(size, part) * math.comb(self.others, total - part) for part in range(min(size, total) + 1)]
        return sum(way for way in ways if way <= ways[self.successes]) / sum(ways)


def telling_wordings(runs: Sequence[Run]) -> list[Wording]:
    """The surest first. Each session counts with its first run of a known outcome."""
    firsts = {run.session: run for run in reversed(runs) if run.intent and run.outcome != "unknown"}
    holders: dict[str, list[Run]] = collections.defaultdict(list)
    for run in firsts.values():
        for feature in _features(run.intent.text if run.intent else ""):
            holders[feature].append(run)
    successes = _successes(list(firsts.values()))
    tried = [
        Wording(feature, having, len(firsts) - len(having), successes - _successes(having))
        for feature, having in holders.items()
        if LEAST_SESSIONS <= len(having) <= len(firsts) - LEAST_SESSIONS
    ]
    telling: dict[frozenset[frozenset[str]], Wording] = {}
    for wording in sorted(tried, key=lambda one: (one.chance, one.feature)):
        # Wordings that split the sessions in the same way are one finding.
        sessions = frozenset(run.session for run in wording.runs)
        if wording.chance < CHANCE:
            telling.setdefault(frozenset({sessions, frozenset(firsts) - sessions}), wording)
    return list(telling.values())[:MAX_WORDINGS]


def _successes(runs: Sequence[Run]) -> int:
    return sum(run.outcome == "success" for run in runs)


def _features(text: str) -> Iterator[str]:
    request = text.partition(" ")[2] if text.startswith("/") else text
    if not key_words(request):
        yield "give no details"
    if "://" in request:
        yield "give a link"
    if re.search(r"\w\.[a-z]{1,4}\b", re.sub(r"\S+://\S+", "", request)):
        yield "name a file"
    if request.rstrip().endswith(("?", "？")):
        yield "are questions"
    words = plain_words(re.sub(r"\S*/\S*", " ", request))
    yield from (f"say “{word}”" for word in dict.fromkeys(words) if len(word) > 2 and not word.isdigit())
