"""The user's own hooks that keep failing, or keep sending the agent back."""

from __future__ import annotations

import collections
from collections.abc import Iterator

from agent_retro.findings.model import Evidence, Finding, Occurrence
from agent_retro.findings.tools.hits import Hit, assemble, brief, code, commonest, session_count
from agent_retro.history.history import History
from agent_retro.signals.hooks import HookEvent
from agent_retro.transcripts.model import Session


def find_hooks(history: History) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[tuple[Session, HookEvent]]] = collections.defaultdict(list)
    for session, one in history.signals(HookEvent):
        # A broken hook is one thing to mend, whatever it prints. One that blocks may have several demands.
        broken = one.script if one.outcome == "failed" else ""
        groups[one.outcome, broken or one.signature].append((session, one))
    for (outcome, subject), members in groups.items():
        if session_count(members) < 2:
            continue
        script = "".join(commonest(((session.id, one.script) for session, one in members), 1))
        event = "".join(commonest(((session.id, one.event) for session, one in members), 1))
        hook = " ".join(filter(None, ("The" if script or event else "A", event, "hook", script and code(script))))
        verb = "failing" if outcome == "failed" else "sending the agent back" if event else "stopping prompts"
        said = commonest((session.id, one.line) for session, one in members)[0]
        asked = commonest(((session.id, one.asks_for) for session, one in members), 1)
        named = hook[0].lower() + hook[1:]
        lesson = f"Before you finish, see that {named} has no cause to say: “{brief(said, 120)}”"
        if asked:
            lesson = f"Before you finish, do what {named} asks for, and run {code(asked[0])}."
        yield assemble(
            "hook",
            f"{outcome}\0{subject}",
            f"{hook} keeps {verb}: {brief(said, 110)}",
            [
                Hit(
                    Occurrence(session.id, one.step, one.time, one.calls),
                    Evidence(session.id, one.step, one.line, one.time),
                )
                for session, one in members
            ],
            1.0 if event else 0.4,
            subject={
                "hook": script,
                "event": event,
                "advice": f"Mend or remove {named}." if outcome == "failed" else "",
            },
            lesson=lesson if outcome == "blocked" and event == "Stop" else "",
            terms=[script.partition(".")[0]],
            remedy="hook" if outcome == "failed" or not event else "instructions",
        )
