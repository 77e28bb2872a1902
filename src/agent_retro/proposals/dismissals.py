"""The findings that the user has put away."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from agent_retro.base.projects import Project
from agent_retro.findings.model import FROM_WORDS, Finding
from agent_retro.state.journal import Write
from agent_retro.state.records import encoded, read_record, record_bytes
from agent_retro.state.stores import DISMISSALS

# A finding comes back after this many further sessions, and this share of those that were dismissed.
NEW_SESSIONS = 3
NEW_SHARE = 0.5


class Dismissal(msgspec.Struct, omit_defaults=True):
    """It holds no text from a transcript, so forgetting a session leaves nothing of it here."""

    finding: str
    reason: str
    time: float
    sessions: list[str]
    latest: float = 0.0
    """When it had last happened. Older sessions that a wider scope brings in are no new evidence."""
    kind: str = ""
    steps: list[tuple[str, int]] = []
    """Where it had happened, to know it again if it comes to have another id."""
    by_theme: bool = True
    """Stored by 0.1.0, whose findings took in many wordings. Each of today's may hold only a part of one."""

    def is_of(self, finding: Finding) -> bool:
        if finding.id == self.finding:
            return True
        if finding.kind != self.kind and not {finding.kind, self.kind} <= FROM_WORDS:
            return False
        then = {(seen.session, seen.step) for seen in finding.occurrences if seen.time <= self.latest}
        shared = len(then.intersection(self.steps))
        return shared * 2 > len(self.steps) or (self.by_theme and shared > 1 and shared * 2 >= len(then))

    def is_outgrown(self, finding: Finding) -> bool:
        later = {seen.session for seen in finding.occurrences if not seen.time or seen.time > self.latest}
        return len(later.difference(self.sessions)) >= self.sessions_to_return

    @property
    def sessions_to_return(self) -> int:
        return max(NEW_SESSIONS, math.ceil(len(self.sessions) * NEW_SHARE))


class _Dismissals(msgspec.Struct):
    version: int = DISMISSALS.version
    dismissals: list[Dismissal] = []


def dismissal_of(finding: Finding, reason: str) -> Dismissal:
    steps = sorted({(seen.session, seen.step) for seen in finding.occurrences})
    return Dismissal(
        finding.id, reason, time.time(), finding.sessions, finding.last, finding.kind, steps, by_theme=False
    )


def list_dismissals(project: Project) -> list[Dismissal]:
    """Those made in the project, oldest first."""
    return _read(DISMISSALS.path(project.id))


def dismissals_in_force(project: Project, sessions: Collection[str]) -> list[Dismissal]:
    """The project's own, and those made in any other folder about some of these sessions. Oldest first.

    The same mistake in another project's sessions has the same id, and is not put away with it.
    """
    own = DISMISSALS.path(project.id)
    others = (dismissal for path in DISMISSALS.paths() if path != own for dismissal in _read(path))
    shared = [dismissal for dismissal in others if any(session in sessions for session in dismissal.sessions)]
    return sorted([*_read(own), *shared], key=lambda dismissal: dismissal.time)


def keeping(project: Project, dismissals: Iterable[Dismissal]) -> Write:
    """The write that makes these the project's dismissals; of two for one finding, the later."""
    project.make_data()
    return _writing(DISMISSALS.path(project.id), {dismissal.finding: dismissal for dismissal in dismissals}.values())


def withdrawing(dismissals: Collection[Dismissal]) -> list[Write]:
    """The writes that take these out, wherever they were made."""
    stored = {path: _read(path) for path in DISMISSALS.paths()}
    kept = {path: [dismissal for dismissal in made if dismissal not in dismissals] for path, made in stored.items()}
    return [_writing(path, kept[path]) for path in stored if kept[path] != stored[path]]


def _read(path: Path) -> list[Dismissal]:
    return (read_record(path, _Dismissals) or _Dismissals()).dismissals


def _writing(path: Path, dismissals: Iterable[Dismissal]) -> Write:
    return Write(path, record_bytes(path), encoded(_Dismissals(dismissals=list(dismissals))), 0o600)
