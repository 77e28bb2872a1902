"""Did the last changes work: lessons before and after, and what the guards did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec

from agent_retro.base.text import one_line
from agent_retro.history.history import History
from agent_retro.lessons.follow_up import Followed, GuardRecord
from agent_retro.lessons.guards.firings import Firing
from agent_retro.lessons.rates import Rate
from agent_retro.triggers.derivation import describe_trigger, listed
from agent_retro.views.output import date
from agent_retro.views.report.discretion import Discretion
from agent_retro.views.report.weeks import Weeks
from agent_retro.views.steps import citation

_LATEST = 5
_CHARACTERS = 400
_WORDED_KEYS = ("says", "like", "added", "output")


class LessonCard(msgspec.Struct, kw_only=True):
    id: str
    text: str
    file: str
    since: str
    since_position: float | None
    verdict: str
    reason: str
    mistake: str
    """What the agent does when it breaks the lesson."""
    before: Rate
    after: Rate
    chances: list[int]
    mistakes: list[int]
    """By week, as are the chances."""
    tokens_per_session: int
    broken_at: list[str]
    next: str
    command: str


class FiringRow(msgspec.Struct):
    day: str
    action: str
    command: str


class GuardCard(msgspec.Struct, kw_only=True):
    name: str
    state: str
    """Its mode, if it is active."""
    team: bool
    reason: str
    mistake: str
    fired: int
    allowed: int
    weeks: list[int]
    latest: list[FiringRow]
    next: str
    command: str


def lesson_card(history: History, discretion: Discretion, weeks: Weeks, followed: Followed) -> LessonCard:
    effect, lesson, rung = followed.effect, followed.effect.lesson, followed.rung
    measured = effect.rates.before.sessions or effect.rates.after.sessions
    latest = sorted(effect.breaches, key=lambda breach: -breach.time)[:_LATEST]
    return LessonCard(
        id=discretion.plain(lesson.id),
        text=one_line(discretion.typed(lesson.text), _CHARACTERS),
        file=discretion.plain(lesson.file),
        since=date(lesson.since),
        since_position=weeks.position(lesson.since),
        verdict=effect.verdict,
        reason=discretion.plain(effect.reason),
        mistake=_mistake(discretion, lesson.trigger) if lesson.trigger and measured else "",
        before=effect.rates.before,
        after=effect.rates.after,
        chances=weeks.tally((week.time, week.chances) for week in effect.weeks),
        mistakes=weeks.tally((week.time, week.mistakes) for week in effect.weeks),
        tokens_per_session=round(effect.tokens_per_session),
        broken_at=[discretion.plain(citation(history.session(one.session), one.step)) for one in latest],
        next=discretion.plain(" ".join([rung.text, *rung.notes])) if rung else "",
        command=discretion.plain((rung and rung.command) or f"retro lessons show {lesson.id}"),
    )


def guard_card(discretion: Discretion, weeks: Weeks, record: GuardRecord, firings: Sequence[Firing]) -> GuardCard:
    standing, guard = record.standing, record.standing.guard
    own = [firing for firing in firings if firing.guard == guard.name]
    allowed = record.firings.get("allowed", 0)
    advice, verb = _advice(record)
    return GuardCard(
        name=guard.name,
        state=standing.mode if standing.mode and standing.state == "active" else standing.state,
        team=guard.team,
        reason=discretion.typed(guard.reason),
        mistake=_mistake(discretion, guard.trigger),
        fired=len(own) - allowed,
        allowed=allowed,
        weeks=weeks.tally((firing.time, 1) for firing in own if firing.action != "allowed"),
        latest=[
            FiringRow(date(one.time), one_line(one.action, 10), one_line(discretion.typed(one.command), _CHARACTERS))
            for one in reversed(own[-_LATEST:])
        ],
        next=discretion.plain(advice),
        command=f"retro guard {verb} {guard.name}",
    )


def _advice(record: GuardRecord) -> tuple[str, str]:
    """What to do about a guard, and the subcommand for it."""
    if record.standing.state in ("waiting", "changed"):
        return "It does nothing until it is approved as it stands.", "approve"
    if record.standing.state == "disabled":
        return "It is switched off.", "enable"
    if record.overridden:
        return "People keep overriding it. Narrow it, or switch it off.", "disable"
    if record.retire:
        return f"It could go, as {record.retire}.", "remove"
    return "", "replay"


def _mistake(discretion: Discretion, trigger: dict[str, Any]) -> str:
    wording = discretion.typed if _is_worded(trigger) else discretion.derived
    return one_line(wording(describe_trigger(trigger)), _CHARACTERS)


def _is_worded(trigger: dict[str, Any]) -> bool:
    """Whether it holds free text at any depth, rather than only the names of commands, paths and errors."""
    nested = (one for value in trigger.values() for one in listed(value) if isinstance(one, dict))
    return any(key in trigger for key in _WORDED_KEYS) or any(map(_is_worded, nested))
