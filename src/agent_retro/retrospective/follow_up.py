"""Every lesson with its effect and its next rung, and every guard with its record: what the views are given."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.effect.measuring import Effect, measure
from agent_retro.effect.retirement import gone_subject
from agent_retro.guards.acceptance import Standing, list_guards
from agent_retro.guards.firings import is_overridden, list_firings
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals.applied import list_lessons
from agent_retro.proposals.model import Lesson, Proposal
from agent_retro.proposals.store import list_proposals
from agent_retro.retrospective.ladder import next_rung
from agent_retro.retrospective.next_step import NextStep, guard_step

_ORDER = ("ignored", "never loaded", "working", "too early", "no chance", "not measurable")


class Followed(msgspec.Struct):
    effect: Effect
    rung: NextStep | None = None


class GuardRecord(msgspec.Struct):
    standing: Standing
    firings: dict[str, int]
    """By action."""
    last_fired: float
    overridden: bool
    retire: str = ""
    """Why it could go."""

    @property
    def step(self) -> NextStep:
        return guard_step(self.standing, overridden=self.overridden, obsolete=self.retire)


def follow_lessons(history: History, lessons: Sequence[Lesson] | None = None) -> list[Followed]:
    """By default all that are in force. Those that need something done come first."""
    effects = measure(history, list_lessons(history.project, problems=[]) if lessons is None else lessons)
    if not effects:
        return []
    instructions = load_instructions(history.project)
    effects.sort(key=lambda effect: _ORDER.index(effect.verdict))
    return [Followed(effect, next_rung(history, instructions, effect)) for effect in effects]


def find_lesson(lessons: Sequence[Lesson], name: str) -> Lesson:
    """By its id or the start of it, or by the id of its finding."""
    named = [lesson for lesson in lessons if name and name in (lesson.id, lesson.finding)] or [
        lesson for lesson in lessons if name and lesson.id.startswith((name, f"p-{name}"))
    ]
    if len(named) > 1:
        raise RetroError(f"{name} could be any of {', '.join(lesson.id for lesson in named)}.")
    if not named:
        raise RetroError(f"There is no lesson {name!r} in force. `retro lessons` lists them.")
    return named[0]


def waiting_lessons(project: Project) -> list[Proposal]:
    """The proposals whose approval would have a line tracked."""
    return [proposal for proposal in list_proposals(project) if proposal.waiting and proposal.kind == "track"]


def follow_guards(project: Project, problems: list[str], history: History | None = None) -> list[GuardRecord]:
    """With `history`, also whether a guard's subject has gone."""
    standings = list_guards(project, problems)
    firings = list_firings(project) if standings else []
    active = [standing for standing in standings if standing.state == "active"]
    retire = _obsolete(history, active) if history and active else {}
    records = []
    for standing in standings:
        own = [firing for firing in firings if firing.guard == standing.guard.name]
        counts = dict(Counter(firing.action for firing in own))
        last = own[-1].time if own else 0.0
        records.append(GuardRecord(standing, counts, last, is_overridden(own), retire.get(standing.guard.name, "")))
    return records


def _obsolete(history: History, standings: list[Standing]) -> dict[str, str]:
    applied = (proposal for proposal in list_proposals(history.project) if proposal.state == "applied")
    retired = {proposal.retires for proposal in applied if not proposal.lesson}
    stand_ins = [Lesson(text=known.guard.reason, trigger=known.guard.trigger, since=known.since) for known in standings]
    reasons = {}
    for standing, effect in zip(standings, measure(history, stand_ins), strict=True):
        guard = standing.guard
        if guard.lesson and guard.lesson in retired:
            reasons[guard.name] = "its lesson was retired"
        else:
            reasons[guard.name] = gone_subject(history, guard.trigger, standing.since, effect.last_chance)
    return reasons
