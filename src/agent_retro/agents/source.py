"""A transcript file as records. Damage is skipped and counted; reading can stop anywhere and go on later."""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import decode_text, read_text

MAX_LINE_BYTES = 64 * 1024 * 1024
MAX_VALUES = 2_000_000
"""In one line or document. Decoded, a tiny value takes twenty times its bytes."""
_MAX_RECORDS_ON_A_LINE = 20_000
_MAX_REPAIRS = 12
_SURROGATE = re.compile("[\ud800-\udfff]")

CANNOT_BE_READ = "cannot be read"
"""So begins the reason for a file that may be readable next time, though it has not changed."""

ANY_RECORD = msgspec.json.Decoder(dict[str, Any])

Record = TypeVar("Record")


class UnreadableError(Exception):
    """The file as a whole cannot be read; the message is the reason."""


class Cursor(msgspec.Struct):
    """How far a file has been read, and what was met on the way."""

    offset: int = 0
    line: int = 0
    bad_lines: int = 0
    unknown: int = 0
    """Records of a type that the reader has never heard of."""
    unfinished: bool = False
    """The last line is half written, and will be read next time."""
    state: bytes = b""
    """The reader's own memory of what it has read."""


class Source:
    """Moves a cursor through one file, by about `budget` bytes at most."""

    def __init__(self, path: str, cursor: Cursor | None = None, budget: int = 1 << 62) -> None:
        self.path = path
        self.cursor = cursor or Cursor()
        self.budget = budget
        self.at_end = False

    def records(self, decoder: msgspec.json.Decoder[Record], patience: int = 1 << 62) -> Iterator[Record]:
        """Each JSON value from the cursor on, until `patience` lines were bad. `cursor.line` is the current line."""
        cursor, decode = self.cursor, decoder.decode
        stop = cursor.offset + self.budget
        cursor.unfinished = False
        with _open(self.path, cursor.offset) as file:
            for line in iter(partial(file.readline, MAX_LINE_BYTES), b""):
                size, ended = len(line), line[-1] == 10
                cursor.line += 1
                crowded = size > MAX_VALUES and _is_crowded(line)
                try:
                    found, damaged = [decode(b"" if crowded else line)], False
                except (ValueError, RecursionError):
                    if size >= MAX_LINE_BYTES and not ended:
                        size, ended = size + _skip_line(file), True
                        found, damaged = [], True
                    elif crowded:
                        found, damaged = [], True
                    else:
                        found, damaged = _salvage(line, decoder)
                    if damaged and not ended and not found:
                        cursor.line -= 1
                        cursor.unfinished = True
                        break
                cursor.bad_lines += damaged
                cursor.offset += size
                yield from found
                if not ended:
                    cursor.line -= 1  # its line feed is still to come
                    break
                if cursor.offset >= stop or cursor.bad_lines >= patience:
                    return
        self.at_end = True

    def opening(self, size: int = 4096) -> str:
        """The start of the file as text, wherever the cursor is."""
        with _open(self.path, 0) as file:
            return decode_text(file.read(size))

    def text(self, limit: int = MAX_LINE_BYTES) -> str:
        """The whole file, for a format that is one document. The recorder drops what it has seen before."""
        with _open(self.path, 0) as file:
            content = _whole(file, limit, "a single document")
        if _is_crowded(content):
            raise UnreadableError(f"a single document of over {MAX_VALUES:,} values")
        self.cursor.bad_lines = self.cursor.unknown = 0
        self.at_end = True
        return decode_text(content)


def in_database(path: str) -> bool:
    """A session in a database has the database's path with its id added, as if that were a folder."""
    return os.path.isfile(os.path.dirname(path))


def is_there(path: str) -> bool:
    return os.path.exists(path) or in_database(path)


def text_beside(path: str | Path) -> str:
    """Of a file in which a client keeps notes on its sessions; nothing if it is missing or cannot be read."""
    try:
        return read_text(path) if os.path.isfile(path) else ""
    except RetroError:
        return ""


def decode_record(raw: msgspec.Raw, decoder: msgspec.json.Decoder[Record]) -> Record | None:
    """A record that is nested in another, read as leniently as a line."""
    try:
        return decoder.decode(raw)
    except (ValueError, RecursionError):
        return next(iter(_salvage(bytes(raw), decoder)[0]), None)


def loose_json(raw: bytes | str | msgspec.Raw) -> Any:
    """A JSON value with broken characters replaced, or None if it is not JSON."""
    try:
        return msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        text = raw if isinstance(raw, str) else bytes(raw).decode("utf-8", "replace")
    try:
        return json.loads(_encodable(json.loads(text, strict=False)))
    except (ValueError, RecursionError):
        return None


def moment(timestamp: object) -> float:
    """Seconds since 1970 from an ISO time or a number; 0 if it is neither, or is no plausible date."""
    try:
        if isinstance(timestamp, str):
            parsed = datetime.fromisoformat(timestamp)
            seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
        elif isinstance(timestamp, int | float):
            seconds = timestamp / 1000 if timestamp > 1e11 else float(timestamp)
        else:
            return 0.0
    except (ValueError, OverflowError):
        return 0.0
    return seconds if 86400 < seconds < 1e10 else 0.0


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def first_string(fields: dict[str, Any], *names: str) -> str:
    """The first of these fields that holds any text."""
    for name in names:
        if (value := fields.get(name)) and isinstance(value, str):
            return value
    return ""


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def integer(value: object) -> int:
    return value if type(value) is int and 0 <= value < 1 << 40 else 0


def text_of(content: object) -> str:
    """A string, or the text blocks of a list."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = []
    for block in content:
        text = block.get("text") if isinstance(block, dict) else block
        if text and isinstance(text, str):
            texts.append(text)
    return "\n".join(texts)


def _is_crowded(content: bytes) -> bool:
    return sum(map(content.count, b"{[,")) > MAX_VALUES


def _salvage(line: bytes, decoder: msgspec.json.Decoder[Record]) -> tuple[list[Record], bool]:
    """The records in a line that the strict decoder rejects, and whether anything was lost."""
    text = line.decode("utf-8", "replace").strip("\ufeff\0 \t\r\n")
    lenient = json.JSONDecoder(strict=False, parse_constant=lambda name: None)
    found: list[Record] = []
    position, damaged, attempts, values = 0, False, 0, 0
    while position < len(text) and attempts < _MAX_REPAIRS:
        try:
            value, position = lenient.raw_decode(text, position)
        except RecursionError:
            return found, True
        except ValueError:
            # A writer that was killed mid-line leaves the next record on the same line, opening like this one.
            damaged, attempts = True, attempts + 1
            position = text.find(text[:12], position + 1)
            if position < 0:
                break
            continue
        for item in value if isinstance(value, list) and value else [value]:
            if (values := values + 1) > _MAX_RECORDS_ON_A_LINE:
                return found, True
            record, lost = _fit(item, decoder)
            damaged |= lost
            if record is not None:
                found.append(record)
        while text[position : position + 1] in (" ", "\t", "\r", "\0", "\ufeff", ","):
            position += 1
    return found, damaged


def _fit(value: Any, decoder: msgspec.json.Decoder[Record]) -> tuple[Record | None, bool]:
    """Decode a value, leaving out each field that has the wrong type."""
    lost = False
    for _ in range(_MAX_REPAIRS if isinstance(value, dict) else 0):
        try:
            return decoder.decode(_encodable(value)), lost
        except msgspec.ValidationError as error:
            route = re.findall(r"\.([\w-]+)|\[(\d+)\]", str(error).rpartition(" - at `$")[2])
        except (ValueError, RecursionError):
            break
        try:
            holder = value
            *parents, last = [name or int(index) for name, index in route]
            for part in parents:
                holder = holder[part]
            lost |= holder.pop(last) is not None
        except (LookupError, ValueError, TypeError, AttributeError):
            break
    return None, True


def _encodable(value: Any) -> str:
    return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False))


def _skip_line(file: IO[bytes]) -> int:
    skipped = 0
    for piece in iter(partial(file.readline, 1 << 20), b""):
        skipped += len(piece)
        if piece.endswith(b"\n"):
            break
    return skipped


@contextlib.contextmanager
def _open(path: str, offset: int) -> Iterator[IO[bytes]]:
    """The file as UTF-8 from an offset, which counts bytes after decompression and recoding."""
    with open(path, "rb", buffering=1 << 16) as file:
        opening = file.read(4)
        file.seek(0)
        if opening == b"\x28\xb5\x2f\xfd":
            import zstandard

            try:
                stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                stream.seek(offset)
                yield io.BufferedReader(cast(io.RawIOBase, stream))
            except zstandard.ZstdError as error:
                raise UnreadableError(f"damaged compression ({error})") from error
        elif opening[:3] == b"\0\0\0" or json.detect_encoding(opening).startswith("utf-8"):
            file.seek(offset)
            yield file
        else:  # no client writes this, but a shell or an editor may save a copy so
            yield io.BytesIO(decode_text(_whole(file, MAX_LINE_BYTES, "UTF-16 or UTF-32")).encode()[offset:])


def _whole(file: IO[bytes], limit: int, what: str) -> bytes:
    content = file.read(limit + 1)
    if len(content) > limit:
        raise UnreadableError(f"{what} of over {limit >> 20} MB")
    return content
