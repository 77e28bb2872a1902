"""A finding: the same signal in several sessions."""

from __future__ import annotations

import hashlib
from typing import Any, Literal

import msgspec

Status = Literal["missing", "wrong", "ignored", "conflicting", "covered"]
Kind = Literal["failure", "path", "refusal", "hook", "loop", "preference", "routine", "rework"]
FROM_WORDS: frozenset[Kind] = frozenset({"preference", "routine", "rework"})
"""These come from what people wrote, so their titles may quote it."""
FAINT = 0.3
"""The confidence of what has recurred too seldom to rule out chance. It ranks such a finding behind the rest."""


class Evidence(msgspec.Struct):
    """`quote` stands word for word in that step, white space aside; "…" marks what was left out."""

    session: str
    step: int
    quote: str
    time: float = 0.0
    by: Literal["person", "agent", "tool"] = "tool"


class Occurrence(msgspec.Struct, array_like=True, gc=False):
    """One time that it happened, and what that cost."""

    session: str
    step: int
    time: float
    calls: int = 0
    seconds: float = 0.0
    tokens: int = 0


class Place(msgspec.Struct):
    """The line of the instructions that a status rests on, and since when it stands there (0 if unknown)."""

    file: str
    line: int
    text: str
    since: float = 0.0


class Finding(msgspec.Struct, kw_only=True):
    id: str
    kind: Kind
    title: str
    status: Status = "missing"
    sessions: list[str]
    evidence: list[Evidence]
    """The best first, from different sessions where possible."""
    occurrences: list[Occurrence]
    subject: dict[str, str] = {}
    """What it is about, by kind. Common keys: `command`, `signature`, `path`, `correct_path`, `fix`, `phrase`."""
    terms: list[str] = []
    """What a line of the instructions would have to mention to be about this."""
    lesson: str = ""
    """One general line that code or the judge could word; empty where it takes judgment."""
    remedy: Literal["instructions", "skill", "setting", "hook", "machine"] = "instructions"
    """Where the real fix lies. `machine` is a fact about one computer."""
    scope: Literal["project", "personal", "user"] = "project"
    place: Place | None = None
    trigger: dict[str, Any] | None = None
    score: float = 0.0
    occasions: int = 0
    """Sittings in which it happened: sessions that follow each other closely are one."""
    people: int = 1
    stopped: bool = False
    """At its earlier rate it would have happened several times since it last did."""
    faint: bool = False
    """It may be chance, so only a list of more than a page shows it."""

    @property
    def first(self) -> float:
        return min((seen.time for seen in self.occurrences if seen.time), default=0.0)

    @property
    def last(self) -> float:
        return max((seen.time for seen in self.occurrences), default=0.0)

    @property
    def days(self) -> int:
        """On which a session first showed it, so that they are never more than the sessions."""
        firsts = {seen.session: seen.time for seen in sorted(self.occurrences, key=lambda seen: -seen.time)}
        return len({int(moment // 86400) for moment in firsts.values()})


def finding_id(kind: Kind, key: str) -> str:
    """The same for as long as the key is, so derive the key from the cause and never from the counts."""
    return "f-" + hashlib.sha256(f"{kind}\0{key}".encode()).hexdigest()[:6]
