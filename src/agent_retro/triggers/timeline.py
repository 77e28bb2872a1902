"""A stored session as the acts that a hook would have seen, and a trigger run over them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from agent_retro.agents.known import AGENTS
from agent_retro.agents.model import Session, Step
from agent_retro.history.history import History
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction
from agent_retro.triggers.cues import cues_of, may_fit
from agent_retro.triggers.matching import Judgment, Watch, holds
from agent_retro.triggers.model import MESSAGE, Act, Trigger

Timeline = Sequence[tuple[Step, Act]]

_SORTS = {"shell": "shell", "read": "read", "edit": "edit", "write": "edit"}
_OUTCOMES = {"ok": "ok", "error": "failed", "refused": "refused"}


def whole_sessions(history: History) -> list[Session]:
    """Those in scope that still have every step. In any other, a count of chances would be wrong."""
    return [
        session
        for session in history.sessions()
        if session.agent in AGENTS and not session.partial and not session.expired
    ]


def timeline_of(history: History, session: Session, steps: list[Step]) -> Timeline:
    """Calls and people's messages in order of time, those of sub-agents among them. Undated steps are given a time."""
    failures = {failure.step: failure for _, failure in history.signals(Failure, session)}
    reactions = (reaction for _, reaction in history.signals(Reaction, session))
    pushback = {reaction.step: reaction.kind or "any" for reaction in reactions if reaction.pushback}
    timeline = []
    latest: dict[int, float] = {}
    for step in steps:
        # Within a thread the order of the steps is surer than their clocks.
        step.time = latest[step.thread] = max(step.time, latest.get(step.thread, session.started))
        if step.kind == "person":
            timeline.append((step, Act(MESSAGE, step.text, pushback=pushback.get(step.number, ""))))
            if step.tag == "command":  # a skill that the person starts has run as much as one that the agent calls
                timeline.append((step, Act("other", step.text, tool="Skill", outcome="ok")))
        elif step.kind == "call":
            timeline.append((step, _call(session, step, failures.get(step.number))))
    return sorted(timeline, key=lambda pair: pair[0].time)


def _call(session: Session, step: Step, failure: Failure | None) -> Act:
    signatures = (failure.signature, *(found.signature for found in failure.diagnostics)) if failure else ()
    return Act(
        _SORTS.get(step.action, "other"),
        f"{step.name} {step.text}" if step.action in ("skill", "agent") else step.text,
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
    cues = _occasion_cues(trigger)
    possible = [
        at
        for at, (_, act) in enumerate(timeline)
        if act.sort in cues and (act.sort != "shell" or may_fit(cues, "shell", act.flat))
    ]
    done = (any(holds(pattern, act) for _, act in timeline) for pattern in trigger.without)
    complete = bool(possible and trigger.without) and all(done)
    watch = Watch(trigger)
    for position in range(possible[-1] + 1) if possible and trigger.ordered else possible:
        act = timeline[position][1]
        judgment = watch.judge(act)
        if judgment.chance:
            yield position, Judgment(chance=True) if complete else judgment
        watch.note(watch.marks(act))


@lru_cache(maxsize=1024)
def _occasion_cues(trigger: Trigger) -> dict[str, list[list[list[str]]]]:
    return cues_of((trigger.mistake, *trigger.chance))


def can_show(session: Session, trigger: Trigger) -> bool:
    """Nothing counts as kept merely because the agent's transcripts lack what would show its breach."""
    return "results" not in AGENTS[session.agent].lacks or not (trigger.ordered or trigger.mistake.about_result)
