"""Which sessions a command is about."""

from __future__ import annotations

import os
from collections.abc import Sequence

import msgspec

from agent_retro.agents.model import Session
from agent_retro.base.paths import portable
from agent_retro.base.projects import Project


class Scope(msgspec.Struct, frozen=True):
    all_projects: bool = False
    sources: tuple[str, ...] = ()
    """Absolute paths given with --from. They replace the agents' own folders."""
    since: float = 0.0
    until: float = 0.0
    agents: tuple[str, ...] = ()
    excluded_sessions: tuple[str, ...] = ()
    """Ids, or their beginnings."""
    show_all: bool = False
    """Ignore the watermark. The index does; those who show findings ask."""

    def covers(self, time: float) -> bool:
        return not time or (self.since <= time and (not self.until or time < self.until))

    def admits(self, session: Session) -> bool:
        """Whether the session passes the filters, wherever it ran."""
        if self.agents and session.agent not in self.agents:
            return False
        if session.ended and (session.ended < self.since or (self.until and session.started >= self.until)):
            return False
        return not any(name.startswith(self.excluded_sessions) for name in (session.id, *session.aliases))


def belongs_to(project: Project, project_id: str, folder: str) -> bool:
    """Whether work in this folder is the project's. `project_id` is known where the folder was in a repository."""
    if project_id:
        return project_id == project.id
    return any(is_within(portable(folder), portable(root), "/") for root in (str(project.root), *project.roots))


def read_from(session: Session, sources: Sequence[str]) -> bool:
    return any(is_within(file, source) for file in session.files for source in sources)


def is_within(path: str, folder: str, separator: str = os.sep) -> bool:
    return path == folder or path.startswith(folder.rstrip(separator) + separator)
