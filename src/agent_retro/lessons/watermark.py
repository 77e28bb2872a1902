"""Which sessions earlier retrospectives have covered."""

from __future__ import annotations

import datetime
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.instructions.document import parse_document, read_content
from agent_retro.instructions.targets import resolved
from agent_retro.lessons.journal import Write, recover
from agent_retro.lessons.records import encoded, read_record, record_bytes
from agent_retro.transcripts.model import Session

SCOUT_FOLDER = Path(".agents", "memory", "scout")
SCOUT_FILE = SCOUT_FOLDER / ".last-retrospective"
_SCOUT_LINES = 1_000_000  # it has one for each session


class Watermark(msgspec.Struct):
    version: int = 1
    time: float = 0.0
    """When it last advanced."""
    sessions: dict[str, int] = {}
    """How many steps each had then."""
    reported: float = 0.0
    """When the last report was written, whether or not the watermark advanced with it."""


class ScoutMark(msgspec.Struct, frozen=True):
    """The same, as a team's scout role keeps it in the repository."""

    time: float = 0.0
    sessions: frozenset[str] = frozenset()


def read_watermark(project: Project) -> Watermark:
    recover()
    return read_record(_path(project), Watermark) or Watermark()


def read_scout_mark(project: Project) -> ScoutMark:
    written = _scout_object(project, read_content(project.checkout / SCOUT_FILE, _SCOUT_LINES))
    try:
        moment = datetime.datetime.fromisoformat(written["lastRun"]).timestamp() if written.get("lastRun") else 0.0
    except (ValueError, TypeError, OverflowError, OSError) as error:
        raise RetroError(f"{project.checkout / SCOUT_FILE}: `lastRun` is not an ISO time. Mend it.") from error
    return ScoutMark(moment, frozenset(_session_id(name) for name in written.get("analyzed") or ()))


def is_new(session: Session, watermark: Watermark, scout: ScoutMark) -> bool:
    """Never covered, or resumed since."""
    if session.id in watermark.sessions:
        return _length(session) > watermark.sessions[session.id]
    return scout.sessions.isdisjoint((session.id, *session.aliases)) or 0 < scout.time < session.ended


def advancing(project: Project, sessions: Sequence[Session], now: float) -> list[Write]:
    """The writes that note a report, and mark these sessions as covered. With no session the watermark stays."""
    watermark = read_watermark(project)
    watermark.reported = now
    writes = []
    if sessions:
        watermark.time = now
        watermark.sessions.update({session.id: _length(session) for session in sessions})
        if (project.checkout / SCOUT_FOLDER).is_dir():
            writes.append(_advancing_scout(project, sessions, now))
    project.make_data()
    return [*writes, Write(_path(project), record_bytes(_path(project)), encoded(watermark), 0o600)]


def _advancing_scout(project: Project, sessions: Sequence[Session], now: float) -> Write:
    path = resolved(project, SCOUT_FILE)
    content = read_content(path, _SCOUT_LINES)
    written = _scout_object(project, content)
    written["lastRun"] = datetime.datetime.fromtimestamp(now, datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    written["analyzed"] = list(dict.fromkeys([*(written.get("analyzed") or ()), *(one.id for one in sessions)]))
    return Write(path, content, (json.dumps(written, indent=2) + "\n").encode())


def _scout_object(project: Project, content: bytes | None) -> dict[str, Any]:
    text = parse_document(content or b"").text
    try:
        written = msgspec.json.decode(text if text.strip() else "{}", type=dict[str, Any])
        msgspec.convert(written.get("analyzed") or [], list[str])
    except (msgspec.DecodeError, RecursionError) as error:
        raise RetroError(f"{project.checkout / SCOUT_FILE} cannot be understood ({error}). Mend it.") from error
    return written


def _session_id(name: str) -> str:
    return name.removesuffix(".jsonl")


def _length(session: Session) -> int:
    return sum(thread.steps for thread in session.threads)


def _path(project: Project) -> Path:
    return project.data / "watermark.json"
