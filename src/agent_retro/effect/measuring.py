"""Did a lesson work? Its trigger, counted in the sessions before it and in those that were told it since."""

from __future__ import annotations

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec

from agent_retro.agents.model import Session
from agent_retro.base.errors import RetroError
from agent_retro.base.text import count, estimate_tokens
from agent_retro.effect.exposure import why_hidden
from agent_retro.effect.rates import Comparison, Sample, compare
from agent_retro.effect.sightings import Sighting, Tally, tally, watched_lesson
from agent_retro.effect.verdicts import RECURRENCE, Verdict, verdict_of
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Line
from agent_retro.proposals.model import Lesson
from agent_retro.triggers.parsing import parse_trigger

_NO_SESSIONS = "No session was read, so nothing was counted. If the transcripts lie elsewhere, give --from."


class Effect(msgspec.Struct, kw_only=True):
    lesson: Lesson
    verdict: Verdict
    reason: str
    helped: bool = False
    """The mistake fell by more than chance explains, whether or not it is still made."""
    rates: Comparison
    breaches: list[Sighting] = []
    """The sessions that made the mistake since the lesson."""
    sessions_since: int = 0
    loaded_in: int = 0
    on_record: int = 0
    """Sessions since whose transcript itself says what was loaded. For the others it is inferred from the files."""
    unloaded: dict[str, int] = {}
    """Why sessions since were not told the lesson, and how many."""
    agents: list[str] = []
    """Those at work since, or before if there are none."""
    untold_agents: list[str] = []
    """Those of them that missed the lesson in some session."""
    tokens_per_session: float = 0.0
    last_chance: float = 0.0
    weeks: list[Sample] = []
    """All chances and mistakes, by the Monday of their week."""


def measure(history: History, lessons: Sequence[Lesson]) -> list[Effect]:
    """In the order given. Only sessions that are new or have grown are read again."""
    if not lessons:
        return []
    instructions = load_instructions(history.project)
    key = f"{instructions.fingerprint} {history.scope.all_projects} {lessons!r}"

    def build() -> list[Effect]:
        watched = [watched_lesson(instructions, lesson) for lesson in lessons]
        tallies = tally(history, instructions, watched)
        return list(map(_effect, lessons, (subject.lines for subject in watched), tallies))

    return history.cached("effects", key, list[Effect], build)


def _problem(lesson: Lesson) -> str:
    """Why it cannot be counted, if it cannot."""
    if not lesson.trigger:
        return "It has no trigger. `retro lessons track` gives it one."
    try:
        parse_trigger(lesson.trigger)
    except RetroError as error:
        return str(error)
    return "" if lesson.since else "Nothing tells when it took effect."


def _samples(sightings: Iterable[tuple[Session, Sighting | None]]) -> list[Sample]:
    return [
        Sample(session.started, seen.chances, seen.mistakes) for session, seen in sightings if seen and seen.chances
    ]


def _effect(lesson: Lesson, lines: list[Line], rows: list[tuple[Session, Tally]]) -> Effect:
    since = [(session, row) for session, row in rows if session.started >= lesson.since]
    before = _samples((session, row.untold) for session, row in rows if session.started < lesson.since)
    samples = _samples((session, seen) for session, row in rows for seen in (row.told, row.untold))
    loaded = sum(not row.reason for _, row in since)
    tokens = _tokens(lines[0]) if lines else 0
    effect = Effect(
        lesson=lesson,
        verdict="too early",
        reason="None of the sessions that were read started after it.",
        rates=compare(before, _samples((session, row.told) for session, row in since)),
        breaches=[seen for _, row in since for seen in (row.untold, row.told) if seen and seen.mistakes],
        sessions_since=len(since),
        loaded_in=loaded,
        on_record=sum(row.recorded for _, row in since),
        unloaded=dict(Counter(row.reason for _, row in since if row.reason).most_common()),
        tokens_per_session=round(tokens * loaded / len(since), 1) if since else tokens,
        last_chance=max((sample.time for sample in samples), default=0.0),
        weeks=_weeks(samples),
    )
    effect.agents = sorted({session.agent for session, _ in since or rows})
    late = {session.agent for session, row in since if row.reason or (row.untold and row.untold.mistakes)}
    effect.untold_agents = sorted(late) if since else effect.agents
    if hidden := _never_loaded(effect, lines):
        effect.verdict, effect.reason = "never loaded", f"It did not reach the agent: {hidden}."
    elif problem := _problem(lesson):
        effect.verdict, effect.reason = "not measurable", problem
    elif not rows:
        effect.verdict, effect.reason = "not measurable", _NO_SESSIONS
    elif since:
        effect.verdict, effect.reason = verdict_of(effect.rates)
        effect.helped = effect.rates.fell
    return effect


def _tokens(line: Line) -> int:
    """A heading stands for its section."""
    section = [other for other in line.file.lines if other.section[: len(line.section)] == line.section]
    return estimate_tokens("\n".join(other.text for other in (section if line.heading else [line])))


def _never_loaded(effect: Effect, lines: list[Line]) -> str:
    """Why, if it is so. A lesson that loads only where it applies is not at fault while nobody goes there."""
    agents = effect.agents
    if not effect.sessions_since:
        if not lines:
            return f"its line is not in {effect.lesson.file}"
        loads = not agents or any(line.loads(agent) for line in lines for agent in agents)
        return "" if loads else why_hidden(lines[0], min(agents))
    reason = next(iter(effect.unloaded), "")
    untold = {breach.cited.session for breach in effect.breaches if not breach.loaded}
    if not effect.loaded_in:
        waiting = any(line.file.globs or line.file.kind == "skill" for line in lines) and not untold
        return "" if waiting and any(line.loads(agent) for line in lines for agent in agents) else reason
    if len(untold) >= RECURRENCE > effect.rates.after.broken:
        return f"in {count(len(untold), 'session')} that broke it, {reason or 'it loaded only afterwards'}"
    return ""


def _weeks(samples: list[Sample]) -> list[Sample]:
    weeks: dict[float, Sample] = {}
    for sample in sorted(samples):
        day = datetime.date.fromtimestamp(sample.time)
        monday = datetime.datetime.combine(day - datetime.timedelta(day.weekday()), datetime.time()).timestamp()
        week = weeks.get(monday, Sample(monday, 0, 0))
        weeks[monday] = Sample(monday, week.chances + sample.chances, week.mistakes + sample.mistakes)
    return list(weeks.values())
