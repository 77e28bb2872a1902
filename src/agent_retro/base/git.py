"""Questions put to git. Nothing here changes a repository."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator

_deadlines: list[float] = []


@contextlib.contextmanager
def within(seconds: float) -> Iterator[None]:
    """All questions in here get so long together, since a hook must not keep the user waiting."""
    _deadlines.append(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadlines.pop()


def git(folder: str | os.PathLike[str], *arguments: str, timeout: float = 20.0) -> str | None:
    """What git prints, or None where git is missing, fails or takes too long."""
    import subprocess

    environment = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", "-c", "core.quotepath=off", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env={**environment, "GIT_OPTIONAL_LOCKS": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=min([timeout, *(deadline - time.monotonic() for deadline in _deadlines)]),
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode("utf-8", "replace") if done.returncode == 0 else None
