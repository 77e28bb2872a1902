"""The findings that the user has put away."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from agent_retro.base.projects import Project
from agent_retro.findings.model import Finding
from agent_retro.lessons.journal import Write
from agent_retro.lessons.records import encoded, read_record, record_bytes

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
    """Where it had happened, to know it again if its group of messages grows into another id."""

    def is_of(self, finding: Finding) -> bool:
        if finding.id == self.finding:
            return True
        if finding.kind != self.kind or finding.kind not in ("preference", "routine"):
            return False
        shared = {(seen.session, seen.step) for seen in finding.occurrences}.intersection(self.steps)
        return len(shared) * 2 > len(self.steps)

    def is_outgrown(self, finding: Finding) -> bool:
        later = {seen.session for seen in finding.occurrences if not seen.time or seen.time > self.latest}
        return len(later.difference(self.sessions)) >= self.sessions_to_return

    @property
    def sessions_to_return(self) -> int:
        return max(NEW_SESSIONS, math.ceil(len(self.sessions) * NEW_SHARE))


class _Dismissals(msgspec.Struct):
    version: int = 1
    dismissals: list[Dismissal] = []


def dismissal_of(finding: Finding, reason: str) -> Dismissal:
    steps = sorted({(seen.session, seen.step) for seen in finding.occurrences})
    return Dismissal(finding.id, reason, time.time(), finding.sessions, finding.last, finding.kind, steps)


def list_dismissals(project: Project) -> list[Dismissal]:
    """Oldest first."""
    return (read_record(_path(project), _Dismissals) or _Dismissals()).dismissals


def keeping(project: Project, dismissals: Iterable[Dismissal]) -> Write:
    """The write that makes these the dismissals; of two for one finding, the later."""
    latest = {dismissal.finding: dismissal for dismissal in dismissals}
    project.make_data()
    content = encoded(_Dismissals(dismissals=list(latest.values())))
    return Write(_path(project), record_bytes(_path(project)), content, 0o600)


def _path(project: Project) -> Path:
    return project.data / "dismissals.json"
