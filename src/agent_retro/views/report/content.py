"""All that the report says, as plain records. The HTML page and `--json` are both made from these alone."""

from __future__ import annotations

import collections
import copy
import dataclasses
import os
from pathlib import Path

import msgspec

from agent_retro.base.text import one_line
from agent_retro.history.history import History
from agent_retro.instructions.health import check_memories
from agent_retro.instructions.loading import load_instructions
from agent_retro.lessons.applied import list_lessons
from agent_retro.lessons.follow_up import follow_guards, follow_lessons
from agent_retro.lessons.guards.firings import list_firings
from agent_retro.lessons.page import gather_page, work_sessions
from agent_retro.study.health import skill_health
from agent_retro.views.finding import lacks_instructions
from agent_retro.views.output import date
from agent_retro.views.page import coverage_text, verdict_text
from agent_retro.views.report.discretion import Discretion
from agent_retro.views.report.effort import (
    BudgetRow,
    Effort,
    SkillRow,
    StartRow,
    budget_row,
    gather_effort,
    skill_row,
    start_rows,
)
from agent_retro.views.report.findings import EventCard, FindingCard, event_card, finding_card
from agent_retro.views.report.follow_up import GuardCard, LessonCard, guard_card, lesson_card
from agent_retro.views.report.weeks import weeks_of

FORMAT_VERSION = 1
MAX_SKILLS = 60
_MAX_SKIPPED = 20


class Report(msgspec.Struct, kw_only=True):
    version: int = FORMAT_VERSION
    project: str
    sessions: int
    first: str
    last: str
    quotes: bool
    weeks: list[str]
    """The Monday of each week that the lists by week stand for."""
    findings: list[FindingCard]
    more_findings: int
    dismissed: int
    too_little_history: bool
    instructions_checked: bool
    verdict: str
    """Why there are few findings or none."""
    events: list[EventCard]
    lessons: list[LessonCard]
    guards: list[GuardCard]
    effort: Effort
    skills: list[SkillRow]
    more_skills: int
    unused_skills: list[str]
    memory: list[BudgetRow]
    starts: list[StartRow]
    coverage: str
    gaps: bool
    """Some of the history could not be read, or is in a language in which pushback goes unseen."""
    skipped: list[str]
    problems: list[str]

    def statuses(self) -> collections.Counter[str]:
        return collections.Counter(finding.status for finding in self.findings)

    def verdicts(self) -> collections.Counter[str]:
        return collections.Counter(lesson.verdict for lesson in self.lessons)


def gather_report(history: History, *, limit: int, quotes: bool) -> Report:
    """Of the whole scope, whatever earlier retrospectives have covered."""
    history = copy.copy(history)
    history.scope = dataclasses.replace(history.scope, show_all=True)
    page, project, sessions = gather_page(history, limit), history.project, work_sessions(history)
    discretion, weeks = Discretion(history, quotes=quotes), weeks_of(sessions)
    instructions, problems = load_instructions(project), list(page.notes)
    lessons, guards = list_lessons(project, problems), follow_guards(project, problems, history)
    firings, health = list_firings(project) if guards else [], skill_health(history, instructions)
    moments = [moment for session in sessions for moment in (session.started, session.ended) if moment]
    skipped = [f"{os.path.basename(path)}: {reason}" for path, reason in history.coverage.skipped.items()]
    name = "~" if project.root == Path.home() else discretion.plain(project.name)
    return Report(
        project="All projects" if history.scope.all_projects else name,
        sessions=len(sessions),
        first=date(min(moments, default=0)),
        last=date(max(moments, default=0)),
        quotes=quotes,
        weeks=weeks.labels(),
        findings=[finding_card(history, discretion, weeks, one, page.leads.get(one.id)) for one in page.findings],
        more_findings=len(page.selection.shown) - len(page.findings),
        dismissed=len(page.selection.dismissed),
        too_little_history=page.too_little,
        instructions_checked=not lacks_instructions(history),
        verdict=verdict_text(page),
        events=[event_card(history, discretion, event) for event in page.events],
        lessons=[lesson_card(history, discretion, weeks, one) for one in follow_lessons(history, lessons)],
        guards=[guard_card(discretion, weeks, record, firings) for record in guards],
        effort=gather_effort(history, discretion, weeks, sessions),
        skills=[skill_row(discretion, skill) for skill in health.skills[:MAX_SKILLS]],
        more_skills=len(health.skills[MAX_SKILLS:]),
        unused_skills=[one_line(discretion.plain(skill.name), 80) for skill in health.never_ran if skill.file],
        memory=[budget_row(discretion, one) for one in check_memories(instructions) if one.memory.index],
        starts=start_rows(discretion, instructions, sessions),
        coverage=discretion.plain(coverage_text(page)),
        gaps=bool(skipped or history.coverage.drifted or any(trust.level == "blind" for trust in page.trust)),
        skipped=[one_line(discretion.plain(line), 200) for line in skipped[:_MAX_SKIPPED]],
        problems=[discretion.derived(problem) for problem in problems],
    )
