"""A damaged index is set aside, never deleted, and every whole session in it is carried over."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import time

from agent_retro.agents.model import Session
from agent_retro.agents.recorder import Ledger
from agent_retro.agents.source import is_there
from agent_retro.base.atomic import locked
from agent_retro.base.errors import RetroError
from agent_retro.history.database import connect, index_file, index_inode, is_damage, notice_file, size_of
from agent_retro.history.packing import DamagedRecordError, pack, unpack
from agent_retro.history.raw_rows import raw_rows
from agent_retro.history.schema import SESSION_TABLES, migrate

# A row tells its table by the types of its values. The list of files and the cache are made again.
_TABLES = {
    (str, bytes, str, int, str, str): "sessions",
    (str, int, bytes): "pages",
    (str, str, int, int, bytes): "signals",
    (str, str, int, int, type(None)): "signals",
    (str, bytes): "ledgers",
    (str, str): "names",
}


def repair(error: Exception, damaged_inode: int) -> None:
    """Replace the index, unless another process just has. An error that is no damage raises RetroError."""
    path = index_file()
    if isinstance(error, sqlite3.Error) and not is_damage(error):
        raise RetroError(f"The index {path} cannot be used: {error}.") from error
    with locked(path + ".lock"):
        if index_inode() != damaged_inode:
            return
        aside, draft = f"{path}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}", path + ".new"
        os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))  # SQLite would let others read it
        with contextlib.closing(connect(draft)) as new:
            migrate(new, draft)
            saved, lost = _carry_over(path, new)
            new.execute("VACUUM")
            new.execute("PRAGMA journal_mode = WAL")
        state = f"damaged, and is set aside as {aside}" if size_of(path) else "emptied or deleted"
        with open(notice_file(), "a", encoding="utf-8") as notice:
            notice.write(
                f"The index was {state}. Sessions saved from it: {saved}. "
                + (f"Not whole: {lost} or more. " if lost else "")
                + "Those whose transcripts still exist are read again.\n"
            )
        for ending in ("-wal", "-shm", ""):
            with contextlib.suppress(FileNotFoundError):
                os.replace(path + ending, aside + ending)
        os.replace(draft, path)


def _carry_over(path: str, new: sqlite3.Connection) -> tuple[int, int]:
    """How many sessions were saved, and how many more left a trace."""
    with new:
        new.execute("BEGIN")
        for row in raw_rows(path):
            if table := _TABLES.get(tuple(map(type, row))):
                with contextlib.suppress(DamagedRecordError):
                    for blob in (value for value in row if isinstance(value, bytes)):
                        unpack(blob, object)
                    new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        traces = "SELECT id FROM sessions UNION SELECT session FROM pages UNION SELECT session FROM names"
        known = [key for (key,) in new.execute(traces)]
        whole = [key for key in known if _restore(new, key)]
        new.executemany("DELETE FROM sessions WHERE id = ?", [(key,) for key in set(known).difference(whole)])
        for table in SESSION_TABLES:
            new.execute(f"DELETE FROM {table} WHERE session NOT IN (SELECT id FROM sessions)")
        new.execute("UPDATE sessions SET analysis = ''")  # which brings back any signals that were lost
    return len(whole), len(known) - len(whole)


def _restore(new: sqlite3.Connection, key: str) -> bool:
    """Whether the session has its record and all its steps. What else it needs is then added."""
    record = new.execute("SELECT record FROM sessions WHERE id = ?", (key,)).fetchone()
    stored = new.execute("SELECT ledger FROM ledgers WHERE session = ?", (key,)).fetchone()
    try:
        session: Session = unpack(record[0] if record else b"", Session)
        ledger: Ledger = unpack(stored[0], Ledger) if stored else Ledger()
        steps = sum(
            len(unpack(page, list)) for (page,) in new.execute("SELECT steps FROM pages WHERE session = ?", (key,))
        )
    except DamagedRecordError:
        return False
    # Without its ledger, a transcript that is read again would add every step a second time.
    readable_again = not stored and any(map(is_there, session.files))
    if session.id != key or steps != sum(thread.steps for thread in session.threads) or readable_again:
        return False
    new.execute("INSERT OR IGNORE INTO ledgers VALUES (?, ?)", (key, pack(ledger)))
    names = [] if session.author else [key, *session.aliases, *ledger.anchors]
    new.executemany("INSERT OR IGNORE INTO names VALUES (?, ?)", [(name, key) for name in names])
    return True
