"""Writes that leave a file wholly old or wholly new, and a lock between processes."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from collections.abc import Iterator

from agent_retro.base.errors import RetroError


def write_atomic(path: str | os.PathLike[str], content: bytes, *, mode: int = 0o600) -> None:
    """Replace the file that `path` leads to. A link stays a link; `mode` applies only to a new file."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name[:80]}.{os.urandom(4).hex()}.retro-tmp")
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), mode)
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        with contextlib.suppress(FileNotFoundError):
            os.chmod(draft, os.stat(target).st_mode & 0o7777)
        os.replace(draft, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise


class LockTimeoutError(RetroError):
    """Another process held the lock for longer than the caller would wait."""


@contextlib.contextmanager
def locked(path: str | os.PathLike[str], *, timeout: float = 600.0) -> Iterator[None]:
    """Hold an exclusive lock on the file. The system releases it when its holder dies."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + timeout
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise LockTimeoutError(f"Another retro process is still using {path}. Try again when it has finished.")
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
