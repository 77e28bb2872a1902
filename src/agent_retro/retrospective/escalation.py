"""A rung of the ladder as something that waits for approval."""

from __future__ import annotations

from collections import Counter
from typing import Any

import msgspec

from agent_retro.base.text import one_line
from agent_retro.effect.exposure import lines_of
from agent_retro.effect.measuring import Effect
from agent_retro.guards.acceptance import propose_guard
from agent_retro.guards.drafting import draft_guard, fields_of
from agent_retro.guards.files import MAX_REASON, Guard
from agent_retro.guards.replay import replay
from agent_retro.history.history import History
from agent_retro.instructions.changes import Change
from agent_retro.instructions.model import Instructions, Line
from agent_retro.instructions.rules import rule_at
from agent_retro.instructions.unloaded import unloaded
from agent_retro.proposals.editing import edited
from agent_retro.proposals.model import Lesson, Proposal
from agent_retro.proposals.proposing import propose_changes
from agent_retro.proposals.request import Edit, Request
from agent_retro.proposals.routing import route
from agent_retro.retrospective.next_step import NextStep
from agent_retro.retrospective.tracking import unrecording
from agent_retro.signals.failures import Failure
from agent_retro.triggers.derivation import listed


def propose_rung(
    history: History, instructions: Instructions, effect: Effect, step: NextStep, *, save: bool = True
) -> Proposal | Guard | None:
    """None for a rung that is only advice. A moved lesson replaces the old one, and is measured afresh."""
    lesson, project = effect.lesson, history.project
    if step.kind in ("advice", "tighten"):
        return None
    if step.trigger:
        guard = _guard(history, lesson, step.trigger, with_fix=step.kind == "hint")
        if save:
            propose_guard(project, guard)
        return guard
    lines = lines_of(instructions, lesson)
    agents = effect.untold_agents if step.rung == 1 else effect.agents
    successor = None
    if step.kind == "retire":
        changes = _removal(instructions, lines)
    elif step.kind == "import":
        changes = next(part.changes for part in unloaded(instructions, agents) if part.file is lines[0].file)
        successor = msgspec.structs.replace(lesson, since=0.0)
    else:
        changes, successor = _moved(instructions, lesson, lines, step, agents)
    draft = Proposal(
        changes=[*changes, *unrecording(project, lesson)],
        kind=step.kind,
        reason=f"{one_line(lesson.text, 120)} {effect.reason if step.rung else ''} {step.text}",
        finding=lesson.finding,
        sessions=[breach.cited.session for breach in effect.breaches],
        agents=agents if successor else [],
        lesson=successor,
        retires=lesson.id,
        notes=step.notes,
    )
    return propose_changes(history, draft, save=save)


def _moved(
    instructions: Instructions, lesson: Lesson, lines: list[Line], step: NextStep, agents: list[str]
) -> tuple[list[Change], Lesson]:
    request = Request(lesson=lesson.text, trigger=lesson.trigger, paths=step.paths, skill=step.skill)
    owner = lines[0].file.owner
    if step.kind == "promote":
        # A personal lesson is not handed to the team to make it load.
        request.target = "instructions" if owner == "team" else "user" if owner == "user" else "memory"
        request.why = "It did not load where it stood."
        if request.target == "memory" and (
            agents != ["claude"] or not instructions.memory_enabled or lines[0].file.kind == "index"
        ):
            request.target = "user"
            request.lesson = f"In {instructions.project.name}: {lesson.text}"
    routed = route(instructions, request, agents)
    successor = msgspec.structs.replace(routed.lesson, finding=lesson.finding, sessions=lesson.sessions)
    if step.kind in ("rule", "shelve"):
        return [*_removal(instructions, lines), *routed.changes], successor
    successor.copies += [line.file.name for line in lines]
    return routed.changes, successor


def _removal(instructions: Instructions, lines: list[Line]) -> list[Change]:
    """A heading stands for its whole section, which is the user's to cut."""
    rules = [(line, None if line.code else rule_at(line.file, line.number)) for line in lines if not line.heading]
    whole = [part for line, rule in rules for part in (rule.lines if rule else [line])]
    edits = [Edit(line.file.name, line.text, line=line.number, delete=True) for line in whole]
    return edited(instructions, edits)


def _guard(history: History, lesson: Lesson, written: dict[str, Any], *, with_fix: bool) -> Guard:
    fix = _what_worked(history, written) if with_fix else ""
    reason = f"{one_line(lesson.text, MAX_REASON - 200)} Last time, this worked: `{fix}`" if fix else lesson.text
    needed = [f"`{listed(need['command'])[0]}`" for need in listed(written.get("needs")) if "command" in need]
    if any(command not in reason for command in needed):  # a heading does not tell the agent what to do
        reason = f"{one_line(reason, MAX_REASON // 2).rstrip('.:')}: first run {', '.join(needed)}."
    return draft_guard(history.project, fields_of(written, reason, lesson.id), source="Its guard")


def _what_worked(history: History, written: dict[str, Any]) -> str:
    """The recovery that most sessions found, the latest among equals."""
    matched = {(match.session, match.step) for match in replay(history, written).matches}
    fixes = [
        (session.id, failure.recovery.command)
        for session, failure in history.signals(Failure)
        if (session.id, failure.step) in matched and failure.recovery and failure.recovery.command
    ]
    counted = Counter(fix for _, fix in dict.fromkeys(reversed(fixes)))
    return one_line(counted.most_common(1)[0][0], 160) if counted else ""
