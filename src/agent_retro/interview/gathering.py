"""Gathering a batch: the current session, and the project's worthy ones that no interview has covered."""

from __future__ import annotations

import os
import time

from agent_retro.agents.model import Session
from agent_retro.base.activity import processed_until
from agent_retro.base.events import is_session_id, log_file
from agent_retro.base.hook_state import hook_settings
from agent_retro.base.waiting import waiting_sessions
from agent_retro.history.history import History
from agent_retro.interview.ledger import covered_until, read_ledger
from agent_retro.interview.model import Batch
from agent_retro.interview.questions import choose_questions
from agent_retro.interview.tree import read_tree
from agent_retro.interview.work_log import Course, trace

MOST_SESSIONS = 12
RECENT_SECONDS = 7 * 86400
"""Without hooks nothing is queued, so the batch goes back this far from the project's latest session."""


def gather(history: History, current: str) -> Batch:
    """`current` is the session that this is run from, or empty. Nothing is saved."""
    project, scope, now = history.project, history.scope, time.time()
    settings, ledger = hook_settings(str(project.checkout)), read_ledger(project)
    covered = covered_until(ledger)
    indexed = {name: session for session in history.sessions() for name in (*session.aliases, session.id)}

    def course_of(name: str) -> Course:
        logged = _has_log(name) and not scope.sources
        after = max(covered.get(name, 0.0), processed_until(name) if logged else 0.0)
        return trace(history, name, indexed.get(name), after, logged=logged)

    roots = () if scope.sources else dict.fromkeys((str(project.root), *project.roots))
    waiting = {name: entry for root in roots for name, entry in waiting_sessions(root).items() if _has_log(name)}
    names = [name for name in waiting if not name.startswith(scope.excluded_sessions) and name != current]
    names = [name for name in names if scope.covers(_last_logged(name))]
    names.sort(key=_last_logged, reverse=True)

    own = course_of(current) if current else None
    courses = [own] if own and (own.activity.files or own.activity.shell_calls or own.corrections) else []
    room = MOST_SESSIONS - len(courses)
    older = 0
    hooks_at_work = names or any(course.logged for course in courses) or any(entry.logged for entry in ledger)
    if hooks_at_work and not scope.sources:
        earlier, queued = [course for course in map(course_of, names[:room]) if course.events], len(names[room:])
    else:
        latest, older = _recent(history, covered)
        recent = (course_of(session.id) for session in latest if session is not indexed.get(current))
        worthy = [course for course in recent if course.activity.reasons(settings)]
        earlier, queued = worthy[:room], len(worthy[room:])
    courses = sorted([*earlier, *courses], key=lambda course: course.activity.last)
    works = [course.work(settings, current=course is own) for course in courses]
    for work in works:
        if not work.reasons and work.id in waiting:  # only the hook knows of a commit made outside the agent
            work.reasons = waiting[work.id][1]
    return Batch(
        id=f"interview-{time.strftime('%Y%m%d', time.localtime(now))}-{os.urandom(3).hex()}",
        made=now,
        opened_in=current,
        sessions=works,
        queued=queued,
        older=older,
        tree=read_tree(project.checkout, *((own.activity.head, own.activity.first) if own else ("", 0.0))),
        questions=choose_questions(courses, now) if courses else [],
    )


def _has_log(name: str) -> bool:
    return is_session_id(name) and os.path.isfile(log_file(name))


def _last_logged(name: str) -> float:
    return os.path.getmtime(log_file(name))


def _recent(history: History, covered: dict[str, float]) -> tuple[list[Session], int]:
    """The latest first, and how many that no interview has covered are too old."""
    sessions = [session for session in history.sessions() if session.attended and session.tool_calls]
    latest = max((session.ended for session in sessions), default=0.0)
    start = history.scope.since or latest - RECENT_SECONDS
    recent = [session for session in sessions if session.ended > max(start, covered.get(session.id, 0.0))]
    older = sum(covered.get(session.id, 0.0) < session.ended <= start for session in sessions)
    return sorted(recent, key=lambda session: session.ended, reverse=True), older
