"""The rows of a SQLite file that SQLite refuses, read from its leaf pages: https://sqlite.org/fileformat.html

A leaf stands by itself, so this needs neither the header, the schema nor the trees above it.
"""

from __future__ import annotations

import contextlib
import mmap
from collections.abc import Iterator
from typing import Any

from agent_retro.history.database import size_of

Content = mmap.mmap | bytes
Pages = dict[int, tuple[Content, int]]
"""Where each page starts, by its number."""

_PAGE = 4096  # SQLite's default, which the index never changes
_TABLE_LEAF = 0x0D
_NUMBER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)


def raw_rows(path: str) -> Iterator[tuple[Any, ...]]:
    """Of all tables, mixed. What a row holds may be damaged too."""
    with _mapped(path) as content, _mapped(path + "-wal") as log:
        pages = {start // _PAGE + 1: (content, start) for start in range(0, len(content), _PAGE)} | _logged(log)
        for source, start in pages.values():
            page = source[start : start + _PAGE]
            cells = min(int.from_bytes(page[3:5]), _PAGE // 2) if page[0] == _TABLE_LEAF else 0
            for pointer in range(8, 8 + 2 * cells, 2):
                with contextlib.suppress(LookupError, ValueError):
                    yield _values(_payload(pages, page, int.from_bytes(page[pointer : pointer + 2])))


def _mapped(path: str) -> contextlib.AbstractContextManager[Content]:
    if not size_of(path):
        return contextlib.nullcontext(b"")
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _logged(log: Content) -> Pages:
    """The committed pages of the log. A frame opens with its page's number, a mark of a commit, and the log's salt."""
    pending: Pages = {}
    committed: Pages = {}
    for frame in range(32, len(log) - 24 - _PAGE + 1, 24 + _PAGE):
        if log[frame + 8 : frame + 16] == log[16:24]:
            pending[int.from_bytes(log[frame : frame + 4])] = log, frame + 24
            if any(log[frame + 4 : frame + 8]):
                committed |= pending
                pending = {}
    return committed


def _payload(pages: Pages, page: bytes, at: int) -> bytes:
    """A long one goes on in a chain of pages, each of which opens with the number of the next."""
    size, at = _varint(page, at)
    _, at = _varint(page, at)
    least, most = (_PAGE - 12) * 32 // 255 - 23, _PAGE - 35
    if size <= most:
        return page[at : at + size]
    local = least + (size - least) % (_PAGE - 4)
    end = at + (local if local <= most else least)
    payload, following = bytearray(page[at:end]), int.from_bytes(page[end : end + 4])
    while len(payload) < size:
        source, start = pages[following]
        overflow = source[start : start + _PAGE]
        if len(overflow) < _PAGE or size > len(pages) * _PAGE:
            raise ValueError("The chain is broken.")
        payload += overflow[4:]
        following = int.from_bytes(overflow[:4])
    return bytes(payload[:size])


def _values(record: bytes) -> tuple[Any, ...]:
    """A real number comes as an integer: only the cache has any."""
    header_end, at = _varint(record, 0)
    start, values = header_end, list[Any]()
    while at < header_end:
        kind, at = _varint(record, at)
        size = (kind - 12) // 2 if kind >= 12 else _NUMBER_BYTES[kind]
        field, start = record[start : start + size], start + size
        if kind >= 12:
            values.append(field.decode() if kind % 2 else field)
        else:
            values.append(int.from_bytes(field, signed=True) + (kind == 9) if kind else None)
    return tuple(values)


def _varint(content: bytes, at: int) -> tuple[int, int]:
    value = 0
    for offset in range(at, at + 8):
        value = value << 7 | content[offset] & 0x7F
        if content[offset] < 0x80:
            return value, offset + 1
    raise ValueError("No number of the index is this long.")
