"""Every lesson with its effect and its next rung, and every guard with its record: what the views are given."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.lessons.applied import list_lessons
from agent_retro.lessons.effect import Effect, measure
from agent_retro.lessons.guards.acceptance import Standing, list_guards
from agent_retro.lessons.guards.firings import is_overridden, list_firings
from agent_retro.lessons.ladder import Rung, next_rung
from agent_retro.lessons.model import Lesson, Proposal
from agent_retro.lessons.retirement import gone_subject
from agent_retro.lessons.store import list_proposals

_ORDER = ("ignored", "never loaded", "working", "too early", "no chance", "not measurable")


class Followed(msgspec.Struct):
    effect: Effect
    rung: Rung | None = None


class GuardRecord(msgspec.Struct):
    standing: Standing
    firings: dict[str, int]
    """By action."""
    last_fired: float
    overridden: bool
    retire: str = ""
    """Why it could go."""


def follow_lessons(history: History, lessons: Sequence[Lesson] | None = None) -> list[Followed]:
    """By default all that are in force. Those that need something done come first."""
    effects = measure(history, list_lessons(history.project, problems=[]) if lessons is None else lessons)
    if not effects:
        return []
    instructions, guards = load_instructions(history.project), list_guards(history.project)
    effects.sort(key=lambda effect: _ORDER.index(effect.verdict))
    return [Followed(effect, next_rung(history, instructions, effect, guards)) for effect in effects]


def find_lesson(lessons: Sequence[Lesson], name: str) -> Lesson:
    """By its id, or the start of it."""
    named = [one for one in lessons if one.id == name] or [
        one for one in lessons if name and one.id.startswith((name, f"p-{name}"))
    ]
    if len(named) > 1:
        raise RetroError(f"{name} could be any of {', '.join(one.id for one in named)}.")
    if not named:
        raise RetroError(f"There is no lesson {name!r} in force. `retro lessons` lists them.")
    return named[0]


def waiting_lessons(project: Project) -> list[Proposal]:
    """The proposals whose approval would have a line tracked."""
    return [one for one in list_proposals(project) if one.waiting and one.kind == "track"]


def follow_guards(project: Project, problems: list[str], history: History | None = None) -> list[GuardRecord]:
    """With `history`, also whether a guard's subject has gone."""
    standings = list_guards(project, problems)
    firings = list_firings(project) if standings else []
    retire = _obsolete(history, [one for one in standings if one.state == "active"]) if history and standings else {}
    records = []
    for standing in standings:
        own = [firing for firing in firings if firing.guard == standing.guard.name]
        counts = dict(Counter(firing.action for firing in own))
        last = own[-1].time if own else 0.0
        records.append(GuardRecord(standing, counts, last, is_overridden(own), retire.get(standing.guard.name, "")))
    return records


def _obsolete(history: History, standings: list[Standing]) -> dict[str, str]:
    retired = {one.retires for one in list_proposals(history.project) if one.state == "applied" and not one.lesson}
    stand_ins = [Lesson(text=one.guard.reason, trigger=one.guard.trigger, since=one.since) for one in standings]
    reasons = {}
    for standing, effect in zip(standings, measure(history, stand_ins), strict=True):
        guard = standing.guard
        if guard.lesson and guard.lesson in retired:
            reasons[guard.name] = "its lesson was retired"
        else:
            reasons[guard.name] = gone_subject(history, guard.trigger, standing.since, effect.last_chance)
    return reasons
