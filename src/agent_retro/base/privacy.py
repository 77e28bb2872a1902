"""The `[privacy]` table of the settings, and bringing the event logs in line with it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.base.events import events_folder, parse_events
from agent_retro.base.logs import batches_folder
from agent_retro.base.quickjson import dumps
from agent_retro.base.redaction import Redactor
from agent_retro.base.settings import read_settings, settings_file
from agent_retro.base.snapshot import list_folder, read_record, write_record
from agent_retro.base.text import each_text

_LOGGED_TEXTS = ("path", "command", "error", "commit")


@dataclass(frozen=True)
class PrivacySettings:
    patterns: tuple[str, ...] = ()
    """Regular expressions to redact besides the built-in kinds. Of one with a group `secret`, only that group goes."""


def load_redactor() -> Redactor:
    """A redactor with the user's patterns.

    A team's settings have no say here: a pattern rewrites stored history, which a cloned repository must never do.
    """
    patterns = read_settings("privacy", PrivacySettings).patterns
    try:
        return Redactor(patterns)
    except RetroError as error:
        raise RetroError(f"{settings_file()}: in [privacy], {error}") from error


def redact_batches(redact: Callable[[str], str]) -> None:
    """Put the open batches through new patterns."""
    for name in list_folder(batches_folder()):
        _redact_record(os.path.join(batches_folder(), name), redact)


def redact_logs(redact: Callable[[str], str]) -> None:
    """Put the event logs, and the totals that name their files, through new patterns.

    A line is overwritten where it stands and keeps its length, since hooks append meanwhile and remember offsets.
    """
    for log in Path(events_folder()).glob("*"):
        if log.suffix == ".json":
            _redact_record(str(log), redact)
        elif log.suffix in (".jsonl", ".guards") and log.is_file():
            with contextlib.suppress(FileNotFoundError), open(log, "r+b") as file:  # a hook may prune it meanwhile
                offset = 0
                for line in file.read().split(b"\n")[:-1]:
                    if (clean := _redacted_line(line, redact)) != line:
                        file.seek(offset)
                        file.write(clean)
                    offset += len(line) + 1


def _redact_record(path: str, redact: Callable[[str], str]) -> None:
    record = read_record(path)
    if (clean := each_text(record, redact)) != record:
        write_record(path, clean)


def _redacted_line(line: bytes, redact: Callable[[str], str]) -> bytes:
    event = next(parse_events(line), {})
    changed = {key: text for key in _LOGGED_TEXTS if key in event and (text := redact(event[key])) != event[key]}
    if not changed:
        return line
    # A mark can be longer than what it hides. Then the whole field goes.
    forms = (dumps(event | fields).encode() for fields in (changed, dict.fromkeys(changed, "?")))
    return next((form for form in forms if len(form) <= len(line)), b"").ljust(len(line))
