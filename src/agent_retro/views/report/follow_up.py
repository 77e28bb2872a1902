"""Did the last changes work: lessons before and after, and what the guards did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from agent_retro.base.text import one_line
from agent_retro.guards.firings import Firing
from agent_retro.history.history import History
from agent_retro.retrospective.follow_up import Followed, GuardRecord
from agent_retro.retrospective.weeks import Weeks
from agent_retro.triggers.derivation import describe_trigger, listed
from agent_retro.views.output import date
from agent_retro.views.report.masking import Discretion
from agent_retro.views.steps import citation

_LATEST = 5
_CHARACTERS = 400
_WORDED_KEYS = ("says", "like", "added", "output")


def lesson_card(history: History, discretion: Discretion, weeks: Weeks, followed: Followed) -> dict[str, Any]:
    """Its `chances` and `mistakes` are by week, and `mistake` is what the agent does when it breaks the lesson."""
    effect, lesson, rung = followed.effect, followed.effect.lesson, followed.rung
    measured = effect.rates.before.sessions or effect.rates.after.sessions
    latest = sorted(effect.breaches, key=lambda breach: -breach.cited.time)[:_LATEST]
    return {
        "id": discretion.plain(lesson.id),
        "text": one_line(discretion.typed(lesson.text), _CHARACTERS),
        "file": discretion.plain(lesson.file),
        "since": date(lesson.since),
        "since_position": weeks.position(lesson.since),
        "verdict": effect.verdict,
        "reason": discretion.plain(effect.reason),
        "mistake": _mistake(discretion, lesson.trigger) if lesson.trigger and measured else "",
        "before": effect.rates.before,
        "after": effect.rates.after,
        "chances": weeks.tally((week.time, week.chances) for week in effect.weeks),
        "mistakes": weeks.tally((week.time, week.mistakes) for week in effect.weeks),
        "tokens_per_session": round(effect.tokens_per_session),
        "broken_at": (
            [discretion.plain(citation(history.session(breach.cited.session), breach.cited.step)) for breach in latest]
        ),
        "next": discretion.plain(" ".join([rung.text, *rung.notes])) if rung else "",
        "command": discretion.plain((rung and rung.command) or f"retro lessons show {lesson.id}"),
    }


def guard_card(discretion: Discretion, weeks: Weeks, record: GuardRecord, firings: Sequence[Firing]) -> dict[str, Any]:
    standing, guard = record.standing, record.standing.guard
    own = [firing for firing in firings if firing.guard == guard.name]
    allowed = record.firings.get("allowed", 0)
    return {
        "name": guard.name,
        "state": standing.mode if standing.mode and standing.state == "active" else standing.state,
        "team": guard.team,
        "reason": discretion.typed(guard.reason),
        "mistake": _mistake(discretion, guard.trigger),
        "fired": len(own) - allowed,
        "allowed": allowed,
        "weeks": weeks.tally((firing.time, 1) for firing in own if firing.action != "allowed"),
        "latest": (
            [
                {
                    "day": date(last.time),
                    "action": one_line(last.action, 10),
                    "command": one_line(discretion.typed(last.command), _CHARACTERS),
                }
                for last in reversed(own[-_LATEST:])
            ]
        ),
        "next": discretion.plain(record.step.text) if record.step.kind != "none" else "",
        "command": record.step.command,
    }


def _mistake(discretion: Discretion, trigger: dict[str, Any]) -> str:
    wording = discretion.typed if _is_worded(trigger) else discretion.derived
    return one_line(wording(describe_trigger(trigger)), _CHARACTERS)


def _is_worded(trigger: dict[str, Any]) -> bool:
    """Whether it holds free text at any depth, rather than only the names of commands, paths and errors."""
    nested = (part for value in trigger.values() for part in listed(value) if isinstance(part, dict))
    return any(key in trigger for key in _WORDED_KEYS) or any(map(_is_worded, nested))
