"""Whether the rework that a fix is about has also happened in other sessions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import msgspec

from agent_retro.base.text import one_line
from agent_retro.findings.citations import CitationError, verify
from agent_retro.findings.model import Evidence
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.skills import short_name
from agent_retro.signals.verdict import judge_call
from agent_retro.study.entries import Fix
from agent_retro.study.inspection import Inspection
from agent_retro.study.patterns import MAX_QUOTE, alike, telling_sentences
from agent_retro.study.runs import find_usage
from agent_retro.study.timeline import Event

ENOUGH_OTHER_SESSIONS = 3
"""With fewer other sessions of the skill, the history cannot show that something is a one-off."""
MAX_EXAMPLES = 3


class Recurrence(msgspec.Struct):
    other_sessions: int
    """That used the skill."""
    runs: int
    """Of the skill, in all sessions."""
    seen_in: int
    """Other sessions with the same rework."""
    examples: list[Evidence]
    stated_as_rule: bool
    """The person put their correction as something that always holds."""

    @property
    def one_off(self) -> bool:
        return not self.seen_in and not self.stated_as_rule and self.other_sessions >= ENOUGH_OTHER_SESSIONS


def find_recurrence(inspection: Inspection, skill: str, fix: Fix, rework: Sequence[Event]) -> Recurrence:
    usage = find_usage(inspection.history, inspection.instructions)
    runs = [run for run in usage.runs if short_name(run.skill) == short_name(skill)]
    steps = {number for event in rework for number in event.steps}
    found = [*_cited(inspection, fix), *_same_failures(inspection, steps), *_same_corrections(inspection, steps)]
    by_session = {one.session: one for one in reversed(found) if one.session != inspection.session.id}
    reactions = filter(None, map(inspection.facts.reactions.get, steps))
    return Recurrence(
        other_sessions=len({run.session for run in runs} - {inspection.session.id}),
        runs=max(1, len(runs)),
        seen_in=len(by_session),
        examples=list(by_session.values())[::-1][:MAX_EXAMPLES],
        stated_as_rule=any(reaction.durable for reaction in reactions),
    )


def verify_elsewhere(inspection: Inspection, cited: Evidence) -> Evidence:
    """A true citation of another session, at a person's message or at a call that failed or was refused."""
    history = inspection.history
    evidence = verify(history, cited)
    step = history.step(history.session(evidence.session), evidence.step)
    if evidence.session == inspection.session.id:
        raise CitationError(f"{cited.session}:{cited.step} is this session. `also_seen` cites others.")
    if not step or not (step.kind == "person" or step.status == "refused" or judge_call(step)):
        raise CitationError(f"{cited.session}:{cited.step} is neither a person's message nor a failed call.")
    return evidence


def _cited(inspection: Inspection, fix: Fix) -> Iterator[Evidence]:
    for cited in fix.also_seen:
        try:
            yield verify_elsewhere(inspection, cited)
        except CitationError:  # it was true when it was logged, and its session has since expired
            continue


def _same_failures(inspection: Inspection, steps: set[int]) -> Iterator[Evidence]:
    own = filter(None, map(inspection.facts.failures.get, steps))
    keys = {(failure.command, failure.signature) for failure in own if failure.subject or not failure.routine}
    for session, failure in inspection.history.signals(Failure) if keys else ():
        if (failure.command, failure.signature) in keys and failure.line:
            yield Evidence(session.id, failure.step, one_line(failure.line, MAX_QUOTE), failure.time)


def _same_corrections(inspection: Inspection, steps: set[int]) -> Iterator[Evidence]:
    said = (inspection.steps[number] for number in sorted(steps))
    own = [sentence for step in said if step.kind == "person" for sentence in telling_sentences(step.text)]
    if not own:
        return
    history = inspection.history
    objections = {(session.id, one.step) for session, one in history.signals(Reaction) if one.pushback}
    others = [
        Evidence(session.id, step.number, sentence, step.time, "person")
        for session, step in history.messages()
        if (session.id, step.number) in objections
        for sentence in telling_sentences(step.text)
    ]
    if others:
        rows = alike([other.quote for other in others], own)
        yield from (other for other, row in zip(others, rows, strict=True) if any(row))
