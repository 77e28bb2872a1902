"""Deleting sessions for good. The list of what was forgotten lies apart from the index, and holds only hashes."""

from __future__ import annotations

import glob
import hashlib
import os
from collections.abc import Iterable

import msgspec

from agent_retro.base.atomic import write_atomic
from agent_retro.base.errors import RetroError
from agent_retro.base.folders import data_folder
from agent_retro.history.database import Database
from agent_retro.history.schema import SESSION_TABLES

FORMAT_VERSION = 1


class Forgotten(msgspec.Struct):
    version: int = FORMAT_VERSION
    names: set[str] = set()
    """Of sessions, their forks and their anchors."""
    before: dict[str, float] = {}
    """For a project's id, or "" for all: sessions that started before this moment, indexed or not."""

    def holds(self, names: Iterable[str]) -> bool:
        return bool(self.names) and any(_hash(name) in self.names for name in names if name)

    def predates(self, project_id: str, started: float) -> bool:
        return 0 < started < max(self.before.get("", 0.0), self.before.get(project_id, 0.0))


def load_forgotten() -> Forgotten:
    path = _forgotten_file()
    try:
        with open(path, "rb") as file:
            forgotten = msgspec.json.decode(file.read(), type=Forgotten)
    except (FileNotFoundError, NotADirectoryError):
        return Forgotten()
    except ValueError as error:
        raise RetroError(
            f"{path} is damaged ({error}). Mend it, or delete it to let those sessions back in."
        ) from error
    if forgotten.version != FORMAT_VERSION:
        raise RetroError(f"{path} has format version {forgotten.version}; this retro reads {FORMAT_VERSION}.")
    return forgotten


def forget(database: Database, sessions: list[str], before: dict[str, float]) -> None:
    """Note the decision first: if this is killed halfway, the next update finishes it."""
    if database.unsaved:
        raise RetroError(f"Nothing was deleted: {database.unsaved}.")
    with database.writing():
        forgotten, chosen = load_forgotten(), set(sessions)
        names = database.connection.execute("SELECT name, session FROM names").fetchall()
        forgotten.names |= {_hash(name) for name, session in names if session in chosen} | set(map(_hash, chosen))
        forgotten.before |= before
        write_atomic(_forgotten_file(), msgspec.json.encode(forgotten, order="sorted"))
        erase(database, sessions)


def erase(database: Database, sessions: list[str]) -> None:
    rows = [(session,) for session in sessions]
    with database.transaction() as connection:
        connection.executemany("DELETE FROM sessions WHERE id = ?", rows)
        for table in SESSION_TABLES:
            connection.executemany(f"DELETE FROM {table} WHERE session = ?", rows)
    database.scrub()


def damaged_copies(database: Database) -> list[str]:
    """Indexes that were set aside. retro cannot delete single sessions from them."""
    return sorted(glob.glob(glob.escape(database.path) + ".damaged-*"))


def _forgotten_file() -> str:
    return os.path.join(data_folder(), "forgotten.json")


def _hash(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:24]
