"""A stored session as the acts that a hook would have seen, and a trigger run over them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from agent_retro.history.history import History
from agent_retro.instructions.model import AGENT_NAMES
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction
from agent_retro.transcripts.model import Session, Step
from agent_retro.triggers.matching import Judgment, Watch
from agent_retro.triggers.model import MESSAGE, Act, Trigger

Timeline = Sequence[tuple[Step, Act]]

_SORTS = {"shell": "shell", "read": "read", "edit": "edit", "write": "edit"}
_OUTCOMES = {"ok": "ok", "error": "failed", "refused": "refused"}


def whole_sessions(history: History) -> list[Session]:
    """Those in scope that still have every step. In any other, a count of chances would be wrong."""
    return [one for one in history.sessions() if one.agent in AGENT_NAMES and not one.partial and not one.expired]


def timeline_of(history: History, session: Session, steps: list[Step]) -> Timeline:
    """Calls and people's messages in order of time, those of sub-agents among them. Undated steps are given a time."""
    failures = {failure.step: failure for _, failure in history.signals(Failure, session)}
    pushback = {one.step: one.kind or "any" for _, one in history.signals(Reaction, session) if one.pushback}
    timeline = []
    latest: dict[int, float] = {}
    for step in steps:
        # Within a thread the order of the steps is surer than their clocks.
        step.time = latest[step.thread] = max(step.time, latest.get(step.thread, session.started))
        if step.kind == "person":
            timeline.append((step, Act(MESSAGE, step.text, pushback=pushback.get(step.number, ""))))
        elif step.kind == "call":
            timeline.append((step, _call(session, step, failures.get(step.number))))
    return sorted(timeline, key=lambda pair: pair[0].time)


def _call(session: Session, step: Step, failure: Failure | None) -> Act:
    signatures = (failure.signature, *(one.signature for one in failure.diagnostics)) if failure else ()
    return Act(
        _SORTS.get(step.action, "other"),
        step.text,
        tool=step.tool,
        path=step.path,
        added=step.added,
        removed=step.removed,
        cwd=step.cwd or session.cwd,
        locate=partial(session.relative, cwd=step.cwd),
        outcome="failed" if failure else _OUTCOMES.get(step.status, ""),
        output=step.output,
        errors=signatures,
        blamed=failure.command if failure else "",
    )


def chances_in(timeline: Timeline, trigger: Trigger) -> Iterator[tuple[int, Judgment]]:
    """Each chance to make the mistake, by its position in the timeline."""
    watch = Watch(trigger)
    for position, (_, act) in enumerate(timeline):
        judgment = watch.judge(act)
        if judgment.chance:
            yield position, judgment
        watch.note(watch.marks(act))
