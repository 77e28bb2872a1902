"""What the index knows of each file: what it is, and how far it has been read."""

from __future__ import annotations

import os
import sqlite3
import zlib

import msgspec

from agent_retro.agents.model import Head
from agent_retro.agents.source import CANNOT_BE_READ, Cursor, UnreadableError
from agent_retro.history.packing import DamagedRecordError
from agent_retro.history.places import Place

_OWN_FAULT = "retro failed"
_SAMPLES = 16
_SAMPLE_BYTES = 4096


class Entry(msgspec.Struct):
    """A file with no `head` is no transcript, for the `problem` given."""

    path: str
    stamp: tuple[int, int]
    """Its size and time of change when it was last looked at."""
    head: Head | None = None
    place: Place = Place()
    problem: str = ""
    cursor: Cursor = msgspec.field(default_factory=Cursor)
    complete: bool = False
    """Read to the end, as of `stamp`."""
    mark: tuple[int, int] = (0, 0)
    """A length, and the checksum of samples from that many bytes: an append leaves it true, a rewrite does not."""
    session: str = ""
    readers: str = ""
    """The version of the readers that first looked at it."""


_DECODER = msgspec.msgpack.Decoder(Entry)


def problem_of(error: OSError | UnreadableError) -> str:
    """Why a file was not read, in words for its user."""
    return f"{CANNOT_BE_READ} ({error.strerror})" if isinstance(error, OSError) else str(error)


def own_fault(error: Exception, line: int) -> str:
    """The problem for a fault of retro's with one file, which must not cost the user all the others."""
    if os.environ.get("RETRO_DEBUG"):
        raise error
    return f"{_OWN_FAULT} at line {line} ({type(error).__name__})"


def may_pass(problem: str) -> bool:
    """Whether another try could succeed though the file is as it was."""
    return problem.startswith((CANNOT_BE_READ, _OWN_FAULT))


def checksum(path: str, length: int) -> int:
    """Of the whole of a small file, and of evenly spread samples of a large one."""
    with open(path, "rb", buffering=0) as file:
        if length <= _SAMPLES * _SAMPLE_BYTES:
            return zlib.crc32(file.read(length))
        total = 0
        for sample in range(_SAMPLES):
            file.seek((length - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
            total = zlib.crc32(file.read(_SAMPLE_BYTES), total)
        return total


def load_entries(connection: sqlite3.Connection) -> dict[str, Entry]:
    """Without the readers' states, which only a file that has grown needs."""
    try:
        return {path: _DECODER.decode(blob) for path, blob in connection.execute("SELECT path, entry FROM files")}
    except (msgspec.DecodeError, TypeError) as error:
        raise DamagedRecordError(str(error)) from error


def resumed_cursor(connection: sqlite3.Connection, entry: Entry) -> Cursor:
    """With its reader's state. Where that has been deleted, the file is read from its start."""
    row = connection.execute("SELECT state FROM files WHERE path = ? AND state NOT NULL", (entry.path,)).fetchone()
    return msgspec.structs.replace(entry.cursor, state=row[0]) if row else Cursor()


def save_entry(connection: sqlite3.Connection, entry: Entry) -> None:
    bare = msgspec.structs.replace(entry, cursor=msgspec.structs.replace(entry.cursor, state=b""))
    connection.execute(
        "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)",
        (entry.path, entry.session, msgspec.msgpack.encode(bare), entry.cursor.state),
    )
