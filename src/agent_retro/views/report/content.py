"""All that the report says, as plain records. The HTML page and `--json` are both made from these alone."""

from __future__ import annotations

import copy
import os
from pathlib import Path
from typing import Any

import msgspec

from agent_retro.base.text import one_line
from agent_retro.findings.ranking import for_a_page
from agent_retro.guards.firings import list_firings
from agent_retro.history.history import History
from agent_retro.instructions.health import check_memories
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals.applied import list_lessons
from agent_retro.retrospective.effort import gather_effort
from agent_retro.retrospective.follow_up import follow_guards, follow_lessons
from agent_retro.retrospective.page import gather_page, work_sessions
from agent_retro.retrospective.rules import follow_rules
from agent_retro.retrospective.weeks import weeks_of
from agent_retro.skills.health import skill_health
from agent_retro.views.finding import lacks_instructions
from agent_retro.views.output import date
from agent_retro.views.page import coverage_text, unread_text, verdict_text
from agent_retro.views.report.effort import budget_row, skill_row, start_row
from agent_retro.views.report.findings import event_card, finding_card
from agent_retro.views.report.follow_up import guard_card, lesson_card
from agent_retro.views.report.masking import Discretion
from agent_retro.views.report.rules import rule_files

FORMAT_VERSION = 1
MAX_SKILLS = 60
_MAX_SKIPPED = 20


def gather_report(history: History, *, limit: int, quotes: bool) -> dict[str, Any]:
    """Of the whole scope, whatever earlier retrospectives have covered.

    `weeks` has the Monday of each week that the lists by week stand for. The `firm_findings` come first, and the others
    may be chance.
    """
    history = copy.copy(history)
    history.scope = msgspec.structs.replace(history.scope, show_all=True)
    page, project, sessions = gather_page(history, limit), history.project, work_sessions(history)
    discretion, weeks = Discretion(history, quotes=quotes), weeks_of(sessions)
    instructions, problems = load_instructions(project), list(page.selection.problems)
    lessons, guards = list_lessons(project, problems), follow_guards(project, problems, history)
    firings, skills = list_firings(project) if guards else [], skill_health(history, instructions)
    audit = follow_rules(history)
    moments = [moment for session in sessions for moment in (session.started, session.ended) if moment]
    skipped = [f"{os.path.basename(path)}: {reason}" for path, reason in history.coverage.skipped.items()]
    name = "~" if project.root == Path.home() else discretion.plain(project.name)
    return {
        "version": FORMAT_VERSION,
        "project": "All projects" if history.scope.all_projects else name,
        "sessions": len(sessions),
        "first": date(min(moments, default=0)),
        "last": date(max(moments, default=0)),
        "quotes": quotes,
        "weeks": weeks.labels(),
        "findings": [finding_card(history, discretion, weeks, finding) for finding in page.findings],
        "firm_findings": len(for_a_page(page.selection.shown)),
        "more_findings": len(page.selection.shown) - len(page.findings),
        "dismissed": len(page.selection.dismissed),
        "too_little_history": page.too_little,
        "instructions_checked": not lacks_instructions(history),
        "verdict": verdict_text(page),
        "unread": unread_text(page),
        "events": [event_card(history, discretion, event) for event in page.events],
        "rule_files": rule_files(discretion, instructions, audit),
        "lessons": [lesson_card(history, discretion, weeks, lesson) for lesson in follow_lessons(history, lessons)],
        "guards": [guard_card(discretion, weeks, record, firings) for record in guards],
        "effort": gather_effort(history, weeks, sessions),
        "skills": [skill_row(discretion, skill) for skill in skills.skills[:MAX_SKILLS]],
        "more_skills": len(skills.skills[MAX_SKILLS:]),
        "unused_skills": [one_line(discretion.plain(skill.name), 80) for skill in skills.never_ran if skill.file],
        "memory": [budget_row(discretion, health) for health in check_memories(instructions) if health.memory.index],
        "starts": [start_row(discretion, load) for load in audit.loads if load.files and load.sessions],
        "coverage": discretion.plain(coverage_text(page)),
        "gaps": history.coverage.incomplete or any(trust.level == "blind" for trust in page.trust),
        "skipped": [one_line(discretion.plain(line), 200) for line in skipped[:_MAX_SKIPPED]],
        "problems": [discretion.derived(problem) for problem in problems],
    }
