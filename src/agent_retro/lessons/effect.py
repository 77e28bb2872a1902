"""Did a lesson work? Its trigger, counted in the sessions before it and in those that were told it since."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import count, estimate_tokens
from agent_retro.history.history import History
from agent_retro.history.scope import belongs_to
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import AGENT_NAMES, Instructions, Line
from agent_retro.lessons.exposure import branches_without, lines_of, loaded_at, why_hidden
from agent_retro.lessons.model import Lesson
from agent_retro.lessons.rates import Comparison, Sample, compare
from agent_retro.lessons.verdicts import RECURRENCE, Verdict, verdict_of
from agent_retro.transcripts.model import Session
from agent_retro.triggers.model import Trigger
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.timeline import Timeline, chances_in, timeline_of, whole_sessions

_WEEK = 7 * 86400
_MONDAY = 4 * 86400
_NO_SESSIONS = "No session was read, so nothing was counted. If the transcripts lie elsewhere, give --from."


class Breach(msgspec.Struct):
    """A session that made the mistake since the lesson. `step`, `time` and `skill` are of the first time."""

    session: str
    step: int
    time: float
    mistakes: int
    stopped: int = 0
    """How many of them a person, a rule or a hook refused."""
    skill: str = ""
    loaded: bool = True
    last: float = 0.0


class Effect(msgspec.Struct, kw_only=True):
    lesson: Lesson
    verdict: Verdict
    reason: str
    helped: bool = False
    """The mistake fell by more than chance explains, whether or not it is still made."""
    rates: Comparison
    breaches: list[Breach] = []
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


class _Tally(msgspec.Struct, array_like=True):
    """One lesson in one session: what was done while it was known, and what without it."""

    reason: str = ""
    recorded: bool = False
    told: Sample | None = None
    untold: Sample | None = None
    breaches: list[Breach] = []


class _Subject(NamedTuple):
    """A lesson, ready to be counted. `problem` says why it has no usable trigger."""

    lesson: Lesson
    lines: list[Line]
    trigger: Trigger | None
    problem: str


def measure(history: History, lessons: Sequence[Lesson]) -> list[Effect]:
    """In the order given. Only sessions that are new or have grown are read again."""
    if not lessons:
        return []
    instructions = load_instructions(history.project)
    key = f"{instructions.fingerprint} {history.scope.all_projects} {lessons!r}"
    return history.cached("effects", key, list[Effect], lambda: _measure(history, instructions, lessons))


def _measure(history: History, instructions: Instructions, lessons: Sequence[Lesson]) -> list[Effect]:
    subjects = [_Subject(lesson, lines_of(instructions, lesson), *_trigger_of(lesson)) for lesson in lessons]
    # An edit elsewhere in the instructions changes no count, so this key holds only where each lesson loads.
    places = [
        [(line.file.name, line.file.globs, list(map(line.loads, AGENT_NAMES))) for line in subject.lines]
        for subject in subjects
    ]
    tallied = history.cached_by_session(
        "tallies", repr((lessons, places)), list[_Tally], lambda session: _tally(history, session, subjects)
    )
    whole = {session.id for session in whole_sessions(history)}
    effects = []
    for at, subject in enumerate(subjects):
        rows = [(one, tallies[at]) for one, tallies in tallied if one.id in whole and _concerns(history, subject, one)]
        effects.append(_effect(instructions, subject, rows))
    return effects


def _concerns(history: History, subject: _Subject, session: Session) -> bool:
    """A project's lesson says nothing of other projects, nor one's own of a teammate's work."""
    owner = subject.lines[0].file.owner if subject.lines else "team"
    if session.author and owner != "team":
        return False
    everywhere = owner == "user" or not history.scope.all_projects
    return everywhere or belongs_to(history.project, session.project_id, session.project)


def _tally(history: History, session: Session, subjects: Sequence[_Subject]) -> list[_Tally]:
    if not any(subject.trigger or session.started >= subject.lesson.since for subject in subjects):
        return [_Tally() for _ in subjects]
    steps = history.steps(session)
    timeline = timeline_of(history, session, steps)
    tallies = []
    for lesson, lines, trigger, _ in subjects:
        since = session.started >= lesson.since
        known, reason, recorded = loaded_at(lesson, lines, session, steps, timeline) if since else (None, "", False)
        tallies.append(_Tally(reason, recorded, *_count(history, session, timeline, lesson, trigger, known)))
    return tallies


def _trigger_of(lesson: Lesson) -> tuple[Trigger | None, str]:
    if not lesson.trigger:
        return None, "It has no trigger. `retro lessons track` gives it one."
    try:
        return parse_trigger(lesson.trigger), "" if lesson.since else "Nothing tells when it took effect."
    except RetroError as error:
        return None, str(error)


def _count(
    history: History, session: Session, timeline: Timeline, lesson: Lesson, trigger: Trigger | None, known: float | None
) -> tuple[Sample | None, Sample | None, list[Breach]]:
    """A session that was under way when the lesson came counts up to then, as before."""
    earlier = session.started < lesson.since
    chances: Counter[bool] = Counter()
    breaches: dict[bool, Breach] = {}
    for position, judgment in chances_in(timeline, trigger) if trigger else ():
        step = timeline[position][0]
        if not history.scope.covers(step.time) or (earlier and step.time >= lesson.since):
            continue
        # What a call makes load arrives with its result, too late for that call.
        told = known is not None and (known == session.started or step.time > known)
        chances[told] += 1
        if judgment.mistake:
            breach = breaches.setdefault(told, Breach(session.id, step.number, step.time, 0, 0, step.skill, told))
            breach.mistakes += 1
            breach.last = step.time
            breach.stopped += step.status == "refused"
    samples = {
        told: Sample(session.started, number, breaches[told].mistakes if told in breaches else 0)
        for told, number in chances.items()
    }
    return samples.get(True), samples.get(False), [] if earlier else list(breaches.values())


def _effect(instructions: Instructions, subject: _Subject, rows: list[tuple[Session, _Tally]]) -> Effect:
    lesson, lines, _, problem = subject
    since = [(session, tally) for session, tally in rows if session.started >= lesson.since]
    _allow_for_branches(instructions, lines, since)
    before = [tally.untold for session, tally in rows if session.started < lesson.since and tally.untold]
    samples = [sample for _, tally in rows for sample in (tally.told, tally.untold) if sample]
    loaded = sum(not tally.reason for _, tally in since)
    tokens = _tokens(lines[0]) if lines else 0
    effect = Effect(
        lesson=lesson,
        verdict="too early",
        reason="None of the sessions that were read started after it.",
        rates=compare(before, [tally.told for _, tally in since if tally.told]),
        breaches=[breach for _, tally in since for breach in tally.breaches],
        sessions_since=len(since),
        loaded_in=loaded,
        on_record=sum(tally.recorded for _, tally in since),
        unloaded=dict(Counter(tally.reason for _, tally in since if tally.reason).most_common()),
        tokens_per_session=round(tokens * loaded / len(since), 1) if since else tokens,
        last_chance=max((sample.time for sample in samples), default=0.0),
        weeks=_weeks(samples),
    )
    effect.agents = sorted({session.agent for session, _ in since or rows})
    late = {session.agent for session, tally in since if tally.reason or (tally.untold and tally.untold.mistakes)}
    effect.untold_agents = sorted(late) if since else effect.agents
    if hidden := _never_loaded(effect, lines):
        effect.verdict, effect.reason = "never loaded", f"It did not reach the agent: {hidden}."
    elif problem:
        effect.verdict, effect.reason = "not measurable", problem
    elif not rows:
        effect.verdict, effect.reason = "not measurable", _NO_SESSIONS
    elif since:
        effect.verdict, effect.reason = verdict_of(effect.rates)
        effect.helped = effect.rates.fell
    return effect


def _tokens(line: Line) -> int:
    """A heading stands for its section."""
    section = [one for one in line.file.lines if line.heading and one.section[: len(line.section)] == line.section]
    return estimate_tokens("\n".join(one.text for one in section or [line]))


def _allow_for_branches(instructions: Instructions, lines: list[Line], since: list[tuple[Session, _Tally]]) -> None:
    inferred = [(session, tally) for session, tally in since if not tally.reason and not tally.recorded]
    branches = branches_without(instructions.project, lines[0], [one for one, _ in inferred]) if lines else {}
    for session, tally in inferred:
        if session.id in branches:
            tally.reason = f"the branch {branches[session.id]} does not have it"
            tally.told, tally.untold = None, tally.untold or tally.told
            for breach in tally.breaches:
                breach.loaded = False


def _never_loaded(effect: Effect, lines: list[Line]) -> str:
    """Why, if it is so. A lesson that loads only where it applies is not at fault while nobody goes there."""
    agents = effect.agents
    if not effect.sessions_since:
        if not lines:
            return f"its line is not in {effect.lesson.file}"
        loads = not agents or any(line.loads(agent) for line in lines for agent in agents)
        return "" if loads else why_hidden(lines[0], min(agents))
    reason = next(iter(effect.unloaded), "")
    untold = {breach.session for breach in effect.breaches if not breach.loaded}
    if not effect.loaded_in:
        waiting = any(line.file.globs or line.file.kind == "skill" for line in lines) and not untold
        return "" if waiting and any(line.loads(agent) for line in lines for agent in agents) else reason
    if len(untold) >= RECURRENCE > effect.rates.after.broken:
        return f"in {count(len(untold), 'session')} that broke it, {reason or 'it loaded only afterwards'}"
    return ""


def _weeks(samples: list[Sample]) -> list[Sample]:
    weeks: dict[float, Sample] = {}
    for sample in sorted(samples):
        monday = sample.time - (sample.time - _MONDAY) % _WEEK
        week = weeks.get(monday, Sample(monday, 0, 0))
        weeks[monday] = Sample(monday, week.chances + sample.chances, week.mistakes + sample.mistakes)
    return list(weeks.values())
