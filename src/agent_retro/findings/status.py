"""A finding held against the instructions that its sessions were told."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence

from agent_retro.agents.model import Session
from agent_retro.findings.model import Finding, Place, Status
from agent_retro.findings.written.paths import misleading_lines
from agent_retro.findings.written.reading import Bearing, bearing
from agent_retro.history.history import History
from agent_retro.instructions.answers import read_answers
from agent_retro.instructions.dates import first_mention, line_dates
from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import InstructionFile, Instructions, Line
from agent_retro.instructions.statements import Statement, statements_of

_MOST_LINES = 5
_OPENING_CHARACTERS = 40
# The session that prompted a line goes on for a while after it is written, and has not ignored it.
_GRACE = 12 * 3600
# A skill or an entry is read only on demand, so it cannot be said to be ignored. A team's roles load theirs.
_TOLD = ("instructions", "rule", "index", "team", "briefing")

Told = Callable[[Line, str], bool]
"""Whether the session of this id would be given the line."""


def assign_status(
    findings: Sequence[Finding],
    instructions: Instructions,
    history: History,
    named: Mapping[str, tuple[Bearing, Line]] | None = None,
) -> None:
    """Set each finding's `status` and `place`. `named` has, by id, the line that the judge says a finding is about."""
    sessions = {session.id: session for session in history.sessions()}
    told = _told_in(history, instructions)
    files = [file for file in instructions.files if file.kind in _TOLD and file.loads]
    statements = [statement for file in files for statement in statements_of(file)]
    standing = ((answer, instructions.find_line(answer.file, answer.line)) for answer in read_answers(history.project))
    answers = {answer.finding: (line, answer.time) for answer, line in standing if line}
    bearings = []
    for finding in findings:
        if finding.id in answers:  # The user has chosen this line, and any contradiction with it, knowingly.
            found = {"says": [answers[finding.id][0]]}
        elif named and finding.id in named:
            found = {named[finding.id][0]: [named[finding.id][1]]}
        else:
            found = _bearings(finding, statements, told)
        if misleading := misleading_lines(instructions, finding):
            found["misleads"] = [misleading[0][0]]
        bearings.append(found)
    approved = dict(answers.values())
    dates = line_dates(history.project, (line for found in bearings for lines in found.values() for line in lines))
    dates |= approved
    for finding, found in zip(findings, bearings, strict=True):
        if lines := found.get("misleads"):
            _set(finding, "wrong", lines[0], dates[lines[0]])
        elif lines := found.get("contradicts"):
            _set(finding, "conflicting", lines[0], dates[lines[0]])
            # Several people against a line are a reason to change it; one person's wish is their own.
            people = {sessions[name].author for name in sessions.keys() & finding.sessions}
            finding.scope = "personal" if finding.scope == "project" and len(people) < 2 else finding.scope
        elif finding.last and (lines := [line for line in found.get("says", ()) if dates[line]]):
            first = lines[0]
            if first not in approved and not any(_since(finding, dates[line], sessions) for line in lines):
                # The line's last change may only have reworded it.
                opening = without_bullet(first.text)[:_OPENING_CHARACTERS]
                dates[first] = min(dates[first], first_mention(history.project, first.file, opening) or dates[first])
            _hold_against(finding, {line: dates[line] for line in lines}, sessions, told)
        if finding.status == "missing" and named and finding.id in named:
            finding.unheard = named[finding.id][1].place


def lines_that_say(finding: Finding, files: Iterable[InstructionFile]) -> list[Line]:
    """Those that state the finding's cure or wish, whether or not they load."""
    statements = (statement for file in files for statement in statements_of(file))
    return [statement.line for statement in statements if bearing(finding, statement) == "says"]


def _told_in(history: History, instructions: Instructions) -> Told:
    @functools.cache
    def touched(name: str) -> set[str]:
        session = history.session(name)
        return {session.relative(step.path, step.cwd) for step in history.steps(session) if step.path}

    @functools.cache
    def told(line: Line, name: str) -> bool:
        session = history.session(name)
        launch = session.relative(session.cwd)
        # Pasted text may be any agent's.
        agents = [session.agent] if session.agent in instructions.loadings else list(instructions.loadings)
        if any(instructions.tells(line, agent, launch) for agent in agents):
            return True
        return any(line.loads(agent) and instructions.tells(line, agent, launch, touched(name)) for agent in agents)

    return told


def _bearings(finding: Finding, statements: Sequence[Statement], told: Told) -> dict[str, list[Line]]:
    found: dict[str, list[Line]] = {}
    for statement in statements:
        kind = bearing(finding, statement)
        room = kind and len(found.get(kind, ())) < _MOST_LINES
        if room and any(told(statement.line, name) for name in finding.sessions):
            found.setdefault(kind, []).append(statement.line)
    return found


def _hold_against(finding: Finding, dates: Mapping[Line, float], sessions: Mapping[str, Session], told: Told) -> None:
    """It stays `missing` where it has since happened only in sessions that were not told the line."""
    later = {line: _since(finding, moment, sessions) for line, moment in dates.items()}
    first = next(iter(dates))
    if broken := next((line for line, names in later.items() if any(told(line, name) for name in names)), None):
        _set(finding, "ignored", broken, dates[broken])
    elif not any(later.values()) and any(told(first, name) for name in finding.sessions):
        _set(finding, "covered", first, dates[first])


def _since(finding: Finding, moment: float, sessions: Mapping[str, Session]) -> list[str]:
    """The sessions in which it happened after a line was written."""
    return [
        seen.session
        for seen in finding.occurrences
        if seen.time > moment + _GRACE or (seen.session in sessions and sessions[seen.session].started > moment)
    ]


def _set(finding: Finding, status: Status, line: Line, since: float) -> None:
    finding.status = status
    finding.place = Place(line.file.name, line.number, line.text.strip(), since)
