"""The append-only record of which sessions each interview covered."""

from __future__ import annotations

import contextlib
import time
from typing import Literal

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.events import append_lines
from agent_retro.base.projects import Project
from agent_retro.interview.model import Batch
from agent_retro.lessons.records import record_bytes

FORMAT_VERSION = 1
_NAME = "interviews.jsonl"

Outcome = Literal["finished", "skipped"]


class Entry(msgspec.Struct, kw_only=True):
    version: int = FORMAT_VERSION
    batch: str = ""
    time: float = 0.0
    date: str = ""
    outcome: str = ""
    sessions: dict[str, float] = {}
    """Each session, with the time of its last event that was covered."""
    logged: bool = False
    """The hooks had seen some of them."""


def read_ledger(project: Project) -> list[Entry]:
    """Oldest first. A line that a crash left unfinished covers nothing."""
    path, entries = project.data / _NAME, []
    for line in (record_bytes(path) or b"").removeprefix(b"\xef\xbb\xbf").splitlines():
        with contextlib.suppress(ValueError):
            entries.append(msgspec.json.decode(line, type=Entry))
    if newer := [entry.version for entry in entries if entry.version != FORMAT_VERSION]:
        raise RetroError(f"{path} has format version {newer[0]}; this retro reads {FORMAT_VERSION}. Update retro.")
    return entries


def covered_until(ledger: list[Entry]) -> dict[str, float]:
    return {session: until for entry in ledger for session, until in entry.sessions.items()}


def append_batch(project: Project, batch: Batch, outcome: Outcome) -> Entry:
    """A batch is entered once, however often its closing is repeated."""
    for entry in read_ledger(project):
        if entry.batch == batch.id:
            return entry
    now = time.time()
    entry = Entry(
        batch=batch.id,
        time=now,
        date=time.strftime("%Y-%m-%d", time.localtime(now)),
        outcome=outcome,
        sessions={work.id: work.last for work in batch.sessions},
        logged=any(work.logged for work in batch.sessions),
    )
    append_lines(str(project.make_data() / _NAME), msgspec.json.encode(entry) + b"\n")
    return entry
