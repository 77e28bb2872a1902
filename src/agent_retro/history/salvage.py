"""A damaged index is set aside, never deleted, and every whole session in it is carried over."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import time
from typing import Any

from agent_retro.base.atomic import locked
from agent_retro.history.database import connect, index_file
from agent_retro.history.packing import DamagedRecordError, unpack, unpack_steps
from agent_retro.history.schema import MIGRATIONS, migrate
from agent_retro.transcripts.model import Session
from agent_retro.transcripts.recorder import Ledger

_MAX_ROWS = 200_000


def salvage(damaged_inode: int) -> str:
    """Replace the index, unless another process just has. Returns what to tell the user."""
    path = index_file()
    with locked(path + ".lock"):
        if os.stat(path).st_ino != damaged_inode:
            return "The index was damaged; another retro process has repaired it."
        aside = f"{path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        draft = path + ".new"
        os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))  # SQLite would let others read it
        with contextlib.closing(connect(path)) as old, contextlib.closing(connect(draft)) as new:
            migrate(new, draft)
            with new:
                new.execute("BEGIN")
                saved = sum(_carry_over(old, new, row) for row in _session_rows(old))
            new.execute("PRAGMA journal_mode = WAL")
        for ending in ("-wal", "-shm", ""):
            with contextlib.suppress(FileNotFoundError):
                os.replace(path + ending, aside + ending)
        os.replace(draft, path)
    return (
        f"The index was damaged, and is set aside as {aside}. Sessions saved from it: {saved}. "
        "Those whose transcripts still exist are read again."
    )


def _session_rows(old: sqlite3.Connection) -> list[tuple[Any, ...]]:
    """Row by row, since a scan ends at the first damaged page."""
    try:
        old.execute("PRAGMA writable_schema = ON")  # also makes SQLite read a file that was cut short
        if old.execute("PRAGMA user_version").fetchone()[0] != len(MIGRATIONS):
            return []
    except sqlite3.Error:
        return []
    try:
        return old.execute("SELECT * FROM sessions").fetchall()
    except sqlite3.Error:
        rows = []
    for rowid in range(1, _MAX_ROWS):
        with contextlib.suppress(sqlite3.Error):
            rows += old.execute("SELECT * FROM sessions WHERE rowid = ?", (rowid,)).fetchall()
    return rows


def _carry_over(old: sqlite3.Connection, new: sqlite3.Connection, row: tuple[Any, ...]) -> bool:
    """Copy the steps and the ledger. Signals and the list of files are made again, and bundles read again."""
    try:
        session = unpack(row[1], Session)
        pages = old.execute("SELECT * FROM pages WHERE session = ?", (session.id,)).fetchall()
        ledgers = old.execute("SELECT * FROM ledgers WHERE session = ?", (session.id,)).fetchall()
        steps = sum(len(unpack_steps(page[2])) for page in pages)
        if steps != sum(thread.steps for thread in session.threads) or not ledgers or session.author:
            return False
        names = [session.id, *session.aliases, *unpack(ledgers[0][1], Ledger).anchors]
    except (sqlite3.Error, DamagedRecordError):
        return False
    new.execute("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, '', ?)", (session.id, *row[1:4], row[5]))
    new.executemany("INSERT OR REPLACE INTO pages VALUES (?, ?, ?)", pages)
    new.executemany("INSERT OR REPLACE INTO ledgers VALUES (?, ?)", ledgers)
    new.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", [(name, session.id) for name in names])
    return True
