"""A finding held against the instructions."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

from agent_retro.findings.model import Finding, Place, Status
from agent_retro.findings.written.enforcement import enforcement
from agent_retro.findings.written.occasions import other_occasion
from agent_retro.findings.written.paths import misleading_lines
from agent_retro.findings.written.reading import Bearing, bearing
from agent_retro.findings.written.routines import approval_demanded, workflow_section
from agent_retro.findings.written.skills import KnownSkill, installed_skills, skill_beside, skill_for, skill_that_says
from agent_retro.findings.written.topics import topic_of, topics
from agent_retro.instructions.answers import read_answers
from agent_retro.instructions.dates import first_mention, line_dates
from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import AGENT_NAMES, InstructionFile, Instructions, Line
from agent_retro.instructions.statements import Statement, statements_of
from agent_retro.transcripts.model import Session

_MOST_LINES = 5
_OPENING_CHARACTERS = 40
# The session that prompted a line goes on for a while after it is written, and has not ignored it.
_GRACE = 12 * 3600
_GATED_CONFIDENCE = 0.45
"""A request that the instructions demand is hardly a fault."""


def assign_status(
    findings: Sequence[Finding],
    instructions: Instructions,
    sessions: Sequence[Session],
    recorded: Sequence[InstructionFile] = (),
    skills: Sequence[KnownSkill] = (),
) -> None:
    """Set each finding's `status` and `place`. A line counts only for the agents that load it.

    The files that are only `recorded` in transcripts cannot be changed, so they count only where they demand approval.
    Without `skills`, the installed ones count.
    """
    skills = skills or installed_skills(instructions)
    by_id = {session.id: session for session in sessions}
    statements = [one for file in instructions.files if _is_told(file) for one in statements_of(file)]
    standing = ((one, instructions.find_line(one.file, one.line)) for one in read_answers(instructions.project))
    answers = {answer.finding: (line, answer.time) for answer, line in standing if line}
    bearings: list[dict[Bearing, list[Line]]] = []
    approved: dict[Line, float] = {}
    for finding in findings:
        found = _bearings(finding, instructions, statements, _agents(finding.sessions, by_id))
        bearings.append(found)
        if finding.id in answers:
            line, moment = answers[finding.id]
            # The user has chosen this line, and a contradiction with it, knowingly.
            found["says"], found["contradicts"], approved[line] = [line], [], moment
    wanted = (line for found in bearings for lines in found.values() for line in lines)
    dates = line_dates(instructions.project, wanted) | approved
    for finding, found in zip(findings, bearings, strict=True):
        if finding.place:
            continue
        if found["misleads"]:
            _set(finding, "wrong", found["misleads"][0], dates[found["misleads"][0]])
        elif found["contradicts"]:
            _set(finding, "conflicting", found["contradicts"][0], dates[found["contradicts"][0]])
            # Several people against a line are a reason to change it; one person's wish is their own.
            if finding.scope == "project" and len({by_id[one].author for one in by_id.keys() & finding.sessions}) < 2:
                finding.scope = "personal"
        elif found["says"]:
            _judge_written(finding, found["says"], instructions, by_id, dates, approved)
        elif finding.kind == "routine":
            _judge_routine(finding, skills, statements, recorded)
        elif finding.kind in ("preference", "rework") and not finding.faint:
            _judge_by_skills(finding, skills)


def _is_told(file: InstructionFile) -> bool:
    """A skill or an entry is read only on demand, so it cannot be said to be ignored. A team's roles load theirs."""
    return file.kind in ("instructions", "rule", "index", "team", "briefing") and bool(file.loads)


def _bearings(
    finding: Finding, instructions: Instructions, statements: Sequence[Statement], agents: Sequence[str]
) -> dict[Bearing, list[Line]]:
    found: dict[Bearing, list[Line]] = {"says": [], "contradicts": [], "misleads": []}
    if finding.kind == "path":
        found["misleads"] = [line for line, _ in misleading_lines(instructions, finding)][:1]
    narrower: list[tuple[Line, str]] = []
    for statement in statements:
        kind = bearing(finding, statement)
        if not kind or len(found[kind]) == _MOST_LINES or not any(map(statement.line.loads, agents)):
            continue
        if not (occasion := other_occasion(finding, statement.line)):
            found[kind].append(statement.line)
        elif kind == "says":
            narrower.append((statement.line, occasion))
    if narrower and not found["says"]:
        line, occasion = narrower[0]
        _point_to(finding, line.place, f"{line.place} says so, but only for this: “{occasion}”. Widen it.")
    return found


def _judge_routine(
    finding: Finding, skills: Sequence[KnownSkill], statements: Sequence[Statement], recorded: Sequence[InstructionFile]
) -> None:
    """Nobody breaks a rule by asking, so a routine that is written down is `covered` whenever it was asked for."""
    told = itertools.chain(statements, (one for file in recorded for one in statements_of(file)))
    if line := approval_demanded(finding, told):
        _set(finding, "conflicting", line)
        finding.score = (finding.score or 1.0) * _GATED_CONFIDENCE
        gate = "Asking is the approval that this line demands, so the agent must not do it unasked."
        finding.subject["advice"] = f"{gate} At most, shorten it to a skill that only you start."
    elif skill := skill_for(finding.subject.get("skill", ""), topic_of(finding), skills):
        _set(finding, "covered", skill.opening)
        finding.subject["advice"] = (
            f"{skill.called} exists for this. Start it, or add to it what people still type out."
        )
    elif line := workflow_section(finding, statements):
        _set(finding, "covered", line)
    elif finding.subject.get("skill") == "ship" and (skill := skill_for("commit", topics()["commit"], skills)):
        finding.subject["nearest"] = skill.called
        finding.subject["advice"] += f" {skill.called} exists for the commit: build on it."


def _judge_by_skills(finding: Finding, skills: Sequence[KnownSkill]) -> None:
    """A skill is read on demand, so its rule is never `ignored`; but a second wording beside it would be a mistake."""
    if finding.subject.keys() & {"skill", "nearest"}:
        return
    if said := skill_that_says(finding, skills):
        skill, line = said
        if finding.last and skill.gained(line, finding.last):
            _set(finding, "covered", line)
            finding.subject["advice"] = f"{skill.called} says so now, and nobody has asked since."
        else:
            _point_to(
                finding,
                line.place,
                f"{skill.called} says so, but is read only on demand. Move the rule to the instructions.",
            )
    elif beside := skill_beside(finding, skills):
        note = f"Put it in {beside.called}, which people use with it and which speaks of it already."
        _point_to(finding, beside.called, note)


def _point_to(finding: Finding, nearest: str, note: str) -> None:
    """It stays `missing`, and what comes `nearest` is the place to change."""
    finding.subject["nearest"], finding.subject["note"] = nearest, note


def _judge_written(
    finding: Finding,
    lines: Sequence[Line],
    instructions: Instructions,
    sessions: Mapping[str, Session],
    dates: dict[Line, float],
    approved: Mapping[Line, float],
) -> None:
    """It stays `missing` where nothing is dated, and where it has since happened only to agents without the line."""
    dated = [line for line in lines if dates[line] and finding.last]
    if not dated:
        return
    first = dated[0]
    if first not in approved and not any(_since(finding, dates[line], sessions) for line in dated):
        # The line's last change may only have reworded it.
        opening = without_bullet(first.text)[:_OPENING_CHARACTERS]
        dates[first] = min(dates[first], first_mention(instructions.project, first.file, opening) or dates[first])
    later = {line: _since(finding, dates[line], sessions) for line in dated}
    broken = [line for line in dated if later[line] and any(map(line.loads, _agents(later[line], sessions)))]
    if broken:
        _set(finding, "ignored", broken[0], dates[broken[0]])
        if means := enforcement(finding, broken[0]):
            finding.subject["enforce"] = means
    elif not any(later.values()) and any(map(first.loads, _agents(finding.sessions, sessions))):
        _set(finding, "covered", first, dates[first])


def _since(finding: Finding, moment: float, sessions: Mapping[str, Session]) -> list[str]:
    """The sessions in which it happened after a line was written."""
    return [
        seen.session
        for seen in finding.occurrences
        if seen.time > moment + _GRACE or (seen.session in sessions and sessions[seen.session].started > moment)
    ]


def _agents(names: Sequence[str], sessions: Mapping[str, Session]) -> list[str]:
    """Pasted text may be any agent's."""
    known = {sessions[name].agent for name in names if name in sessions}
    return [agent for agent in AGENT_NAMES if agent in known] or list(AGENT_NAMES)


def _set(finding: Finding, status: Status, line: Line, since: float = 0.0) -> None:
    finding.status = status
    finding.place = Place(line.file.name, line.number, line.text.strip(), since)
