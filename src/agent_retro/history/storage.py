"""Sessions into and out of the tables."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Mapping

import msgspec

from agent_retro.agents.model import Session
from agent_retro.history.catalog import save_entry
from agent_retro.history.ingest import Job, Result, Rules
from agent_retro.history.packing import pack, unpack


class Stored(msgspec.Struct):
    session: Session
    revision: str
    found: bool
    analysis: str
    redaction: str


class StoredPages(Mapping[int, bytes]):
    """A session's pages, each fetched when it is asked for."""

    def __init__(self, connection: sqlite3.Connection, session: str) -> None:
        self._connection, self._session = connection, session

    def __getitem__(self, page: int) -> bytes:
        query = "SELECT steps FROM pages WHERE session = ? AND page = ?"
        for (steps,) in self._connection.execute(query, (self._session, page)).fetchall():
            return bytes(steps)
        raise KeyError(page)

    def __iter__(self) -> Iterator[int]:
        rows = self._connection.execute("SELECT page FROM pages WHERE session = ? ORDER BY page", (self._session,))
        return iter([page for (page,) in rows])

    def __len__(self) -> int:
        return sum(1 for _ in self)


def load_sessions(connection: sqlite3.Connection, only: str = "") -> dict[str, Stored]:
    query = "SELECT id, record, revision, found, analysis, redaction FROM sessions"
    rows = connection.execute(query + " WHERE id = ?", (only,)) if only else connection.execute(query)
    return {row[0]: Stored(unpack(row[1], Session), row[2], bool(row[3]), row[4], row[5]) for row in rows}


def load_names(connection: sqlite3.Connection) -> dict[str, str]:
    return dict(connection.execute("SELECT name, session FROM names"))


def resume(connection: sqlite3.Connection, stored: Stored, rules: Rules) -> Job:
    """A job that goes on from what is stored, and first brings that up to date with the rules."""
    row = connection.execute("SELECT ledger FROM ledgers WHERE session = ?", (stored.session.id,)).fetchone()
    reredact = stored.redaction != rules.redaction
    return Job(
        stored.session,
        stored.found,
        ledger=row[0] if row else b"",
        pages=StoredPages(connection, stored.session.id),
        reanalyse=reredact or stored.analysis != rules.analysis.version,
        reredact=reredact,
    )


def save(connection: sqlite3.Connection, result: Result, rules: Rules) -> Stored:
    """Write one job's result. The caller holds a transaction, so a kill leaves all of it or none."""
    key = result.session.id
    stored = Stored(result.session, os.urandom(6).hex(), result.found, rules.analysis.version, rules.redaction)
    row = (key, pack(result.session), stored.revision, stored.found, stored.analysis, stored.redaction)
    for table in ("pages", "signals") if result.anew else ():
        connection.execute(f"DELETE FROM {table} WHERE session = ?", (key,))
    connection.execute("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?, ?)", row)
    connection.execute("INSERT OR REPLACE INTO ledgers VALUES (?, ?)", (key, result.ledger))
    connection.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", [(name, key) for name in result.names])
    connection.executemany("INSERT OR REPLACE INTO pages VALUES (?, ?, ?)", [(key, *p) for p in result.pages.items()])
    for page, kinds in result.signals.items():
        connection.execute("DELETE FROM signals WHERE session = ? AND page = ?", (key, page))
        rows = [(kind, key, page, *found) for kind, found in kinds.items()]
        connection.executemany("INSERT INTO signals VALUES (?, ?, ?, ?, ?)", rows)
    if result.session.expired:
        connection.execute("UPDATE signals SET signals = NULL WHERE session = ?", (key,))
    for entry in result.entries:
        save_entry(connection, entry)
    # A reader's state may hold a queued message.
    if result.session.expired and all(entry.complete for entry in result.entries):
        connection.execute("UPDATE files SET state = NULL WHERE session = ?", (key,))
    return stored
