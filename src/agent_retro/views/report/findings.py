"""What should we change: each finding with its weeks, its evidence and its command."""

from __future__ import annotations

import msgspec

from agent_retro.base.text import one_line
from agent_retro.findings.events import Event
from agent_retro.findings.model import FROM_WORDS, Evidence, Finding
from agent_retro.history.history import History
from agent_retro.instructions.markdown import without_bullet
from agent_retro.lessons.leads import Lead
from agent_retro.signals.words.themes import themes
from agent_retro.transcripts.model import Session, Step
from agent_retro.views.finding import next_step, proposing, waste
from agent_retro.views.output import date
from agent_retro.views.report.discretion import Discretion
from agent_retro.views.report.weeks import Weeks
from agent_retro.views.steps import citation, step_subject

QUOTES = 4
STEPS_AROUND = 2
_STEP_CHARACTERS = 280


class StepRow(msgspec.Struct):
    number: int
    who: str
    """The tool, the sort of notice, or who wrote."""
    call: bool
    text: str
    output: str
    status: str


class Quote(msgspec.Struct):
    citation: str
    step: int
    day: str
    by: str
    text: str
    """Empty where it is left out."""
    steps: list[StepRow]
    """The cited step among its neighbours. Left out with the quotes, since any step may repeat a person's words."""


class FindingCard(msgspec.Struct, kw_only=True):
    id: str
    kind: str
    title: str
    status: str
    place: str
    line: str
    """What the instructions say there."""
    line_since: float | None
    """Where on the axis of weeks that line was written."""
    sessions: int
    people: int
    first: str
    last: str
    stopped: bool
    cost: str
    change: str
    scope: str
    command: str
    weeks: list[int]
    """In how many sessions it happened, week by week."""
    evidence: list[Quote]


class EventCard(msgspec.Struct):
    title: str
    quote: Quote


def finding_card(
    history: History, discretion: Discretion, weeks: Weeks, finding: Finding, lead: Lead | None
) -> FindingCard:
    firsts = {seen.session: seen.time for seen in sorted(finding.occurrences, key=lambda seen: -seen.time)}
    place = finding.place
    return FindingCard(
        id=finding.id,
        kind=finding.kind,
        title=(discretion.title if finding.kind in FROM_WORDS else discretion.derived)(finding.title),
        status=finding.status,
        place=discretion.plain(f"{place.file}:{place.line}") if place else "",
        line=one_line(discretion.typed(without_bullet(place.text)), _STEP_CHARACTERS) if place else "",
        line_since=weeks.position(place.since) if place and finding.status != "wrong" else None,
        sessions=len(finding.sessions),
        people=finding.people,
        first=date(finding.first),
        last=date(finding.last),
        stopped=finding.stopped,
        cost=waste(finding),
        change=_change(discretion, finding),
        scope=finding.scope,
        command=discretion.plain(_command(finding, lead)),
        weeks=weeks.tally((moment, 1) for moment in firsts.values()),
        evidence=[quote_of(history, discretion, evidence) for evidence in finding.evidence[:QUOTES]],
    )


def event_card(history: History, discretion: Discretion, event: Event) -> EventCard:
    # What came before a pushback is told in the agent's words, which often repeat the person's.
    title = event.title if discretion.quotes else event.title.partition(" after the agent ")[0]
    session = history.session(event.evidence.session)
    return EventCard(discretion.derived(title, session), quote_of(history, discretion, event.evidence))


def quote_of(history: History, discretion: Discretion, evidence: Evidence) -> Quote:
    session = history.session(evidence.session)
    numbers = range(evidence.step - STEPS_AROUND, evidence.step + STEPS_AROUND + 1)
    steps = [step for number in numbers if (step := history.step(session, number))]
    of_call = evidence.by != "person" and any(step.number == evidence.step and step.kind == "call" for step in steps)
    text = (discretion.derived if of_call else discretion.typed)(evidence.quote, session)
    return Quote(
        discretion.plain(citation(session, evidence.step)),
        evidence.step,
        date(evidence.time),
        evidence.by,
        one_line(text, 2 * _STEP_CHARACTERS),
        [_step_row(discretion, session, step, evidence.step) for step in steps] if discretion.quotes else [],
    )


def _step_row(discretion: Discretion, session: Session, step: Step, cited: int) -> StepRow:
    failed = step.status in ("error", "refused", "interrupted")
    text, output = step_subject(session, step), step.output if step.action == "shell" or failed else ""
    text, room = discretion.plain(text, session), _STEP_CHARACTERS * (2 if step.number == cited else 1)
    if step.kind == "agent" and step.number < cited and len(text) > room:
        text = "…" + text[1 - room :]  # what came next answers its end
    who = {"call": step.tool or step.action, "notice": step.tag}.get(step.kind) or step.kind
    return StepRow(
        step.number,
        one_line(discretion.plain(who), 24),
        step.kind == "call",
        one_line(text, room),
        one_line(discretion.plain(output if step.status != "refused" else "", session), room),
        step.status if failed else "",
    )


def _change(discretion: Discretion, finding: Finding) -> str:
    """A lesson that comes from people's words may hold them unmarked, unless it is one of retro's stock sentences."""
    change = finding.lesson if finding.status == "ignored" else next_step(finding)
    if finding.kind not in FROM_WORDS:
        return discretion.derived(change)
    if stock := next((theme.lesson for theme in themes().values() if theme.lesson == finding.lesson), ""):
        return discretion.typed(change) or stock
    return discretion.typed(change)


def _command(finding: Finding, lead: Lead | None) -> str:
    """A line that is ignored is not written again: it is measured, and then moved or guarded."""
    if finding.status == "covered":
        return f"retro dismiss {finding.id}"
    if lead:
        return lead.command
    return f"retro show {finding.id}" if finding.remedy in ("setting", "hook") else proposing(finding)
