"""A session's event log: a JSON line for each thing that the hooks saw.

Every event has `v`, `time` and `action`. `start` adds `root`, `checkout` and `head`; `edit` and `write` add `path`;
`shell` adds `command`, and where they apply `test`, `commit` and `retro`; a failed call adds `failed` and `error`;
`prompt` has no text, only `pushback` and `retro`; `compact` adds nothing.
"""

from __future__ import annotations

import os
import sys
import time

from agent_retro.base.folders import data_folder, make_data_folder
from agent_retro.base.formats import EVENT
from agent_retro.base.quickjson import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

MAX_LINE_BYTES = 4000
CALLS = ("edit", "write", "shell")

_TEXTS = ("path", "command", "error", "commit", "retro", "root", "checkout", "head")
_LAST_TIME = 32_000_000_000


def events_folder() -> str:
    return os.path.join(data_folder(), "events")


def is_session_id(session: str) -> bool:
    """Whether it can name a file."""
    return len(session) <= 128 and session.isascii() and session.replace("-", "").replace("_", "").isalnum()


def session_file(session: str, suffix: str) -> str:
    if not is_session_id(session):
        raise ValueError("The session's id cannot name a file.")
    return os.path.join(events_folder(), session + suffix)


def log_file(session: str) -> str:
    return session_file(session, ".jsonl")


def append_events(session: str, events: Iterable[dict[str, Any]]) -> None:
    """Append events whose text is already redacted. Parallel writers lose and interleave nothing."""
    now = round(time.time(), 3)
    lines = b"".join(_line({"v": EVENT.version, "time": now, **event}) for event in events)
    if not os.path.isdir(events_folder()):
        make_data_folder("events")
    append_lines(log_file(session), lines)


def append_lines(path: str, lines: bytes) -> None:
    """Append in one write, and never onto the end of a line that a crash left unfinished."""
    if sys.platform == "win32":  # where appending is a seek and then a write
        from agent_retro.base.atomic import locked

        with locked(os.path.join(os.path.dirname(path), ".lock"), timeout=2):
            _append(path, lines)
    else:
        _append(path, lines)


def _append(path: str, lines: bytes) -> None:
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
    try:
        if os.fstat(descriptor).st_size:
            os.lseek(descriptor, -1, os.SEEK_END)
            if os.read(descriptor, 1) != b"\n":
                lines = b"\n" + lines
        if os.write(descriptor, lines) != len(lines):
            raise OSError(28, "No space left on device", path)
    finally:
        os.close(descriptor)


def _line(event: dict[str, Any]) -> bytes:
    while len(line := dumps(event)) >= MAX_LINE_BYTES:
        longest = max(_TEXTS, key=lambda key: len(dumps(event.get(key, ""))))
        event[longest] = event[longest][: min(len(event[longest]), MAX_LINE_BYTES) * 3 // 4 - 1] + "…"
    return line.encode() + b"\n"


def read_events(session: str) -> list[dict[str, Any]]:
    """The session's events, oldest first. Malformed lines are left out."""
    return list(parse_events(read_log(log_file(session)))) if is_session_id(session) else []


def first_event(session: str) -> dict[str, Any]:
    """Empty if there is none."""
    return next(parse_events(read_log(log_file(session), 0, 2 * MAX_LINE_BYTES)), {})


def read_log(path: str, offset: int = 0, limit: int = -1) -> bytes:
    """The finished lines from a byte offset on."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            content = file.read(limit)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    return content[: content.rfind(b"\n") + 1]


def parse_events(content: bytes) -> Iterator[dict[str, Any]]:
    for line in content.decode("utf-8", "replace").lstrip("\ufeff").split("\n"):
        try:
            event = loads(line) if line else None
        except ValueError:
            continue
        if type(event) is dict and event.get("v") == EVENT.version and _is_sound(event):
            yield event


def _is_sound(event: dict[str, Any]) -> bool:
    for key, value in event.items():
        if type(value) is not str and key in _TEXTS:
            return False
    moment = event.get("time")
    return type(event.get("action")) is str and isinstance(moment, (int, float)) and 0 < moment < _LAST_TIME
