"""Loops and churn that come back from session to session."""

from __future__ import annotations

import collections
from collections.abc import Iterator

from agent_retro.findings.model import Evidence, Finding, Occurrence
from agent_retro.findings.tools.hits import Hit, assemble, code, command_values, result_quote
from agent_retro.history.history import History
from agent_retro.signals.loops import Churn, Loop


def loop_hit(session: str, loop: Loop) -> Hit:
    quote = result_quote(loop.call, loop.line) or loop.command
    wasted = Occurrence(session, loop.step, loop.time, len(loop.steps) - 1, loop.seconds)
    return Hit(wasted, Evidence(session, loop.step, quote, loop.time), merit=len(loop.steps))


def churn_hit(session: str, churn: Churn) -> Hit:
    wasted = Occurrence(session, churn.step, churn.time, len(churn.steps))
    return Hit(wasted, Evidence(session, churn.step, churn.added, churn.time, "agent"), merit=len(churn.steps))


def find_loops(history: History) -> Iterator[Finding]:
    loops: dict[tuple[str, str], list[Hit]] = collections.defaultdict(list)
    for session, loop in history.signals(Loop):
        loops[loop.command, loop.signature].append(loop_hit(session.id, loop))
    for (command, signature), hits in loops.items():
        yield assemble(
            "loop",
            f"{command}\0{signature}",
            f"The agent repeats a failing {code(command)} without changing anything",
            hits,
            0.6,
            subject={"command": command, "signature": signature},
            terms=[command],
            lesson=f"When {code(command)} fails twice in the same way, find the cause before running it again.",
            trigger={"error": signature, "chance": {"command": command_values([command])}}
            if command.islower()
            else None,
        )
    churned: dict[str, list[Hit]] = collections.defaultdict(list)
    for session, churn in history.signals(Churn):
        churned[churn.path].append(churn_hit(session.id, churn))
    for path, hits in churned.items():
        title = f"Edits to {code(path)} are made, undone and made again"
        yield assemble("loop", f"churn\0{path}", title, hits, 0.5, subject={"file": path}, terms=[path])
