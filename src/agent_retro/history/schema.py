"""The tables of the index, as the migrations that make them. The format version is their number."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence

from agent_retro.base.errors import RetroError

# Only ever append: a released migration has run on somebody's only copy of their history.
MIGRATIONS: Sequence[Sequence[str]] = (
    (
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY,
            record BLOB NOT NULL,
            revision TEXT NOT NULL,   -- changes whenever anything stored of the session does
            found INTEGER NOT NULL,   -- met in the agents' own folders, and not only through --from
            analysis TEXT NOT NULL,   -- the version of the detectors that made its signals
            redaction TEXT NOT NULL   -- the version of the patterns that its text has been through
        )""",
        "CREATE TABLE pages (session TEXT, page INTEGER, steps BLOB NOT NULL, PRIMARY KEY (session, page))",
        """CREATE TABLE signals (
            kind TEXT, session TEXT, page INTEGER, count INTEGER NOT NULL, signals BLOB,
            PRIMARY KEY (session, kind, page)
        )""",
        "CREATE TABLE ledgers (session TEXT PRIMARY KEY, ledger BLOB NOT NULL)",
        "CREATE TABLE names (name TEXT PRIMARY KEY, session TEXT NOT NULL)  -- ids and anchors that lead to a session",
        "CREATE TABLE files (path TEXT PRIMARY KEY, session TEXT NOT NULL, entry BLOB NOT NULL, state BLOB)",
        "CREATE TABLE cache (name TEXT, key TEXT, used REAL NOT NULL, value BLOB NOT NULL, PRIMARY KEY (name, key))",
    ),
)
SESSION_TABLES = ("pages", "signals", "ledgers", "names", "files")
NO_INDEX = "it is empty or has no version"


def stored_version(connection: sqlite3.Connection, path: str) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if not 0 <= version < 100:  # no release will get that far
        raise sqlite3.DatabaseError(NO_INDEX)
    if version > len(MIGRATIONS):
        raise RetroError(
            f"{path} has format version {version}, written by a newer retro; this one reads up to {len(MIGRATIONS)}. "
            "It was left as it is. Update retro."
        )
    return version


def migrate(connection: sqlite3.Connection, path: str) -> None:
    """Each migration commits together with its version number."""
    while stored_version(connection, path) < len(MIGRATIONS):
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            version = stored_version(connection, path)
            if version < len(MIGRATIONS):
                for statement in MIGRATIONS[version]:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {version + 1}")
