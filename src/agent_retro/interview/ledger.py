"""The append-only record of which sessions each interview covered."""

from __future__ import annotations

import contextlib
import time
from typing import Literal

import msgspec

from agent_retro.base.events import append_lines
from agent_retro.base.projects import Project
from agent_retro.interview.model import Batch
from agent_retro.state.records import DAMAGE, decoded, record_bytes
from agent_retro.state.stores import INTERVIEWS

Outcome = Literal["finished", "skipped"]


class Entry(msgspec.Struct, kw_only=True):
    version: int = INTERVIEWS.version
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
    path, entries = INTERVIEWS.path(project.id), []
    for line in (record_bytes(path) or b"").removeprefix(b"\xef\xbb\xbf").splitlines():
        with contextlib.suppress(*DAMAGE):
            entries.append(decoded(line, Entry, INTERVIEWS, path))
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
    project.make_data()
    append_lines(str(INTERVIEWS.path(project.id)), msgspec.json.encode(entry) + b"\n")
    return entry
