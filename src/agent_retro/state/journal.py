"""Writes to several files that all happen or none, whatever kills the process or fills the disk.

The plan is noted first. Each new content is then staged beside its file, with a second name for the old one, so that
from there on, going forward or back takes only renames and no space. The last write is the commit: until it has
happened, whoever next takes the lock puts everything back.
"""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from agent_retro.base.atomic import LockTimeoutError, locked
from agent_retro.base.errors import RetroError
from agent_retro.base.folders import data_folder, make_data_folder
from agent_retro.state.records import read_record, write_record
from agent_retro.state.stores import PENDING_WRITE


class ConflictError(RetroError):
    """The file no longer has the place that a change was meant for."""


def digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Write:
    """None stands for no file. `mode` is for a new one."""

    path: Path
    before: bytes | None
    after: bytes | None
    mode: int = 0o666


class Plan(msgspec.Struct):
    token: str
    files: list[tuple[str, str, str]]
    """Each path, with the digests of its old and its new content."""
    folders: list[str]
    version: int = PENDING_WRITE.version


@contextlib.contextmanager
def deciding(again: str) -> Iterator[None]:
    """Hold the lock on the user's decisions. `again` is the command that repeats what a refused write was for.

    There is one lock for all projects, since they share the user's own instruction files.
    """
    try:
        with locked(_lock_path(), timeout=120):
            _settle()
            yield
    except OSError as error:
        raise RetroError(_explained(error, again)) from error


def recover() -> None:
    """Clear up after a process that was killed while it wrote. This never waits: whoever holds the lock is alive."""
    if os.path.exists(PENDING_WRITE.path()):
        with contextlib.suppress(OSError, LockTimeoutError), locked(_lock_path(), timeout=0):
            _settle()


def missing_folders(paths: Sequence[Path]) -> list[Path]:
    """The folders that writing these files would make, outermost first."""
    return sorted({folder for path in paths for folder in path.parents if not os.path.lexists(folder)})


def commit(writes: Sequence[Write]) -> None:
    """Make all the writes, or none. Call it while `deciding`. The last one must change its file."""
    writes = [write for write in writes if write.before != write.after]
    folders = missing_folders([write.path for write in writes if write.after is not None])
    files = [(os.fspath(write.path), digest(write.before), digest(write.after)) for write in writes]
    plan = Plan(os.urandom(4).hex(), files, list(map(os.fspath, folders)))
    write_record(PENDING_WRITE.path(), plan)
    try:
        for folder in folders:
            os.mkdir(folder)
        for write in writes:
            _stage(write, plan.token)
        for write in writes:
            if _digest_of(write.path) != digest(write.before):
                raise ConflictError(f"{write.path} was saved by someone else at this very moment. Try again.")
            if write is writes[-1]:
                _flush([other.path.parent for other in writes[:-1]])
            if write.after is None:
                os.unlink(write.path)
            else:
                os.replace(_beside(write.path, plan.token, "new"), write.path)
    finally:
        with contextlib.suppress(OSError):  # what cannot be settled now is settled by the next command
            _settle()


def remove_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):
            os.rmdir(folder)


def _stage(write: Write, token: str) -> None:
    try:
        if write.before is not None:
            try:
                os.link(write.path, _beside(write.path, token, "old"))
            except OSError:  # a file system without hard links
                shutil.copy2(write.path, _beside(write.path, token, "old"))
        if write.after is None:
            return
        draft = _beside(write.path, token, "new")
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(draft, flags, write.mode if write.before is None else 0o600), "wb") as file:
            file.write(write.after)
            file.flush()
            os.fsync(file.fileno())
        if write.before is not None:
            if sys.platform != "win32":
                status = os.stat(write.path)
                with contextlib.suppress(OSError):  # only root may give a file away
                    os.chown(draft, status.st_uid, status.st_gid)
            shutil.copymode(write.path, draft)
        elif write.mode != 0o666:
            os.chmod(draft, write.mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(write.path)) from error


def _settle() -> None:
    """Clear up after the last plan, and take it back unless it was committed."""
    plan = read_record(PENDING_WRITE.path(), Plan)
    if plan is None:
        return
    committed = not plan.files or _digest_of(Path(plan.files[-1][0])) == plan.files[-1][2]
    for name, before, after in reversed(plan.files):
        path = Path(name)
        old = _beside(path, plan.token, "old")
        # A file that is neither old nor new was edited by hand since, and that edit is worth more.
        if not committed and _digest_of(path) == after:
            if not before:
                os.unlink(path)
            elif _digest_of(old) == before:
                os.replace(old, path)
        for leftover in (old, _beside(path, plan.token, "new")):
            if os.path.lexists(leftover):
                os.unlink(leftover)
    if not committed:
        remove_empty(map(Path, plan.folders))
    os.unlink(PENDING_WRITE.path())


def _flush(folders: list[Path]) -> None:
    """Renames reach the disk before the commit does, so a power cut cannot reorder them."""
    for folder in set(folders):
        with contextlib.suppress(OSError):  # Windows opens no folder
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _lock_path() -> Path:
    return Path(make_data_folder(), "decisions.lock")


def _beside(path: Path, token: str, age: str) -> Path:
    return path.with_name(f".{path.name[:60]}.{token}.retro-{age}")


def _digest_of(path: Path) -> str:
    return digest(path.read_bytes() if os.path.isfile(path) else None)


def _explained(error: OSError, again: str) -> str:
    path = os.fsdecode(error.filename2 or error.filename or data_folder())
    start = f"Cannot write {path}: {error.strerror or error}. Nothing was changed."
    if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
        return f"{start} When that is mended, run `{again}` again."
    folder = data_folder() if Path(path).is_relative_to(data_folder()) else os.path.dirname(path)
    return (
        f"{start} If an agent's sandbox refused it, run `{again}` in your own terminal, or allow {folder}: "
        "`sandbox.filesystem.allowWrite` in Claude Code's settings, `--add-dir` for Codex."
    )
