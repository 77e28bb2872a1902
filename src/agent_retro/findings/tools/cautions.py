"""Warnings that session after session is shown."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Sequence

from agent_retro.findings.model import Evidence, Finding, Occurrence
from agent_retro.findings.tools.hits import Hit, assemble, brief, code, commonest, session_count
from agent_retro.history.history import History
from agent_retro.signals.cautions import Caution
from agent_retro.signals.diagnostics import generalise
from agent_retro.transcripts.model import Session

_LEAST_SESSIONS = 4
_MAX_FINDINGS = 2
"""A noisy build has dozens, and mending them is one chore."""
_PARTICULAR = re.compile(r"""[`'"‘][^`'"’]*[A-Z_.:/][^`'"’]*[`'"’]|\d\.\d""")

Warned = tuple[Session, Caution]


def find_cautions(history: History) -> Iterator[Finding]:
    messages: dict[str, list[Warned]] = collections.defaultdict(list)
    for session, one in history.signals(Caution):
        if one.message and any(one.commands):
            messages[one.message].append((session, one))
    shapes: dict[str, list[Warned]] = collections.defaultdict(list)
    for message, members in messages.items():
        if session_count(members) >= _LEAST_SESSIONS:
            shapes[generalise(message)] += members
    for shape in sorted(shapes, key=lambda shape: (-session_count(shapes[shape]), shape))[:_MAX_FINDINGS]:
        yield _finding(shape, shapes[shape])


def _finding(shape: str, members: Sequence[Warned]) -> Finding:
    """A warning that names the same thing each time is an old fault. One that names nothing may be new each time."""
    command = commonest((session.id, command) for session, one in members for command in one.commands)[0]
    message = commonest((session.id, one.message) for session, one in members)[0]
    said, old = brief(message, 90), _PARTICULAR.search(message)
    hits = [
        Hit(Occurrence(session.id, one.step, one.time), Evidence(session.id, one.step, one.message, one.time))
        for session, one in members
    ]
    return assemble(
        "failure",
        f"warning\0{shape}",
        f"{code(command)} prints the same warning in session after session: {said}",
        hits,
        0.55 if old else 0.4,
        subject={"category": "warning", "command": command, "advice": "Or mend it once." if old else ""},
        terms=[command, message],
        lesson=f"{code(command)} warns “{said}” whatever was changed; do not investigate it again."
        if old
        else f"Leave no code that makes {code(command)} warn “{said}”.",
    )
