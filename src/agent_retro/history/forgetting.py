"""Deleting sessions for good. The list of what was forgotten lies apart from the index, and holds only hashes."""

from __future__ import annotations

import glob
import os
import time
from collections.abc import Callable, Iterable, Iterator

import msgspec

from agent_retro.agents.model import Session
from agent_retro.base.atomic import write_atomic
from agent_retro.base.errors import RetroError
from agent_retro.base.logs import sessions_started_in
from agent_retro.base.projects import Project
from agent_retro.base.withheld import hashed
from agent_retro.history.database import Database
from agent_retro.history.packing import unpack_steps
from agent_retro.history.schema import SESSION_TABLES
from agent_retro.history.scope import belongs_to, read_from
from agent_retro.history.signal import MESSAGES
from agent_retro.state.gone import Gone
from agent_retro.state.records import read_record
from agent_retro.state.stores import FORGOTTEN, forget_in_stores, session_stem


class Forgotten(msgspec.Struct):
    version: int = FORGOTTEN.version
    names: set[str] = set()
    """Of sessions, their forks and their anchors."""
    before: dict[str, float] = {}
    """For a project's id, or "" for all: sessions that started before this moment, indexed or not."""

    def holds(self, names: Iterable[str]) -> bool:
        return bool(self.names) and any(hashed(name) in self.names for name in names if name)

    def predates(self, project_id: str, started: float) -> bool:
        return 0 < started < max(self.before.get("", 0.0), self.before.get(project_id, 0.0))


class Erasure(msgspec.Struct, frozen=True):
    """What one `retro forget` deletes."""

    sessions: list[Session]
    logged: list[str] = []
    """Ids that only the hooks may know."""
    project: str | None = None
    """All sessions so far go, indexed or not, of the project with this id; with "", of every project."""


def erasure_of_project(stored: list[Session], project: Project) -> Erasure:
    sessions = [session for session in stored if belongs_to(project, session.project_id, session.project)]
    return Erasure(sessions, sessions_started_in([str(project.root), *project.roots]), project.id)


def erasure_of_source(stored: list[Session], source: str) -> Erasure:
    folder = os.path.realpath(os.path.expanduser(source))
    if sessions := [session for session in stored if read_from(session, [folder])]:
        return Erasure(sessions)
    raise RetroError(f"No stored session was read from {folder}.")


def load_forgotten() -> Forgotten:
    return read_record(FORGOTTEN.path(), Forgotten) or Forgotten()


def forget(database: Database, erasure: Erasure) -> list[str]:
    """The decision is noted first and the index emptied last: if this is killed, the next update finishes it.

    Returns what the user should know besides.
    """
    if database.unsaved:
        raise RetroError(f"Nothing was deleted: {database.unsaved}.")
    doomed = {*erasure.logged, *(name for session in erasure.sessions for name in (session.id, *session.aliases))}
    with database.writing():
        forgotten = load_forgotten()
        anchors = [name for name, session in database.connection.execute("SELECT * FROM names") if session in doomed]
        forgotten.names |= set(map(hashed, (*anchors, *doomed, *map(session_stem, doomed))))
        if erasure.project is not None:
            forgotten.before[erasure.project] = time.time()
        write_atomic(FORGOTTEN.path(), msgspec.json.encode(forgotten, order="sorted"))
    gone = gone_from(database, lambda session: forgotten.holds([session]), erasure.project)
    forget_in_stores(gone)
    with database.writing():
        erase(database, sorted(doomed))
        for copy in damaged_copies(database) if erasure.project == "" else ():
            os.unlink(copy)
    return gone.notes


def gone_from(database: Database, holds: Callable[[str], bool], project: str | None = None) -> Gone:
    """To be used while the index still has those sessions."""

    def messages() -> Iterator[tuple[str, str]]:
        query = "SELECT session, signals FROM signals WHERE kind = ? AND signals NOT NULL"
        for session, blob in database.connection.execute(query, (MESSAGES,)):
            yield from ((session, step.text) for step in unpack_steps(blob))

    return Gone(holds, messages, project)


def erase(database: Database, sessions: list[str]) -> None:
    with database.transaction() as connection:
        connection.executemany("DELETE FROM sessions WHERE id = ?", [(session,) for session in sessions])
        for table in SESSION_TABLES:
            connection.execute(f"DELETE FROM {table} WHERE session != '' AND session NOT IN (SELECT id FROM sessions)")
    database.scrub()


def damaged_copies(database: Database) -> list[str]:
    """Indexes that were set aside. retro cannot delete single sessions from them."""
    return sorted(glob.glob(glob.escape(database.path) + ".damaged-*"))
