"""A text file as lines that remember their bytes, so that a change touches nothing else."""

from __future__ import annotations

import codecs
import json
import os
import re
import stat
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import STRAY_BYTES

MAX_FILE_BYTES = 2 * 1024 * 1024
MAX_FILE_LINES = 20_000

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")

Replacement = tuple[int, int, Sequence[str]]
"""From this index, so many lines give way to these."""


class Document(msgspec.Struct, frozen=True, dict=True):
    """`mark`, then each body with its ending, is the file byte for byte. Only the last ending may be empty."""

    mark: bytes
    encoding: str
    bodies: tuple[bytes, ...]
    endings: tuple[bytes, ...]

    @cached_property
    def lines(self) -> list[str]:
        return [body.decode(self.encoding, STRAY_BYTES) for body in self.bodies]

    @property
    def text(self) -> str:
        """The content with a line feed after every line."""
        return "".join(line + "\n" for line in self.lines)

    def spliced(self, replacements: Sequence[Replacement]) -> bytes:
        """The file with those lines replaced. New lines end as their neighbours do, and so does the file."""
        usual = next(filter(None, self.endings), "\n".encode(self.encoding))
        rows = [(body, ending or usual) for body, ending in zip(self.bodies, self.endings, strict=True)]
        # Backwards, so that indexes hold. Of two insertions at one place, the first stays first.
        ordered = sorted(replacements, key=lambda replacement: replacement[:2])
        for start, removed, lines in reversed(ordered):
            neighbour = start if removed else start - 1
            ending = self.endings[neighbour] if 0 <= neighbour < len(self.endings) else usual
            rows[start : start + removed] = [(self._encoded(line), ending or usual) for line in lines]
        if rows and rows[-1][0] and self.endings and not self.endings[-1]:
            rows[-1] = (rows[-1][0], b"")
        return self.mark + b"".join(body + ending for body, ending in rows)

    def _encoded(self, line: str) -> bytes:
        try:
            return line.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise RetroError(
                f"The file is saved as {self.encoding}, which cannot hold {line[error.start]!r}. Save it as UTF-8."
            ) from error


def parse_document(content: bytes) -> Document:
    """Any bytes at all. New lines are written in Windows-1252 where no letter of the file is UTF-8."""
    encoding = json.detect_encoding(content).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if content.startswith(codecs.BOM_LE) else "-be"
    rest = content.removeprefix("\ufeff".encode(encoding))
    mark = content[: len(content) - len(rest)]
    if encoding != "utf-8":
        try:
            rows = [row for row in _LINE.findall(rest.decode(encoding)) if row != ("", "")]
        except UnicodeDecodeError:
            mark, encoding, rest = b"", "utf-8", content
        else:
            bodies = tuple(body.encode(encoding) for body, _ in rows)
            return Document(mark, encoding, bodies, tuple(ending.encode(encoding) for _, ending in rows))
    if not mark and not rest.isascii() and rest.decode("utf-8", "ignore").isascii():
        encoding = "cp1252"
    whole = rest.splitlines(keepends=True)
    bodies = tuple(line.rstrip(b"\r\n") for line in whole)
    return Document(mark, encoding, bodies, tuple(line[len(body) :] for line, body in zip(whole, bodies, strict=True)))


def split_lines(text: str) -> list[str]:
    """Lines as a file has them: unlike `str.splitlines`, a form feed or U+2028 ends none."""
    return [body for body, ending in _LINE.findall(text) if body or ending]


def read_content(path: Path, most_lines: int = MAX_FILE_LINES) -> bytes | None:
    """The file's bytes, or None where there is no file. A pipe, a device or a huge file is refused at once."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise RetroError(f"{path} is not a regular file.")
        if status.st_size > MAX_FILE_BYTES:
            raise RetroError(f"{path} holds {status.st_size:,} bytes, over the limit of {MAX_FILE_BYTES:,}.")
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise RetroError(f"Cannot read {path}: {error.strerror}.") from error
    if (lines := max(content.count(b"\n"), content.count(b"\r"))) > most_lines:
        raise RetroError(f"{path} has {lines:,} lines, over the limit of {most_lines:,}.")
    return content


def read_document(path: Path) -> Document:
    """A missing file is an empty one."""
    return parse_document(read_content(path) or b"")
