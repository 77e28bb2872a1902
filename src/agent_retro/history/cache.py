"""What was computed from the history. It lies in the index, so that forgetting and new redaction patterns reach it."""

from __future__ import annotations

import contextlib
import hashlib
import sqlite3
import time
from typing import Any

from agent_retro.base.code import code_mark
from agent_retro.history.database import Database, is_unwritable
from agent_retro.history.packing import DamagedRecordError, pack, unpack

_KEPT_PER_NAME = 12


class Cache:
    """`basis` is what every value depends on, besides retro's own code."""

    def __init__(self, database: Database, basis: object) -> None:
        self._database, self._basis = database, basis

    def key(self, *parts: object) -> str:
        return hashlib.sha256(ascii((self._basis, code_mark(""), parts)).encode()).hexdigest()

    def recall(self, name: str, key: str, kind: Any) -> Any:
        """None unless it is there and whole."""
        rows = self._database.connection.execute("SELECT value FROM cache WHERE name = ? AND key = ?", (name, key))
        for (blob,) in rows.fetchall():
            with contextlib.suppress(DamagedRecordError):
                return unpack(blob, kind)
        return None

    def remember(self, name: str, key: str, value: object, revisions: list[str]) -> None:
        """`revisions` are those of the sessions that the value was computed from."""
        try:
            with self._database.transaction() as connection:
                # A session that was forgotten or redacted meanwhile must not come back through the cache.
                current = {revision for (revision,) in connection.execute("SELECT revision FROM sessions")}
                if current.issuperset(revisions):
                    connection.execute("REPLACE INTO cache VALUES (?, ?, ?, ?)", (name, key, time.time(), pack(value)))
                newest = "SELECT key FROM cache WHERE name = ?1 ORDER BY used DESC LIMIT ?2"
                connection.execute(
                    f"DELETE FROM cache WHERE name = ?1 AND key NOT IN ({newest})", (name, _KEPT_PER_NAME)
                )
        except sqlite3.Error as error:
            if not is_unwritable(error):
                raise
