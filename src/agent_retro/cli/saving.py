"""Writing the file that --out names."""

from __future__ import annotations

import os

from agent_retro.base.atomic import write_atomic
from agent_retro.base.errors import RetroError


def save_out(path: str, content: bytes) -> None:
    """The write replaces whatever has that name, so a pipe or a device is refused. Missing folders are made."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise RetroError(f"--out {path} is not a regular file. Name one, or leave out --out and redirect the output.")
    try:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        write_atomic(path, content)
    except OSError as error:
        raise RetroError(f"Cannot write {path}: {error.strerror}.") from error
