"""OpenCode's database, which is read while OpenCode writes to it, and never changed or locked."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_retro.agents.source import CANNOT_BE_READ, UnreadableError, loose_json, mapping, moment

_WAIT_SECONDS = 0.5
_BYTES_A_MESSAGE = 4000
# Only a session's last message is looked into, so that a large database costs little when nothing is new.
_STAMPS = """
SELECT session.id, (SELECT count(*) FROM message WHERE session_id = session.id),
    max(session.time_updated, last.time_updated,
        coalesce((SELECT max(time_updated) FROM part WHERE message_id = last.id), 0))
FROM session JOIN message AS last
    ON last.id = (SELECT id FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1)
"""


def is_database(path: str, *, named: bool) -> bool:
    """By its name; or by its content, if the user named it."""
    if (name := os.path.basename(path)).startswith("opencode") and name.endswith(".db"):
        return True
    with contextlib.suppress(OSError):
        return named and _header(path).startswith(b"SQLite format 3")
    return False


def _header(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(19)


@contextlib.contextmanager
def opened(path: str) -> Iterator[sqlite3.Connection]:
    """One consistent view of the database."""
    logged = _header(path)[18:] == b"\2"
    # With no log beside it nobody has it open, and even a read-only connection would leave one there.
    mode = "immutable=1" if logged and not Path(f"{path}-wal").exists() else "mode=ro"
    try:
        address = f"{Path(path).absolute().as_uri()}?{mode}"
        with contextlib.closing(sqlite3.connect(address, _WAIT_SECONDS, uri=True)) as connection:
            connection.text_factory = lambda text: text.decode("utf-8", "replace")
            connection.row_factory = sqlite3.Row
            connection.execute("BEGIN")
            yield connection
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise UnreadableError(f"{CANNOT_BE_READ} (the database is locked; retro tries again next time)") from error
        raise UnreadableError(f"the database is damaged, or not OpenCode's ({error})") from error


def sessions(path: str) -> dict[str, tuple[int, int]]:
    """For each session, a size and a time of which one changes whenever the session does."""
    with opened(path) as connection:
        rows = connection.execute(_STAMPS)
        return {str(name): (count * _BYTES_A_MESSAGE, int(moment(changed) * 1000)) for name, count, changed in rows}


def session_info(connection: sqlite3.Connection, session: str) -> dict[str, Any]:
    """In the form of `opencode export`, as are messages and parts."""
    row = dict(connection.execute("SELECT * FROM session WHERE id = ?", (session,)).fetchone() or {})
    return {
        **row,
        "parentID": row.get("parent_id"),
        "permission": loose_json(str(row.get("permission"))),
        "time": {"created": row.get("time_created")},
    }


def messages(connection: sqlite3.Connection, session: str) -> Iterator[dict[str, Any]]:
    """A damaged one has no role."""
    query = "SELECT id, time_created, CAST(data AS TEXT) FROM message WHERE session_id = ? ORDER BY time_created, id"
    for name, created, data in connection.execute(query, (session,)):
        yield {"time": {"created": created}, **mapping(loose_json(data or "")), "id": name}


def parts(connection: sqlite3.Connection, message: str) -> Iterator[dict[str, Any]]:
    query = "SELECT CAST(data AS TEXT) FROM part WHERE message_id = ? ORDER BY id"
    return (mapping(loose_json(data or "")) for (data,) in connection.execute(query, (message,)))
