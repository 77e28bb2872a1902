"""Sessions, steps, signals and findings as tables, in a folder for each project and month."""

from __future__ import annotations

import collections
import posixpath
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from agent_retro.agents.model import Session
from agent_retro.base.text import each_text
from agent_retro.export.anonymity import cleaner, pseudonym, without_places
from agent_retro.export.period import signals_in_period, steps_in_period
from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.signals.failures import HiddenFailure

Column = Literal["text", "integer", "number", "boolean", "time", "texts"]
Row = dict[str, Any]

COLUMNS: dict[str, dict[str, Column]] = {
    "sessions": {
        "session": "text", "agent": "text", "author": "text", "started": "time", "ended": "time",
        "active_seconds": "number", "attended": "boolean", "messages": "integer", "tool_calls": "integer",
        "tool_errors": "integer", "input_tokens": "integer", "cached_tokens": "integer", "output_tokens": "integer",
        "models": "texts",
    },
    "steps": {
        "session": "text", "step": "integer", "time": "time", "thread": "text", "kind": "text", "tag": "text",
        "tool": "text", "action": "text", "name": "text", "path": "text", "status": "text", "exit_code": "integer",
        "refused_by": "text", "seconds": "number", "tokens": "integer", "abandoned": "boolean", "text": "text",
        "output": "text",
    },
    "signals": {"session": "text", "step": "integer", "time": "time", "kind": "text", "fields": "text"},
    "findings": {
        "finding": "text", "rank": "integer", "kind": "text", "title": "text", "status": "text", "sessions": "texts",
        "occurrences": "integer", "first_seen": "time", "last_seen": "time", "evidence": "text",
    },
}  # fmt: skip


class Part(NamedTuple):
    """The rows of one file."""

    table: str
    folder: str
    rows: Iterable[Row]


def parts(history: History, findings: Sequence[Finding], *, quotes: bool) -> Iterator[Part]:
    """A session lies wholly in the month in which it started, a finding in that in which it was last seen.

    Without `quotes`, steps have no text and no output.
    """
    author, hidden = pseudonym(history.project), history.signal_counts(HiddenFailure)
    groups: dict[str, list[Session]] = collections.defaultdict(list)
    for session in history.sessions():
        groups[_folder(history, session, session.started)].append(session)
    for folder, sessions in groups.items():
        yield Part(
            "sessions", folder, [_session_row(session, author, hidden.get(session.id, 0)) for session in sessions]
        )
        yield Part("steps", folder, (row for session in sessions for row in _step_rows(history, session, quotes)))
        yield Part("signals", folder, (row for session in sessions for row in _signal_rows(history, session)))
    # A month without findings has a part too, which takes away those that an earlier export left there.
    rows: dict[str, list[Row]] = collections.defaultdict(list, {folder: [] for folder in groups})
    for rank, finding in enumerate(findings, 1):
        session = history.session(finding.sessions[0])
        rows[_folder(history, session, finding.last)].append(_finding_row(history, finding, rank))
    yield from (Part("findings", folder, found) for folder, found in rows.items())


def _folder(history: History, session: Session, moment: float) -> str:
    everywhere = history.scope.all_projects and not history.scope.sources
    name = posixpath.basename(session.project) if everywhere else history.project.name
    month = time.strftime("%Y-%m", time.gmtime(moment)) if moment else "undated"
    safe = re.sub(r"[^\w.-]+", "-", name).rstrip(".") or "unknown"
    return f"project={safe}/month={month}"


def _session_row(session: Session, author: str, hidden_errors: int) -> Row:
    worked_out = {
        "session": session.id,
        "author": session.author or author,
        "active_seconds": round(session.active_seconds, 1),
        "tool_errors": session.tool_errors + hidden_errors,
        "models": sorted({usage.model for usage in session.usage}),
    }
    return {name: worked_out[name] if name in worked_out else getattr(session, name) for name in COLUMNS["sessions"]}


def _step_rows(history: History, session: Session, quotes: bool) -> Iterator[Row]:
    clean = cleaner(session)
    for step in steps_in_period(history, session):
        row = msgspec.structs.asdict(step) | {
            "session": session.id,
            "step": step.number,
            "thread": session.threads[step.thread].kind,
            "path": clean(session.relative(step.path, step.cwd)),
            "text": clean(step.text) if quotes else None,
            "output": clean(step.output) if quotes else None,
        }
        yield {name: row[name] for name in COLUMNS["steps"]}


def _signal_rows(history: History, session: Session) -> Iterator[Row]:
    clean = cleaner(session)
    for signal in signals_in_period(history, session):
        fields = each_text(msgspec.to_builtins(msgspec.structs.asdict(signal)), clean)
        place = {"session": session.id, "step": fields.pop("step"), "time": fields.pop("time")}
        yield {**place, "kind": type(signal).__name__, "fields": msgspec.json.encode(fields).decode()}


def _finding_row(history: History, finding: Finding, rank: int) -> Row:
    sessions = [history.session(name) for name in finding.sessions]
    evidence = [
        {"session": cited.session, "step": cited.step, "quote": cleaner(history.session(cited.session))(cited.quote)}
        for cited in finding.evidence
        if history.scope.covers(cited.time)
    ]
    return {
        "finding": finding.id,
        "rank": rank,
        "kind": finding.kind,
        "title": without_places(sessions[0], (session.root for session in sessions))(finding.title),
        "status": finding.status,
        "sessions": finding.sessions,
        "occurrences": len(finding.occurrences),
        "first_seen": finding.first,
        "last_seen": finding.last,
        "evidence": msgspec.json.encode(evidence).decode(),
    }
