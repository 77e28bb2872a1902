"""What should we change: each finding with its weeks, its evidence and its command."""

from __future__ import annotations

from typing import Any

from agent_retro.agents.model import Session, Step
from agent_retro.base.text import one_line
from agent_retro.findings.events import Event
from agent_retro.findings.model import FROM_WORDS, Evidence, Finding
from agent_retro.history.history import History
from agent_retro.instructions.markdown import without_bullet
from agent_retro.retrospective.next_step import next_step
from agent_retro.retrospective.weeks import Weeks
from agent_retro.views.finding import waste
from agent_retro.views.output import date
from agent_retro.views.report.masking import Discretion
from agent_retro.views.steps import citation, step_subject

QUOTES = 4
STEPS_AROUND = 2
_STEP_CHARACTERS = 280


def finding_card(history: History, discretion: Discretion, weeks: Weeks, finding: Finding) -> dict[str, Any]:
    """`line_since` is where on the axis of weeks its line was written; `weeks` counts sessions."""
    firsts = {seen.session: seen.time for seen in sorted(finding.occurrences, key=lambda seen: -seen.time)}
    place, step = finding.place, next_step(history, finding)
    worded_from_people = finding.kind in FROM_WORDS and finding.status != "ignored"
    return {
        "id": finding.id,
        "kind": finding.kind,
        "title": (discretion.title if finding.kind in FROM_WORDS else discretion.derived)(finding.title),
        "status": finding.status,
        "place": discretion.plain(finding.where) if place else "",
        "line": one_line(discretion.typed(without_bullet(place.text)), _STEP_CHARACTERS) if place else "",
        "line_since": weeks.position(place.since) if place and finding.status != "wrong" else None,
        "sessions": len(finding.sessions),
        "people": finding.people,
        "first": date(finding.first),
        "last": date(finding.last),
        "stopped": finding.stopped,
        "cost": waste(finding),
        "cause": (discretion.typed if finding.kind in FROM_WORDS else discretion.derived)(finding.cause),
        "change": (discretion.typed if worded_from_people else discretion.derived)(step.text),
        "scope": finding.scope,
        "command": discretion.plain(step.command),
        "weeks": weeks.tally((moment, 1) for moment in firsts.values()),
        "evidence": [quote_of(history, discretion, evidence) for evidence in finding.evidence[:QUOTES]],
    }


def event_card(history: History, discretion: Discretion, event: Event) -> dict[str, Any]:
    # What came before a pushback is told in the agent's words, which often repeat the person's.
    title = event.title if discretion.quotes else event.title.partition(" after the agent ")[0]
    session = history.session(event.evidence.session)
    return {"title": discretion.derived(title, session), "quote": quote_of(history, discretion, event.evidence)}


def quote_of(history: History, discretion: Discretion, evidence: Evidence) -> dict[str, Any]:
    """The cited step among its neighbours. Those are left out with the quotes, as any may repeat a person's words."""
    session = history.session(evidence.session)
    numbers = range(evidence.step - STEPS_AROUND, evidence.step + STEPS_AROUND + 1)
    steps = [step for number in numbers if (step := history.step(session, number)) and history.scope.covers(step.time)]
    of_call = evidence.by != "person" and any(step.number == evidence.step and step.kind == "call" for step in steps)
    text = (discretion.derived if of_call else discretion.typed)(evidence.quote, session)
    return {
        "citation": discretion.plain(citation(session, evidence.step)),
        "step": evidence.step,
        "day": date(evidence.time),
        "by": evidence.by,
        "text": one_line(text, 2 * _STEP_CHARACTERS),
        "steps": [_step_row(discretion, session, step, evidence.step) for step in steps] if discretion.quotes else [],
    }


def _step_row(discretion: Discretion, session: Session, step: Step, cited: int) -> dict[str, Any]:
    failed = step.status in ("error", "refused", "interrupted")
    text, output = step_subject(session, step), step.output if step.action == "shell" or failed else ""
    text, room = discretion.plain(text, session), _STEP_CHARACTERS * (2 if step.number == cited else 1)
    if step.kind == "agent" and step.number < cited and len(text) > room:
        text = "…" + text[1 - room :]  # what came next answers its end
    who = {"call": step.tool or step.action, "notice": step.tag}.get(step.kind) or step.kind
    return {
        "number": step.number,
        "who": one_line(discretion.plain(who), 24),
        "call": step.kind == "call",
        "text": one_line(text, room),
        "output": one_line(discretion.plain(output if step.status != "refused" else "", session), room),
        "status": step.status if failed else "",
    }
