"""A rung of the ladder as something that waits for approval."""

from __future__ import annotations

from collections import Counter
from typing import Any

import msgspec

from agent_retro.base.text import one_line
from agent_retro.history.history import History
from agent_retro.instructions.changes import Change, add_lines, rewrite
from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import Instructions, Line
from agent_retro.lessons.editing import edited
from agent_retro.lessons.effect import Effect
from agent_retro.lessons.exposure import lines_of
from agent_retro.lessons.guards.acceptance import list_guards, propose_guard
from agent_retro.lessons.guards.files import MAX_REASON, Guard, guard_name, make_guard
from agent_retro.lessons.guards.replay import replay
from agent_retro.lessons.ladder import Rung
from agent_retro.lessons.model import Lesson, Proposal
from agent_retro.lessons.proposing import propose_changes
from agent_retro.lessons.request import Edit, Request
from agent_retro.lessons.routing import route
from agent_retro.lessons.tracking import unrecording
from agent_retro.signals.failures import Failure
from agent_retro.triggers.derivation import listed


def propose_rung(history: History, instructions: Instructions, effect: Effect, rung: Rung) -> Proposal | Guard | None:
    """None for a rung that is only advice. A moved lesson replaces the old one, and is measured afresh."""
    lesson, project = effect.lesson, history.project
    if rung.kind in ("advice", "tighten"):
        return None
    if rung.trigger:
        return _guard(history, lesson, rung.trigger, with_fix=rung.kind == "hint")
    lines = lines_of(instructions, lesson)
    agents = effect.untold_agents if rung.number == 1 else effect.agents
    successor = None
    if rung.kind == "retire":
        changes = _removal(instructions, lines)
    elif rung.kind == "import":
        changes = [add_lines(project, "CLAUDE.md", ["@AGENTS.md"])]
        successor = msgspec.structs.replace(lesson, since=0.0)
    else:
        changes, successor = _moved(instructions, lesson, lines, rung, agents)
    return propose_changes(
        history,
        [*changes, *unrecording(instructions, lesson)],
        kind=rung.kind,
        reason=f"{one_line(lesson.text, 120)} {effect.reason if rung.number else ''} {rung.text}",
        finding=lesson.finding,
        sessions=[breach.session for breach in effect.breaches],
        agents=agents if successor else (),
        lesson=successor,
        retires=lesson.id,
        notes=rung.notes,
    )


def _moved(
    instructions: Instructions, lesson: Lesson, lines: list[Line], rung: Rung, agents: list[str]
) -> tuple[list[Change], Lesson]:
    request = Request(lesson=lesson.text, trigger=lesson.trigger, paths=rung.paths, skill=rung.skill)
    owner = lines[0].file.owner
    if rung.kind == "promote":
        # A personal lesson is not handed to the team to make it load.
        request.target = "instructions" if owner == "team" else "user" if owner == "user" else "memory"
        request.why = "It did not load where it stood."
        if request.target == "memory" and (agents != ["claude"] or not instructions.memory_enabled):
            request.target = "user"
            request.lesson = f"In {instructions.project.name}: {lesson.text}"
    hidden = next((line for line in lines if any(agent in line.file.cuts for agent in agents)), None)
    if rung.kind == "promote" and hidden:
        return [_raised(instructions, hidden)], msgspec.structs.replace(lesson, since=0.0)
    routed = route(instructions, request, agents)
    successor = msgspec.structs.replace(routed.lesson, finding=lesson.finding, sessions=lesson.sessions)
    if rung.kind == "rule":
        return [*_removal(instructions, lines), *routed.changes], successor
    successor.copies += [line.file.name for line in lines]
    return routed.changes, successor


def _raised(instructions: Instructions, line: Line) -> Change:
    """Above the file's first line of content, which is the one place that no limit reaches."""
    texts = list(line.file.document.lines)
    first = next(one.number for one in line.file.lines if not one.heading and not one.comment) - 1
    if len(line.file.lines) > 1 and line.file.lines[1].heading and line.file.lines[0].heading:
        first = line.file.lines[1].number - 1
    texts.insert(first, texts.pop(line.number - 1).strip())
    if without_bullet(texts[first + 1]) == texts[first + 1].strip():
        texts.insert(first + 1, "")
    return rewrite(instructions.project, line.file.path, "\n".join(texts) + "\n")


def _removal(instructions: Instructions, lines: list[Line]) -> list[Change]:
    """A heading stands for its whole section, which is the user's to cut."""
    edits = [Edit(line.file.name, line.text, line=line.number, delete=True) for line in lines if not line.heading]
    return edited(instructions, edits)


def _guard(history: History, lesson: Lesson, written: dict[str, Any], *, with_fix: bool) -> Guard:
    fix = _what_worked(history, written) if with_fix else ""
    reason = f"{one_line(lesson.text, MAX_REASON - 200)} Last time, this worked: `{fix}`" if fix else lesson.text
    needed = [f"`{listed(need['command'])[0]}`" for need in listed(written.get("needs")) if "command" in need]
    if any(command not in reason for command in needed):  # a heading does not tell the agent what to do
        reason = f"{one_line(reason, MAX_REASON // 2).rstrip('.:')}: first run {', '.join(needed)}."
    trigger = {key: value for key, value in written.items() if key != "chance"}
    name = guard_name(written, [one.guard.name for one in list_guards(history.project)])
    fields = {"reason": one_line(reason, MAX_REASON), "lesson": lesson.id, "trigger": trigger}
    guard = make_guard(name, fields, f"Lesson {lesson.id}")
    propose_guard(history.project, guard)
    return guard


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
