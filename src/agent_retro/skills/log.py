"""The analysis log of a session: a line for each finding, on disk as soon as it is made."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from agent_retro.base.atomic import locked, write_atomic
from agent_retro.base.folders import make_data_folder
from agent_retro.base.text import each_text
from agent_retro.skills.definitions import PinnedText
from agent_retro.skills.entries import Entry, Fix, Summary, Withdrawal
from agent_retro.state.gone import Gone
from agent_retro.state.records import DAMAGE, decoded
from agent_retro.state.stores import STUDIES, session_stem


class Record(msgspec.Struct, omit_defaults=True):
    """Without an entry it notes that the log was read back."""

    version: int
    time: float
    id: str = ""
    entry: Entry | None = None
    text: PinnedText | None = None


class Log:
    """Only ever appended to. A line that a crash tore is counted and passed over."""

    def __init__(self, session: str) -> None:
        self.path = STUDIES.path(session_stem(session))
        self.records: list[Record] = []
        self.damaged = 0
        self._read()

    @property
    def entries(self) -> dict[str, Entry]:
        """By id, in order, the replaced ones included."""
        return {record.id: record.entry for record in self.records if record.entry}

    @property
    def texts(self) -> dict[str, PinnedText]:
        return {record.text.name: record.text for record in self.records if record.text}

    @property
    def replaced(self) -> set[str]:
        return {entry.replaces for entry in self.entries.values() if entry.replaces}

    @property
    def standing(self) -> dict[str, Entry]:
        gone = self.replaced
        return {
            name: entry
            for name, entry in self.entries.items()
            if name not in gone and not isinstance(entry, Withdrawal)
        }

    @property
    def read_back(self) -> bool:
        """Whether all of it was read since the last finding."""
        last = next((record for record in reversed(self.records) if not isinstance(record.entry, Summary)), None)
        return last is None or last.entry is None

    def append(self, entry: Entry | None, text: PinnedText | None = None) -> str:
        """Returns its id. The same entry again, as after an interruption, is logged once."""
        with locked(os.path.join(make_data_folder("studies"), "lock")):
            content = self._read()
            again = (name for name, known in self.standing.items() if known == entry and not isinstance(entry, Summary))
            if name := next(again, ""):
                return name
            name = self._next_id() if entry else ""
            record = Record(
                STUDIES.version, time.time(), name, entry, text if text and text.name not in self.texts else None
            )
            torn = b"\n" if content and not content.endswith(b"\n") else b""
            with open(os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
                file.write(torn + msgspec.json.encode(record) + b"\n")
                file.flush()
                os.fsync(file.fileno())
            self.records.append(record)
            return name

    def set_aside(self) -> Path | None:
        """Start again, and return where the old log now is."""
        if not self.path.exists():
            return None
        names = (self.path.with_suffix(f".{number}.jsonl") for number in range(1, 1 << 30))
        aside = next(name for name in names if not name.exists())
        self.path.rename(aside)
        self._read()
        return aside

    def _next_id(self) -> str:
        """A damaged line may have held an id, and may since have been removed."""
        numbers = (int(name[1:]) for name in self.entries if name[1:].isdecimal())
        return f"n{max([len(self.entries) + self.damaged, *numbers]) + 1}"

    def _read(self) -> bytes:
        content = self.path.read_bytes() if self.path.is_file() else b""
        self.records, self.damaged = [], 0
        for line in filter(bytes.strip, content.removeprefix(b"\xef\xbb\xbf").split(b"\n")):
            try:
                self.records.append(decoded(line, Record, STUDIES, self.path))
            except DAMAGE:
                self.damaged += 1
        return content


def forget_studies(gone: Gone) -> None:
    """Delete these sessions' logs, and the quotes from them in the logs of others."""
    for path in STUDIES.paths():
        with locked(path.with_name("lock")):
            if gone(path.name.partition(".")[0]):
                path.unlink()
            elif _cites(content := path.read_bytes(), gone):
                write_atomic(path, b"\n".join(_without(line, gone) for line in content.split(b"\n")))


def redact_studies(redact: Callable[[str], str]) -> None:
    """Put every log through new patterns."""
    for path in STUDIES.paths():
        with locked(path.with_name("lock")):
            write_atomic(path, b"\n".join(_redacted(line, redact) for line in path.read_bytes().split(b"\n")))


def _redacted(line: bytes, redact: Callable[[str], str]) -> bytes:
    try:
        return msgspec.json.encode(each_text(msgspec.json.decode(line), redact))
    except DAMAGE:
        return redact(line.decode("utf-8", "replace")).encode()


def _cites(content: bytes, gone: Gone) -> bool:
    """By the bytes, since a torn line quotes too."""
    return any(gone(name.decode("utf-8", "replace")) for name in re.findall(rb'"session": ?"([^"]*)', content))


def _without(line: bytes, gone: Gone) -> bytes:
    if not _cites(line, gone):
        return line
    try:
        record = msgspec.json.decode(line, type=Record)
    except DAMAGE:
        return b""
    if isinstance(record.entry, Fix):
        record.entry.also_seen = [cited for cited in record.entry.also_seen if not gone(cited.session)]
    return msgspec.json.encode(record)
