"""What each session did about a line of the instructions. `retro rules` and `retro lessons` both rest on this count."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from agent_retro.agents.model import Session
from agent_retro.base.errors import RetroError
from agent_retro.effect.excuses import excuse
from agent_retro.effect.exposure import Exposure, Told, branches_without, concerns, lines_of
from agent_retro.findings.model import Evidence
from agent_retro.history.history import History
from agent_retro.instructions.model import AGENT_NAMES, Instructions, Line
from agent_retro.proposals.model import Lesson
from agent_retro.triggers.drafting import trigger_at
from agent_retro.triggers.matching import Judgment
from agent_retro.triggers.model import MESSAGE, Act, Trigger
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.remedies import sparing
from agent_retro.triggers.timeline import can_show, chances_in, whole_sessions
from agent_retro.triggers.wildcards import occurrences

Outcome = Literal["idle", "kept", "doubtful", "broken"]
"""A session has the last of these that any of its steps has. `idle`: the occasion did not come."""

_ORDER: tuple[Outcome, ...] = ("idle", "kept", "doubtful", "broken")
_QUOTED = 300


class Watched(NamedTuple):
    lines: list[Line]
    """A rule's own, and the one that says when it is due; or a lesson's, with its copies."""
    since: float
    trigger: Trigger | None
    kind: str
    """That of its `Check`; or `exact` for a trigger that a person chose, whose every match is past doubt."""
    lesson: Lesson | None = None
    unloaded: bool = False
    """No agent loads it. What would have broken it is counted all the same, since that is what it costs."""


class Sighting(msgspec.Struct, array_like=True):
    """What a session did while it knew the line, or else while it did not."""

    cited: Evidence
    """Where the outcome first shows; the session's start if it was idle."""
    loaded: bool
    outcome: Outcome = "idle"
    skill: str = ""
    chances: int = 0
    mistakes: int = 0
    stopped: int = 0
    """How many of the mistakes a person, a rule or a hook refused."""
    last: float = 0.0


class Tally(msgspec.Struct, array_like=True):
    """One line in one session."""

    reason: str = ""
    """Why the session was not told it."""
    recorded: bool = False
    """The transcript itself shows whether it was."""
    told: Sighting | None = None
    untold: Sighting | None = None


def watched_lesson(instructions: Instructions, lesson: Lesson) -> Watched:
    lines, trigger = lines_of(instructions, lesson), None
    with contextlib.suppress(RetroError):  # its verdict names the fault
        trigger = parse_trigger(sparing(lesson.trigger, lesson.text)) if lesson.trigger else None
    drafted = lines and trigger and trigger.needs and trigger_at(lines[0], instructions.project.checkout)
    return Watched(lines, lesson.since, trigger, "plain" if drafted == lesson.trigger else "exact", lesson)


def tally(
    history: History, instructions: Instructions, watched: Sequence[Watched], latest: int = 0
) -> list[list[tuple[Session, Tally]]]:
    """For each, the sessions that it concerns, or the `latest` of them. Only new and grown ones are read again."""
    if not watched:
        return []
    whole = {session.id for session in whole_sessions(history)[-latest:]}
    subjects = [([*map(_place, lines)], *rest) for lines, *rest in watched]
    # A trigger holds sets, which each process would print in another order.
    key = repr(msgspec.to_builtins((subjects, latest), order="deterministic"))

    def read(session: Session) -> list[Tally]:
        if session.id not in whole:
            return []
        exposure = Exposure(history, instructions, session)
        return [_tally(exposure, subject) for subject in watched]

    rows = history.cached_by_session("tallies", key, list[Tally], read)
    found = []
    for at, subject in enumerate(watched):
        own = [(session, row[at]) for session, row in rows if row and concerns(history, subject.lines, session)]
        _allow_for_branches(history, subject, own)
        found.append(own)
    return found


def _place(line: Line) -> object:
    """Without its number, since an edit elsewhere in the instructions changes no count."""
    return line.text, line.file.name, line.file.loading, list(map(line.loads, AGENT_NAMES))


def _told(exposure: Exposure, subject: Watched) -> Told:
    """A lesson begins when it is approved. Of a rule only the commit is known, which a transcript's record beats."""
    started, lesson = exposure.session.started, subject.lesson
    if lesson and started >= subject.since:
        return exposure.of((lesson.line, lesson.text), subject.lines, f"its line is not in {lesson.file}")
    dated = 0 < subject.since <= started
    if lesson or subject.unloaded:
        return Told(started if dated else None, "", False)
    parts = [exposure.of([line.text], [line]) for line in subject.lines]
    recorded, moments = all(part.recorded for part in parts), [part.since for part in parts if part.since is not None]
    return Told(max(moments) if len(moments) == len(parts) and (recorded or dated) else None, "", recorded)


def _tally(exposure: Exposure, subject: Watched) -> Tally:
    """Only a lesson is held against the time without it. A session that was under way counts up to its coming."""
    session, trigger = exposure.session, subject.trigger
    known, reason, recorded = _told(exposure, subject)
    if not trigger or not can_show(session, trigger) or (known is None and not subject.lesson):
        return Tally(reason, recorded)
    told, untold = (Sighting(Evidence(session.id, 0, "", session.started), loaded) for loaded in (True, False))
    for position, judgment in chances_in(exposure.timeline, trigger):
        step, act = exposure.timeline[position]
        if not exposure.history.scope.covers(step.time) or (
            known is None and session.started < subject.since <= step.time
        ):
            continue
        # What a call makes load arrives with its result, too late for that call.
        seen = told if known is not None and (known == session.started or step.time > known) else untold
        outcome = _outcome(exposure, subject, position, trigger, judgment)
        if _ORDER.index(outcome) > _ORDER.index(seen.outcome):
            by: Literal["person", "agent"] = "person" if act.sort == MESSAGE else "agent"
            seen.cited = Evidence(session.id, step.number, _quote(act, trigger, judgment), step.time, by)
            seen.outcome, seen.skill = outcome, step.skill
        seen.chances += outcome in ("kept", "broken")
        if outcome == "broken":
            seen.mistakes, seen.last = seen.mistakes + 1, step.time
            seen.stopped += step.status == "refused"
    return Tally(reason, recorded, None if known is None else told, untold)


def _outcome(exposure: Exposure, subject: Watched, position: int, trigger: Trigger, judgment: Judgment) -> Outcome:
    if subject.kind == "listed":
        return "kept" if judgment.mistake else "idle"
    if not judgment.mistake:
        return "kept"
    excused = excuse(exposure, position, trigger, judgment, exact=subject.kind == "exact")
    return "idle" if excused == "exempt" else excused or "broken"


def _allow_for_branches(history: History, subject: Watched, rows: list[tuple[Session, Tally]]) -> None:
    """Git is slow, so for a rule it is asked only about the sessions in which the occasion came."""
    inferred = [
        (session, row)
        for session, row in rows
        if subject.lines and session.started >= subject.since and not (row.reason or row.recorded)
        if subject.lesson or (row.told and row.told.chances)
    ]
    branches = inferred and branches_without(history.project, subject.lines[0], [session for session, _ in inferred])
    for session, row in inferred:
        if branches and session.id in branches:
            row.reason = f"the branch {branches[session.id]} does not have it"
            row.told, row.untold = None, row.told and msgspec.structs.replace(row.told, loaded=False)


def _quote(act: Act, trigger: Trigger, judgment: Judgment) -> str:
    """The line of the step in which it shows, with what follows."""
    added = [glob for pattern in (trigger.mistake, *trigger.chance) for glob in pattern.added]
    words = [act.commands[judgment.at].head.replace(" ", "*")] if act.commands and judgment.mistake else []
    text = act.added if added and act.added else act.text if act.sort in ("shell", MESSAGE) else act.locate(act.path)
    lines = (text or act.text or act.tool).split("\n")
    first = next((at for at, line in enumerate(lines) if any(occurrences(glob, line) for glob in added + words)), 0)
    quote = "\n".join(lines[first:]).strip()
    begin = max(0, quote.find(words[0].replace("*", " "))) if words and trigger.ordered else 0
    return quote[begin : begin + _QUOTED]
