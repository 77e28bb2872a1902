"""The mark that a team's scout role keeps in the repository: which sessions its retrospectives have covered."""

from __future__ import annotations

import datetime
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from agent_retro.agents.model import Session
from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.instructions.document import parse_document, read_content
from agent_retro.instructions.targets import resolved
from agent_retro.state.journal import Write

_FILE = Path(".agents", "memory", "scout", ".last-retrospective")
_MOST_LINES = 1_000_000  # it has one for each session


class ScoutMark(NamedTuple):
    time: float = 0.0
    sessions: frozenset[str] = frozenset()

    def covers(self, session: Session) -> bool:
        """It names the session, which has not been resumed since."""
        return not self.sessions.isdisjoint((session.id, *session.aliases)) and not 0 < self.time < session.ended


def read_scout_mark(project: Project) -> ScoutMark:
    written = _parsed(project, read_content(project.checkout / _FILE, _MOST_LINES))
    try:
        moment = datetime.datetime.fromisoformat(written["lastRun"]).timestamp() if written.get("lastRun") else 0.0
    except (ValueError, TypeError, OverflowError, OSError) as error:
        raise RetroError(f"{project.checkout / _FILE}: `lastRun` is not an ISO time. Mend it.") from error
    return ScoutMark(moment, frozenset(name.removesuffix(".jsonl") for name in written.get("analyzed") or ()))


def advancing_scout(project: Project, sessions: Sequence[Session], now: float) -> list[Write]:
    """The write that marks these sessions as covered, where the project has a scout."""
    if not (project.checkout / _FILE.parent).is_dir():
        return []
    path = resolved(project, _FILE)
    content = read_content(path, _MOST_LINES)
    written = _parsed(project, content)
    written["lastRun"] = datetime.datetime.fromtimestamp(now, datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    written["analyzed"] = list(dict.fromkeys([*(written.get("analyzed") or ()), *(session.id for session in sessions)]))
    return [Write(path, content, (json.dumps(written, indent=2) + "\n").encode())]


def _parsed(project: Project, content: bytes | None) -> dict[str, Any]:
    text = parse_document(content or b"").text
    try:
        written = msgspec.json.decode(text if text.strip() else "{}", type=dict[str, Any])
        msgspec.convert(written.get("analyzed") or [], list[str])
    except (msgspec.DecodeError, RecursionError) as error:
        raise RetroError(f"{project.checkout / _FILE} cannot be understood ({error}). Mend it.") from error
    return written
