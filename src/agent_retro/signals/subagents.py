"""Work that was handed to sub-agents, rolled up to their session."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro.base.text import one_line
from agent_retro.history.signal import Signal
from agent_retro.transcripts.model import Session, Step

Outcome = Literal["done", "failed", "refused", "stopped", "unknown"]

MAX_TASK = 100
_OUTCOMES: dict[str, Outcome] = {"ok": "done", "error": "failed", "refused": "refused", "interrupted": "stopped"}


class Delegation(Signal):
    """A call that started a sub-agent."""

    agent_type: str = ""
    task: str = ""
    outcome: Outcome = "unknown"


class Subagent(msgspec.Struct):
    step: int
    """The call that started it; 0 where that is not known."""
    agent_type: str
    task: str
    outcome: Outcome
    calls: int = 0
    errors: int = 0


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Delegation]:
    for step in steps:
        if step.action == "agent":
            task = one_line(step.text.partition("\n")[0], MAX_TASK)
            yield Delegation(step.number, step.time, step.name, task, _OUTCOMES.get(step.status, "unknown"))


def roll_up(session: Session, delegations: Iterable[Delegation]) -> list[Subagent]:
    """Each sub-agent once, whether the transcripts hold its start, its own steps, or both."""
    started = {one.step: Subagent(one.step, one.agent_type, one.task, one.outcome) for one in delegations}
    unplaced = []
    for thread in session.threads:
        if thread.kind != "subagent":
            continue
        subagent = started.get(thread.parent_step)
        if not subagent:
            subagent = Subagent(thread.parent_step, thread.agent_type, one_line(thread.task, MAX_TASK), "unknown")
            unplaced.append(subagent)
        subagent.calls += thread.calls
        subagent.errors += thread.errors
    return [*started.values(), *unplaced]
