"""The user's own hooks that keep failing, or keep sending the agent back."""

from __future__ import annotations

import collections
from collections.abc import Iterator

from agent_retro.findings.hits import Hit, assemble, brief, code, commonest
from agent_retro.findings.model import FAINT, Evidence, FailingHook, Finding, Occurrence
from agent_retro.history.history import History
from agent_retro.signals.hooks import HookEvent

_SURE_SESSIONS = 3


def find_hooks(history: History) -> Iterator[Finding]:
    """One for each hook, whatever it prints. A hook that blocks is doing what it was written for, so that is faint."""
    groups: dict[tuple[str, str], list[tuple[str, HookEvent]]] = collections.defaultdict(list)
    for session, fired in history.signals(HookEvent):
        groups[fired.outcome, fired.script or fired.event or fired.signature].append((session.id, fired))
    for (outcome, subject), members in groups.items():
        script, events = members[-1][1].script, {fired.event for _, fired in members}
        event = events.pop() if len(events) == 1 else ""
        hook = " ".join(filter(None, (event, "hook", script and code(script))))
        lead = ":" if len({fired.signature for _, fired in members}) == 1 else ", for example:"
        said = brief(commonest((session, fired.line) for session, fired in members)[0], 90)
        broken = outcome == "failed" and bool(script)
        hits = [
            Hit(
                Occurrence(session, fired.step, fired.time),
                Evidence(session, fired.step, fired.line, fired.time),
            )
            for session, fired in members
        ]
        yield assemble(
            "hook",
            f"{outcome}\0{subject}",
            f"The {hook} keeps {'failing' if outcome == 'failed' else 'sending the agent back'}{lead} {said}",
            hits,
            0.5 if broken and len(dict(members)) >= _SURE_SESSIONS else FAINT,
            detail=FailingHook(script, event),
            advice=f"Mend or remove the {hook}." if broken else "",
            remedy="hook" if broken else "instructions",
        )
