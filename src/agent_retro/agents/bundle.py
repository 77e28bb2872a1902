"""The bundle: a teammate's sessions as JSON lines that they can read before sending. Nothing in one is trusted.

After the heading, each `session` line is followed by its `step` and `signal` lines.
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import msgspec

from agent_retro.agents.excerpt import MAX_COMMAND, shorten
from agent_retro.agents.model import THREAD_SPAN, Head, Session, Step
from agent_retro.agents.source import ANY_RECORD, Source, UnreadableError, mapping, moment, string
from agent_retro.base.formats import BUNDLE

FORMAT = "retro-bundle"
AGENT = "bundle"
"""Stands for the agent in the head of a bundle, whose sessions each name their own."""

SESSION_FIELDS = (
    "id", "agent", "author", "partial", "attended", "started", "ended", "active_seconds", "messages", "version",
    "threads", "usage", "active_days",
)  # fmt: skip
MAX_LINES_PER_SESSION = 500_000
_MAX_DEPTH = 8
_MAX_NUMBER = 1 << 40
_TIMES = ("time", "started", "ended")
_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)
_BLANK_STEP = msgspec.structs.asdict(Step("notice"))


class Bundled(msgspec.Struct):
    session: Session
    steps: dict[int, Step] = {}
    signals: list[Any] = []


def recognise(first: dict[str, Any]) -> Head | None:
    if first.get("format") != FORMAT:
        return None
    if first.get("version") != BUNDLE.version:
        raise UnreadableError(f"a bundle of another format version than {BUNDLE.version}: update retro")
    return Head(AGENT, "")


def step_fields(step: Step) -> dict[str, Any]:
    """A step as a bundle holds it: by name, and without what is empty or of use only on its own machine."""
    fields = msgspec.structs.asdict(step).items()
    kept = {name: value for name, value in fields if value != _BLANK_STEP[name] and name not in ("file", "line")}
    return {"number": step.number, "kind": step.kind, **kept}


def read(source: Source, kinds: Mapping[str, type], redact: Callable[[str], str]) -> Iterator[Bundled]:
    """Each session, checked and redacted. A line that does not fit is counted as damaged."""
    project, current = "", None
    for record in source.records(ANY_RECORD):
        try:
            line = _cleaned(record, redact)
            if "format" in line:
                project = string(line.get("project"))[:100]
            elif "session" in line:
                finished, current = current, None  # the lines of a damaged session must not join the one before
                if finished:
                    yield finished
                current = Bundled(_session(mapping(line["session"]), project))
            elif current is None or len(current.steps) + len(current.signals) >= MAX_LINES_PER_SESSION:
                raise ValueError("no room")
            elif "step" in line:
                step = _step(mapping(line["step"]), current.session)
                current.steps[step.number] = step
            elif kind := kinds.get(string(line.get("signal"))):
                current.signals.append(msgspec.convert(line.get("fields"), kind))
            else:
                source.cursor.unknown += 1
        except ValueError:
            source.cursor.bad_lines += 1
    if current:
        yield current


def _session(fields: dict[str, Any], project: str) -> Session:
    session = msgspec.convert({name: fields[name] for name in SESSION_FIELDS if name in fields}, Session)
    if not session.threads or not all(map(_NAME.fullmatch, (session.id, session.agent, session.author))):
        raise ValueError("not a session")
    for day in {*session.active_days, *(usage.day for usage in session.usage)} - {"undated"}:
        if datetime.date.fromisoformat(day).isoformat() != day or not moment(day):
            raise ValueError("not a day")
    session.project = f"{AGENT}:{project}"
    return session


def _step(fields: dict[str, Any], session: Session) -> Step:
    fields = {**fields, "file": 0, "line": 0}
    step = msgspec.convert([fields.get(name, blank) for name, blank in _BLANK_STEP.items()], Step)
    if step.number % THREAD_SPAN == 0 or step.thread >= len(session.threads):
        raise ValueError("not a step of this session")
    return step


def _cleaned(value: Any, redact: Callable[[str], str], name: str = "", depth: int = 0) -> Any:
    """Text redacted and bounded, numbers within reason."""
    if depth > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return {redact(key): _cleaned(item, redact, key, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, redact, "", depth + 1) for item in value]
    if name in _TIMES:
        return moment(value)
    if isinstance(value, str):
        return shorten(redact(value), MAX_COMMAND)
    if isinstance(value, int | float) and not (-_MAX_NUMBER if name == "exit_code" else 0) <= value < _MAX_NUMBER:
        raise ValueError("out of range")
    return value
