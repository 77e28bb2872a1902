"""Which sessions earlier retrospectives have covered."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import msgspec

from agent_retro.agents.model import Session
from agent_retro.base.projects import Project
from agent_retro.retrospective.scout import ScoutMark, advancing_scout
from agent_retro.state.journal import Write, recover
from agent_retro.state.records import encoded, read_record, record_bytes
from agent_retro.state.stores import WATERMARKS


class Watermark(msgspec.Struct):
    version: int = WATERMARKS.version
    time: float = 0.0
    """When it last advanced."""
    sessions: dict[str, int] = {}
    """How many steps each had then."""
    reported: float = 0.0
    """When the last report was written, whether or not the watermark advanced with it."""
    deferred: list[str] = []
    """The findings that were left for later then. They stay on the page without new evidence."""


def read_watermark(project: Project) -> Watermark:
    recover()
    return read_record(WATERMARKS.path(project.id), Watermark) or Watermark()


def is_new(session: Session, watermark: Watermark, scout: ScoutMark) -> bool:
    """Never covered, or resumed since."""
    if session.id in watermark.sessions:
        return _length(session) > watermark.sessions[session.id]
    return not scout.covers(session)


def advancing(project: Project, sessions: Sequence[Session], deferred: Iterable[str], now: float) -> list[Write]:
    """The writes that note a report, and mark these sessions as covered. With no session the watermark stays."""
    watermark, path = read_watermark(project), WATERMARKS.path(project.id)
    watermark.reported = now
    if sessions:
        watermark.time, watermark.deferred = now, sorted(deferred)
        watermark.sessions.update({session.id: _length(session) for session in sessions})
    project.make_data()
    scout = advancing_scout(project, sessions, now) if sessions else []
    return [*scout, Write(path, record_bytes(path), encoded(watermark), 0o600)]


def _length(session: Session) -> int:
    return sum(thread.steps for thread in session.threads)
