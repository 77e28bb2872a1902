"""What to do about a finding whose line is written and ignored. It measures nothing, so that the page stays quick."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.findings.model import Finding
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions
from agent_retro.lessons.applied import list_lessons
from agent_retro.lessons.guards.acceptance import Standing, guards_of, list_guards
from agent_retro.lessons.model import Lesson, Proposal
from agent_retro.lessons.store import list_proposals
from agent_retro.lessons.subjects import lesson_at, subject_of
from agent_retro.triggers.derivation import call_of
from agent_retro.triggers.parsing import parse_trigger

_FUTILE = "Saying it again will not help"


class Lead(NamedTuple):
    situation: str
    command: str
    outcome: str
    """What the command does, to follow its name in a sentence."""


def find_leads(project: Project, findings: Iterable[Finding]) -> dict[str, Lead]:
    """By id, for those that are ignored."""
    ignored = [finding for finding in findings if finding.status == "ignored" and finding.place]
    if not ignored:
        return {}
    instructions, lessons = load_instructions(project), list_lessons(project, problems=[])
    waiting, guards = [one for one in list_proposals(project) if one.waiting], list_guards(project)
    return {finding.id: _lead(finding, instructions, lessons, waiting, guards) for finding in ignored}


def rewording(finding_id: str) -> str:
    return f"retro propose {finding_id} --lesson '…'"


def _lead(
    finding: Finding,
    instructions: Instructions,
    lessons: Sequence[Lesson],
    waiting: Sequence[Proposal],
    guards: Sequence[Standing],
) -> Lead:
    line, trigger = subject_of(instructions, finding)
    lesson = line and lesson_at(instructions, lessons, line)
    proposal = next(
        (
            one
            for one in reversed(waiting)
            if one.finding == finding.id
            or (lesson and one.retires == lesson.id)
            or (line and one.lesson and lesson_at(instructions, [one.lesson], line))
        ),
        None,
    )
    trigger = (lesson and lesson.trigger) or (proposal and proposal.lesson and proposal.lesson.trigger) or trigger
    own = guards_of(guards, lesson.id if lesson else proposal.id if proposal else "", trigger)
    for idle in (one for one in own if one.state != "active"):
        name = idle.guard.name
        if idle.state == "disabled":
            return Lead("Its guard is switched off.", f"retro guard enable {name}", "switches it on")
        return Lead("A guard for it waits for you.", f"retro guard approve {name}", "starts it")
    if proposal:
        return Lead("A proposal for it waits for you.", f"retro apply {proposal.id}", "approves it")
    if own:
        situation = f"It already has the guard {own[0].guard.name}."
        if lesson:
            return Lead(situation, f"retro lessons show {lesson.id}", "says whether that helps")
        return Lead(situation, f"retro guard log {own[0].guard.name}", "lists when it fired")
    moment, means = _moment(trigger), finding.subject.get("enforce")
    if moment == "never":
        situation = "It is already tracked, and" if lesson and lesson.trigger else f"{_FUTILE}, and"
        unseen = f"Enforce it with {means}." if means else f"{situation} retro has no guard for it."
        return Lead(unseen, rewording(finding.id), "drafts a more specific line" + " instead" * bool(means))
    remedy = "a guard" if moment == "before" else "a hint at the failure"
    if lesson and lesson.trigger:
        return Lead("It is already tracked.", f"retro lessons next {lesson.id}", f"sees whether {remedy} is due")
    situation = f"Enforce it with {means}." if means else f"{_FUTILE}."
    return Lead(situation, f"retro lessons track {finding.id}", f"measures it, and drafts {remedy} if one is due")


def _moment(trigger: dict[str, Any] | None) -> str:
    """When a hook could recognise the mistake. A teammate's faulty trigger is for `retro lessons` to report."""
    try:
        moment = parse_trigger(trigger).moment
        # No hook sees a refusal, but one sees the call that drew it.
        return "before" if moment == "never" and call_of(trigger or {}) else moment
    except RetroError:
        return "never"
