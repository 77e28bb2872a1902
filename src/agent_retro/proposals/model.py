"""Proposals, and the lessons that approved ones become."""

from __future__ import annotations

from typing import Any, Literal

import msgspec

from agent_retro.findings.model import Evidence
from agent_retro.instructions.changes import Change
from agent_retro.instructions.model import When
from agent_retro.instructions.reversal import Reversal
from agent_retro.proposals.request import Request
from agent_retro.state.stores import PROPOSALS

State = Literal["open", "deferred", "applied", "undone", "dismissed", "replaced"]
Route = Literal["transcripts", "interview", "pasted"]


class Lesson(msgspec.Struct, kw_only=True):
    """An approved line of the instructions. Its id is that of the proposal that brought it."""

    id: str = ""
    text: str
    file: str = ""
    """The file that holds it, by the name that `Instructions.file` takes."""
    line: str = ""
    """Its line as written, for `Instructions.find_line`."""
    copies: list[str] = []
    """Other files that got the same lesson, for other agents."""
    trigger: dict[str, Any] | None = None
    finding: str = ""
    sessions: int = 0
    """How many sessions showed the need for it."""
    since: float = 0.0
    """When it took effect. A proposal sets this only for a line that was there before."""
    shared: bool = False
    """It is the team's, and has a record in `.retro/lessons/`."""


class Reach(msgspec.Struct, omit_defaults=True):
    """Who will load the lines that a proposal writes into one file, and what each load costs in added tokens."""

    file: str
    agents: dict[str, When]
    tokens: int
    globs: list[str] = []
    role: str = ""


class Event(msgspec.Struct, omit_defaults=True):
    """An entry of a proposal's journal."""

    state: State
    time: float
    reason: str = ""


class Proposal(msgspec.Struct, kw_only=True):
    version: int = PROPOSALS.version
    id: str = ""
    kind: str
    """`lesson`, `edit`, a kind of memory compaction, or whatever the proposer calls it."""
    reason: str
    changes: list[Change]
    diff: str = ""
    evidence: list[Evidence] = []
    route: Route = "transcripts"
    agents: list[str] = []
    """Those that the evidence comes from."""
    in_use: list[str] = []
    """Those from which it may take nothing away."""
    finding: str = ""
    rule: str = ""
    """The id of the rule that it fixes."""
    sessions: list[str] = []
    """All that showed the need for it, cited or not."""
    lesson: Lesson | None = None
    conflicts_with: str = ""
    """The line that its finding goes against."""
    retires: str = ""
    shared: list[str] = []
    """The files of `changes` that are the team's."""
    reach: list[Reach] = []
    unloaded: list[str] = []
    """Who will not load it, and why."""
    notes: list[str] = []
    afterwards: list[str] = []
    """What the user has to do once it is applied."""
    measures: list[str] = []
    """Each memory index that it changes, against its budget afterwards."""
    request: Request | None = None
    journal: list[Event] = []
    checkout: str = ""
    """The working tree in which it was applied."""
    reversals: list[Reversal] = []
    folders: list[str] = []
    """Those that applying it made."""

    @property
    def state(self) -> State:
        return self.journal[-1].state if self.journal else "open"

    @property
    def waiting(self) -> bool:
        return self.state in ("open", "deferred")

    @property
    def changed(self) -> float:
        """When it came into its present state."""
        return self.journal[-1].time if self.journal else 0.0
