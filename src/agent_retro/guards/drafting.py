"""From a finding or a bare trigger to a guard that is not stored yet."""

from __future__ import annotations

import contextlib
from typing import Any

from agent_retro.agents.known import AGENTS
from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.base.text import one_line
from agent_retro.effect.subjects import lesson_at, subject_of
from agent_retro.findings.model import Finding
from agent_retro.guards.acceptance import Standing, guards_of, list_guards
from agent_retro.guards.files import MAX_REASON, Guard, guard_name, make_guard
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.markdown import without_bullet
from agent_retro.proposals.applied import list_lessons
from agent_retro.triggers.derivation import call_of
from agent_retro.triggers.parsing import parse_trigger


def draft_guard(project: Project, fields: dict[str, Any], name: str = "", source: str = "The guard") -> Guard:
    """`fields` are those of a guard's file. Without a name it gets one, which may be that of the user's last draft."""
    taken = [known.guard.name for known in list_guards(project) if known.state != "waiting" or known.guard.team]
    return make_guard(name or guard_name(fields["trigger"], taken), fields, source)


def guard_for(history: History, finding: Finding, reason: str = "") -> Guard | None:
    """None where no hook can recognise it or runs in its agents, or where nothing says what to do instead."""
    agents = {history.session(name).agent for name in finding.sessions} & AGENTS.keys()
    if agents and not any(AGENTS[agent].guarded for agent in agents):
        return None
    fields = finding_fields(history, finding) | fields_of(None, reason)
    try:
        return draft_guard(history.project, fields) if {"reason", "trigger"} <= fields.keys() else None
    except RetroError:
        return None


def standing_for(history: History, finding: Finding) -> Standing | None:
    """The guard that it has already."""
    fields = finding_fields(history, finding)
    return next(iter(guards_of(list_guards(history.project), fields.get("lesson", ""), fields.get("trigger"))), None)


def finding_fields(history: History, finding: Finding) -> dict[str, Any]:
    """Where a line says it already, the guard enforces that line, by its lesson's trigger if it has one."""
    instructions = load_instructions(history.project)
    line, trigger = subject_of(instructions, finding)
    lesson = line and lesson_at(instructions, list_lessons(history.project, problems=[]), line)
    trigger = (lesson and lesson.trigger) or trigger
    with contextlib.suppress(RetroError):  # a teammate's faulty trigger is for `retro lessons` to report
        if trigger and parse_trigger(trigger).moment == "never":
            trigger = call_of(trigger) or trigger  # no hook sees a refusal, but one sees the call that drew it
    written = without_bullet(line.text) if line and finding.status in ("ignored", "covered") else ""
    return fields_of(trigger, finding.lesson or written, lesson.id if lesson else "")


def fields_of(trigger: dict[str, Any] | None, reason: str, lesson: str = "") -> dict[str, Any]:
    mistake = {key: value for key, value in (trigger or {}).items() if key != "chance"}
    fields = {"reason": one_line(reason, MAX_REASON), "lesson": lesson, "trigger": mistake}
    return {key: value for key, value in fields.items() if value}
