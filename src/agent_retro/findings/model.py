"""A finding: the same signal in several sessions."""

from __future__ import annotations

import datetime
import hashlib
import re
from typing import Any, Literal

import msgspec

Status = Literal["missing", "wrong", "ignored", "conflicting", "covered"]
Remedy = Literal["instructions", "skill", "setting", "hook", "machine"]
Kind = Literal["failure", "path", "refusal", "hook", "loop", "preference", "routine", "rework", "rule"]
FROM_WORDS: frozenset[Kind] = frozenset({"preference", "routine", "rework"})
"""These come from what people wrote, so their titles may quote it."""
FAINT = 0.3
"""Up to this confidence a finding may be chance, or its cause is not known."""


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


class FailedCommand(msgspec.Struct, tag="failure"):
    category: str
    """The signals' word for the cause, such as `module` or `lint`."""
    command: str = ""
    signature: str = ""
    failing: str = ""
    fix: str = ""
    """The command that worked."""
    prepares: bool = False
    """`fix` does not take the place of `failing`: it comes before it, or only after such a failure."""


class MissingPath(msgspec.Struct, tag="path"):
    path: str
    correct_path: str = ""


class RefusedCall(msgspec.Struct, tag="refusal"):
    command: str
    by: str
    """`person`, `rule`, `hook` or `nobody`."""
    hook: str = ""


class FailingHook(msgspec.Struct, tag="hook"):
    hook: str
    event: str = ""


class Wish(msgspec.Struct, tag="wish"):
    phrase: str
    """A person's own words."""


class UnloadedFile(msgspec.Struct, tag="unloaded"):
    file: str
    agents: list[str]
    """Those in use, none of which loads it."""
    absorbs: list[str]
    """The ids of the findings whose cure stands in it."""


Detail = FailedCommand | MissingPath | RefusedCall | FailingHook | Wish | UnloadedFile


class Finding(msgspec.Struct, kw_only=True):
    id: str
    kind: Kind
    title: str
    status: Status = "missing"
    sessions: list[str]
    evidence: list[Evidence]
    """The best first, from different sessions where possible."""
    occurrences: list[Occurrence]
    detail: Detail | None = None
    cause: str = ""
    advice: str = ""
    """What the user would change, beside the lesson or in its place."""
    note: str = ""
    steps: list[str] = []
    """Of a routine, for its skill."""
    skill: str = ""
    """The name of that skill."""
    worded_by: Literal["code", "judge"] = "code"
    judged_at: float = 0.0
    """When the judge last added to it."""
    standing: bool = False
    """A person stated it as a rule, so that it is worth offering though it was `seen_once`."""
    terms: list[str] = []
    """What a line of the instructions would have to mention to be about this."""
    lesson: str = ""
    """One general line that code or the judge could word; empty where it takes judgment."""
    remedy: Remedy = "instructions"
    """Where the real fix lies. `machine` is a fact about one computer."""
    scope: Literal["project", "personal", "user"] = "project"
    place: Place | None = None
    mended: Place | None = None
    """A line of the instructions as the judge would have it, which is better than one more."""
    unheard: str = ""
    """Where it is `missing`: the line that says it, and that its sessions were not told."""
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
    def seen_once(self) -> bool:
        """An observation of the judge's that a second conversation would make a finding."""
        return self.worded_by == "judge" and len(self.sessions) < 2

    @property
    def where(self) -> str:
        """The line behind its status, for a sentence. An agent's memory lies in a folder with a very long name."""
        file = re.sub(r"^[~/].*/projects/[^/]+/memory/", "", self.place.file) if self.place else ""
        return f"{file}:{self.place.line}" if self.place else "an instruction"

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
        return len({datetime.date.fromtimestamp(moment) for moment in firsts.values()})


def finding_id(kind: Kind, key: str) -> str:
    """The same for as long as the key is, so derive the key from the cause and never from the counts."""
    return "f-" + hashlib.sha256(f"{kind}\0{key}".encode()).hexdigest()[:6]
