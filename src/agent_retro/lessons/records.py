"""The JSON files that hold the user's decisions. Each carries a version."""

from __future__ import annotations

from pathlib import Path
from typing import TypeVar

import msgspec

from agent_retro.base.atomic import write_atomic
from agent_retro.base.errors import RetroError
from agent_retro.history.versions import check_version

FORMAT_VERSION = 1

Record = TypeVar("Record", bound=msgspec.Struct)


def read_record(path: Path, kind: type[Record]) -> Record | None:
    """None where there is no such file. A damaged or newer one is refused, and left alone."""
    content = record_bytes(path)
    if content is None:
        return None
    try:
        check_version(content, FORMAT_VERSION, path)
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RetroError(f"{path} is damaged ({error}). Mend it, or move it aside to go on without it.") from error


def record_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def encoded(record: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"


def write_record(path: Path, record: msgspec.Struct) -> None:
    write_atomic(path, encoded(record))
