"""The JSON files that hold the user's decisions. Each carries a version."""

from __future__ import annotations

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from agent_retro.base.atomic import write_atomic
from agent_retro.base.errors import RetroError
from agent_retro.state.stores import Store, store_of

DAMAGE = (msgspec.DecodeError, UnicodeError, RecursionError)

Record = TypeVar("Record", bound=msgspec.Struct)


class _Versioned(msgspec.Struct):
    version: int


def decoded(content: bytes, kind: type[Record], store: Store, source: object) -> Record:
    """Upgraded if it is older. Raises RetroError for a newer one, and one of `DAMAGE` for what is no record."""
    if msgspec.json.decode(content, type=_Versioned).version == store.version:
        return msgspec.json.decode(content, type=kind)
    fields = store.format.upgraded(msgspec.json.decode(content, type=dict[str, Any]), source)
    return msgspec.convert({**fields, "version": store.version}, kind, str_keys=True)


def read_record(path: Path, kind: type[Record]) -> Record | None:
    """None where there is no such file. A damaged or newer one is refused, and left alone."""
    content, store = record_bytes(path), store_of(path)
    assert store, f"{path} needs a Store in state/stores.py"
    if content is None:
        return None
    try:
        return decoded(content, kind, store, path)
    except DAMAGE as error:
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
