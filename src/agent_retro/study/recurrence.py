"""Whether the rework that a fix is about has also happened in other sessions. Code finds leads; judgment cites."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import msgspec

from agent_retro.findings.citations import CitationError, verify
from agent_retro.findings.model import Evidence
from agent_retro.history.history import History
from agent_retro.signals.skills import short_name
from agent_retro.signals.verdict import judge_call
from agent_retro.study.entries import Fix
from agent_retro.study.inspection import Inspection
from agent_retro.study.runs import find_usage, session_facts
from agent_retro.study.spans import threads_of
from agent_retro.study.timeline import Event, find_events, position

ENOUGH_OTHER_SESSIONS = 3
"""With fewer other sessions of the skill, the history cannot show that something is a one-off."""
MAX_LEADS = 5


class Recurrence(msgspec.Struct):
    other_sessions: int
    """That used the skill."""
    runs: int
    """Of the skill, in all sessions."""
    examples: list[Evidence]
    """The same mistake in other sessions, as the fix cites it."""
    leads: list[Evidence]
    """Rework of the same sort after the skill, one from a session, the most alike first. It may have another cause."""


def find_recurrence(inspection: Inspection, skill: str, fix: Fix, rework: Sequence[Event]) -> Recurrence:
    usage = find_usage(inspection.history, inspection.instructions)
    runs = [run for run in usage.runs if short_name(run.skill) == short_name(skill)]
    starts = {run.session: run.step for run in reversed(runs) if run.session != inspection.session.id}
    cited = list(_cited(inspection, fix))
    return Recurrence(
        len(starts), max(1, len(runs)), cited, [] if cited else _leads(inspection.history, starts, rework)
    )


def verify_elsewhere(inspection: Inspection, cited: Evidence) -> Evidence:
    """A true citation of another session: at a person's message, a failed or refused call, or suspected rework."""
    history = inspection.history
    evidence = verify(history, cited)
    if evidence.session == inspection.session.id:
        raise CitationError(f"{cited.session}:{cited.step} is this session. `also_seen` cites others.")
    step = history.step(history.session(evidence.session), evidence.step)
    telling = step and (step.kind == "person" or step.status == "refused" or judge_call(step))
    if not telling and not any(evidence.step in event.steps for event in _events(history, evidence.session)):
        raise CitationError(f"{cited.session}:{cited.step} is no person's message, failed call or step of a timeline.")
    return evidence


def _cited(inspection: Inspection, fix: Fix) -> Iterator[Evidence]:
    for cited in fix.also_seen:
        try:
            yield verify_elsewhere(inspection, cited)
        except CitationError:  # it was true when it was logged, and its session has since expired
            continue


def _events(history: History, id: str) -> list[Event]:
    session = history.session(id)
    return find_events(session, threads_of(history.steps(session)), session_facts(history, session))


def _leads(history: History, starts: dict[str, int], rework: Sequence[Event]) -> list[Evidence]:
    """`starts` holds the step at which each other session first used the skill."""
    # Corrections, questions and late fixes shade into each other. The agent's own retries are another matter.
    sorts = {event.kind == "iteration" for event in rework}
    found = [
        Evidence(id, event.steps[0], event.quote)
        for id, start in starts.items()
        for event in _events(history, id)
        if event.quote
        and (event.kind == "iteration") in sorts
        and position(session := history.session(id), event.steps[0]) > position(session, start)
    ]
    if not found:
        return []
    from agent_retro.signals.meaning import embed

    own = embed([text for event in rework for text in (event.text, event.quote) if text])
    likeness = (embed([one.quote for one in found]) @ own.T).max(axis=1).tolist()
    best: dict[str, Evidence] = {}
    for _, lead in sorted(zip(likeness, found, strict=True), key=lambda pair: -pair[0]):
        best.setdefault(lead.session, lead)
    return list(best.values())[:MAX_LEADS]
