"""Opening the index: on disk where we may write, else as a copy in memory."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path

from agent_retro.base.atomic import LockTimeoutError, locked
from agent_retro.base.folders import data_folder, make_data_folder, recording_disabled
from agent_retro.history.schema import MIGRATIONS, NO_INDEX, migrate, stored_version

_PATIENCE_SECONDS = 600.0
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_DAMAGED_SCHEMA = (NO_INDEX, "unsupported file format", "already exists", "no such table")
_REFUSALS = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def index_file() -> str:
    return os.path.join(data_folder(), "index.sqlite")


def index_inode() -> int:
    """Tells the index that was opened from one that another process has put in its place."""
    try:
        return os.stat(index_file()).st_ino
    except OSError:
        return 0


def repair_notice(*, seen: bool) -> str:
    """What the repairs have to tell. It is kept until it is `seen`, since one may happen in the background."""
    notice = ""
    with contextlib.suppress(OSError):
        notice = notice_file().read_text(encoding="utf-8", errors="replace").strip()
        if seen:
            notice_file().unlink()
    return notice


def notice_file() -> Path:
    return Path(index_file() + ".notice")


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def is_damage(error: sqlite3.Error) -> bool:
    return _code(error) in _DAMAGE or any(words in str(error) for words in _DAMAGED_SCHEMA)


def is_unwritable(error: sqlite3.Error) -> bool:
    return _code(error) in _REFUSALS + _NO_ROOM


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


class Database:
    """One connection to the index. `unsaved` says why nothing reaches the disk, when that is so."""

    def __init__(self, *, unsaved: str = "") -> None:
        self.path = index_file()
        self.unsaved = unsaved or ("RETRO_DISABLE is set" if recording_disabled() else "")
        self._writing = False
        if not self.unsaved:
            try:
                self.connection = self._open()
                return
            except OSError as error:
                self.unsaved = f"{data_folder()} cannot be written: {error.strerror}"
            except sqlite3.Error as error:
                if not is_unwritable(error):
                    raise
                self.unsaved = f"{self.path} cannot be written: {error}"
        self.connection = self._copy()

    def close(self) -> None:
        self.connection.close()

    @contextlib.contextmanager
    def writing(self, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Be the only process that changes sessions. Readers never wait for this."""
        with contextlib.ExitStack() as held:
            if not self.unsaved and not self._writing:
                try:
                    held.enter_context(locked(self.path + ".lock", timeout=1.0))
                except LockTimeoutError:
                    on_wait()
                    held.enter_context(locked(self.path + ".lock", timeout=_PATIENCE_SECONDS))
                self._writing = True
                held.callback(setattr, self, "_writing", False)
            yield

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield self.connection

    def scrub(self, *, keeping: str = "") -> None:
        """Leave no trace of deleted text in the file or its log. `keeping` names what stays in the cache."""
        with self.transaction() as connection:
            connection.execute("DELETE FROM cache WHERE name != ?", (keeping,))
        self.connection.execute("VACUUM")
        self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open(self) -> sqlite3.Connection:
        make_data_folder()
        os.close(os.open(self.path + ".lock", os.O_RDWR | os.O_CREAT, 0o600))  # fails in a sandbox, before any work
        if not size_of(self.path):
            self._create()
        connection = connect(self.path)
        try:
            if stored_version(connection, self.path) < len(MIGRATIONS):
                with self.writing():  # changing the journal mode does not wait for other connections
                    connection.execute("PRAGMA journal_mode = WAL")
                    migrate(connection, self.path)
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA secure_delete = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    def _create(self) -> None:
        """Under the lock, so that an empty file is never a rival's new one. SQLite would delete the log beside it."""
        with self.writing():
            if size_of(self.path):
                return
            if os.path.exists(self.path) or size_of(self.path + "-wal"):
                raise sqlite3.DatabaseError(NO_INDEX)
            os.close(os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600))
            try:
                with contextlib.closing(connect(self.path)) as connection:
                    connection.execute("PRAGMA journal_mode = WAL")
            except BaseException:
                os.unlink(self.path)
                raise

    def _copy(self) -> sqlite3.Connection:
        memory = connect(":memory:")
        # A reader of a WAL database must be able to create files beside it, unless it is told that nothing changes.
        modes = ["mode=ro"] * os.path.exists(self.path + "-wal") + ["immutable=1"]
        for mode in modes if size_of(self.path) else []:
            try:
                with contextlib.closing(sqlite3.connect(f"{Path(self.path).as_uri()}?{mode}", uri=True)) as disk:
                    disk.backup(memory)
                break
            except sqlite3.Error as error:
                if not is_unwritable(error):
                    raise
        migrate(memory, self.path)
        return memory


def connect(path: str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_PATIENCE_SECONDS, isolation_level=None)
