"""Any line of the instructions as a lesson to follow."""

from __future__ import annotations

import re
import shlex
from typing import Any

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.base.text import count, one_line
from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.instructions.changes import Change, rewrite
from agent_retro.instructions.dates import first_mention, line_date
from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import Instructions, Line
from agent_retro.lessons.applied import list_lessons, team_record
from agent_retro.lessons.exposure import lines_of
from agent_retro.lessons.model import Lesson, Proposal
from agent_retro.lessons.proposing import propose_changes
from agent_retro.lessons.subjects import lesson_at, naming_line, subject_of
from agent_retro.triggers.checklists import checklist_at
from agent_retro.triggers.parsing import parse_trigger

_HOW = """Say how to recognise the mistake. For example:
  retro lessons track {place} --command 'pip install'
  retro lessons track {place} --trigger 'edit = "dist/"'
  retro lessons track {place} --trigger 'command = "git push", needs = {{ command = "make test" }}'"""


def lesson_for_line(
    instructions: Instructions, place: str, written: dict[str, Any] | None, added: float
) -> tuple[Lesson, Lesson | None]:
    """A lesson of `FILE:LINE`, or of a lesson's id with another trigger; and the one in force that it replaces.

    Without a trigger, a lesson keeps its own, and a line that names checks to run before a commit brings one.
    """
    lessons = list_lessons(instructions.project, problems=[])
    known = next((one for one in lessons if one.id == place), None)
    line = next(iter(lines_of(instructions, known)), None) if known else _line_at(instructions, place)
    known = known or (lesson_at(instructions, lessons, line) if line else None)
    checklist = checklist_at(line) if line else None
    written = written or (known.trigger if known else None) or (checklist.trigger if checklist else None)
    if not written:
        raise RetroError(_HOW.format(place=shlex.quote(place)))
    parse_trigger(written)
    if known:
        return msgspec.structs.replace(known, trigger=written, since=added or known.since), known
    assert line
    return _new_lesson(instructions.project, line, written, added), None


def lesson_for_finding(
    instructions: Instructions, finding: Finding, written: dict[str, Any] | None, added: float
) -> tuple[Lesson, Lesson | None]:
    """As for its line. The finding's trigger never displaces one that the line has already."""
    line, derived = subject_of(instructions, finding)
    if not line or finding.status not in ("ignored", "covered"):
        raise RetroError(f"No line of the instructions covers {finding.id}. `retro propose {finding.id}` drafts one.")
    known = lesson_at(instructions, list_lessons(instructions.project, problems=[]), line)
    written = written or (known.trigger if known else None) or derived
    lesson, known = lesson_for_line(instructions, line.place, written, added)
    return lesson if known else msgspec.structs.replace(lesson, finding=finding.id), known


def _new_lesson(project: Project, line: Line, written: dict[str, Any], added: float) -> Lesson:
    text = _words(line)
    # A line that was only moved or indented since is as old as its words.
    dates = filter(None, (line_date(project, line), first_mention(project, line.file, text) if len(text) > 20 else 0))
    since = added or min(dates, default=0.0)
    if not since:
        raise RetroError(f"Nothing tells when {line.place} was written. Say so with --added DATE.")
    named = naming_line(line)
    return Lesson(text=_words(named), file=line.file.name, line=named.text.strip(), trigger=written, since=since)


def _words(line: Line) -> str:
    return without_bullet(line.text).lstrip("# ").strip()


def propose_tracking(history: History, instructions: Instructions, lesson: Lesson, known: Lesson | None) -> Proposal:
    changes = unrecording(instructions, lesson) if known else []
    reason = f"Measure whether this is followed: {one_line(lesson.text, 160)}"
    return propose_changes(
        history, changes, kind="track", reason=reason, lesson=lesson, retires=known.id if known else ""
    )


def unrecording(instructions: Instructions, lesson: Lesson) -> list[Change]:
    """Deletes the lesson's file in the repository, if it has one."""
    record = team_record(instructions.project, lesson.id)
    return [rewrite(instructions.project, record, None)] if record.is_file() else []


def _line_at(instructions: Instructions, place: str) -> Line:
    name, _, number = place.rpartition(":")
    if not name or not re.fullmatch(r"[0-9]{1,9}", number):
        raise RetroError(f"{place!r} is neither a lesson's id nor a line such as CLAUDE.md:12.")
    file = instructions.file(name)
    if file is None:
        raise RetroError(f"{name} is none of the agents' instruction files. Name it from the top of the project.")
    line = next((line for line in file.lines if line.number == int(number)), None)
    if not 0 < int(number) <= len(file.document.lines):
        raise RetroError(f"{file.name} has no line {number}: it has {count(len(file.document.lines), 'line')}.")
    if line is None:
        raise RetroError(f"Line {number} of {file.name} is blank or front matter. Name the line with the rule.")
    return line
