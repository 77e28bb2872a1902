"""The analysis log of a session: a line for each finding, on disk as soon as it is made."""

from __future__ import annotations

import hashlib
import os
import re
import time
from collections.abc import Callable, Collection
from pathlib import Path

import msgspec

from agent_retro.base.atomic import locked, write_atomic
from agent_retro.base.folders import data_folder, make_data_folder
from agent_retro.base.text import each_text
from agent_retro.history.versions import check_version
from agent_retro.study.definitions import PinnedText
from agent_retro.study.entries import Entry, Fix, Summary, Withdrawal

FORMAT_VERSION = 1
FOLDER = "studies"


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
        self.path = Path(data_folder(), FOLDER, f"{_stem(session)}.jsonl")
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
        return {id: entry for id, entry in self.entries.items() if id not in gone and not isinstance(entry, Withdrawal)}

    @property
    def read_back(self) -> bool:
        """Whether all of it was read since the last finding."""
        last = next((one for one in reversed(self.records) if not isinstance(one.entry, Summary)), None)
        return last is None or last.entry is None

    def append(self, entry: Entry | None, text: PinnedText | None = None) -> str:
        """Returns its id. The same entry again, as after an interruption, is logged once."""
        with locked(os.path.join(make_data_folder(FOLDER), "lock")):
            content = self._read()
            again = (id for id, known in self.standing.items() if known == entry and not isinstance(entry, Summary))
            if id := next(again, ""):
                return id
            id = self._next_id() if entry else ""
            record = Record(
                FORMAT_VERSION, time.time(), id, entry, text if text and text.name not in self.texts else None
            )
            torn = b"\n" if content and not content.endswith(b"\n") else b""
            with open(os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
                file.write(torn + msgspec.json.encode(record) + b"\n")
                file.flush()
                os.fsync(file.fileno())
            self.records.append(record)
            return id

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
        numbers = (int(id[1:]) for id in self.entries if id[1:].isdecimal())
        return f"n{max([len(self.entries) + self.damaged, *numbers]) + 1}"

    def _read(self) -> bytes:
        content = self.path.read_bytes() if self.path.is_file() else b""
        self.records, self.damaged = [], 0
        for line in filter(bytes.strip, content.removeprefix(b"\xef\xbb\xbf").split(b"\n")):
            try:
                check_version(line, FORMAT_VERSION, self.path)
                self.records.append(msgspec.json.decode(line, type=Record))
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                self.damaged += 1
        return content


def forget_studies(sessions: Collection[str]) -> None:
    """Delete these sessions' logs, and the quotes from them in the logs of others."""
    stems = set(map(_stem, sessions))
    for path in Path(data_folder(), FOLDER).glob("*.jsonl"):
        with locked(path.with_name("lock")):
            if path.name.partition(".")[0] in stems:
                path.unlink()
            elif _mentions(content := path.read_bytes(), sessions):
                write_atomic(path, b"\n".join(_without(line, sessions) for line in content.split(b"\n")))


def redact_studies(redact: Callable[[str], str]) -> None:
    """Put every log through new patterns."""
    for path in Path(data_folder(), FOLDER).glob("*.jsonl"):
        with locked(path.with_name("lock")):
            write_atomic(path, b"\n".join(_redacted(line, redact) for line in path.read_bytes().split(b"\n")))


def _redacted(line: bytes, redact: Callable[[str], str]) -> bytes:
    try:
        return msgspec.json.encode(each_text(msgspec.json.decode(line), redact))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return redact(line.decode("utf-8", "replace")).encode()


def _mentions(content: bytes, sessions: Collection[str]) -> bool:
    return any(session.encode() in content for session in sessions)


def _without(line: bytes, sessions: Collection[str]) -> bytes:
    if not _mentions(line, sessions):
        return line
    try:
        record = msgspec.json.decode(line, type=Record)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return b""
    if isinstance(record.entry, Fix):
        record.entry.also_seen = [cited for cited in record.entry.also_seen if cited.session not in sessions]
    return msgspec.json.encode(record)


def _stem(session: str) -> str:
    """A session's id comes from a transcript, and may be anything."""
    plain = re.fullmatch(r"[A-Za-z0-9_-]{1,80}", session)
    return session if plain else hashlib.sha256(session.encode("utf-8", "replace")).hexdigest()[:32]
