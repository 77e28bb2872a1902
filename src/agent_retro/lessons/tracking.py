"""Any line of the instructions as a lesson to follow."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.history.history import History
from agent_retro.instructions.changes import Change, rewrite
from agent_retro.instructions.dates import first_mention, line_date
from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import Instructions, Line
from agent_retro.lessons.applied import list_lessons, team_record
from agent_retro.lessons.exposure import lines_of
from agent_retro.lessons.model import Lesson, Proposal
from agent_retro.lessons.proposing import propose_changes
from agent_retro.triggers.parsing import parse_trigger


def lesson_for_line(
    instructions: Instructions, place: str, written: dict[str, Any], added: float
) -> tuple[Lesson, str]:
    """A lesson of `FILE:LINE`, or of a lesson's id with another trigger; and the id of the one that it replaces."""
    parse_trigger(written)
    project, lessons = instructions.project, list_lessons(instructions.project, problems=[])
    known = next((one for one in lessons if one.id == place), None)
    if not known:
        line = _line_at(instructions, place)
        known = next((one for one in lessons if any(at is line for at in lines_of(instructions, one))), None)
    if known:
        return msgspec.structs.replace(known, trigger=written, since=added or known.since), known.id
    text = without_bullet(line.text).lstrip("# ").strip()
    # A line that was only moved or indented since is as old as its words.
    dates = filter(None, (line_date(project, line), first_mention(project, line.file, text) if len(text) > 20 else 0))
    since = added or min(dates, default=0.0)
    if not since:
        raise RetroError(f"Nothing tells when {line.place} was written. Say so with --added DATE.")
    return Lesson(text=text, file=line.file.name, line=line.text.strip(), trigger=written, since=since), ""


def propose_tracking(history: History, instructions: Instructions, lesson: Lesson, replaces: str) -> Proposal:
    changes = unrecording(instructions, lesson) if replaces else []
    reason = f"Measure whether this is followed: {one_line(lesson.text, 160)}"
    return propose_changes(history, changes, kind="track", reason=reason, lesson=lesson, retires=replaces)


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
    if line is None:
        raise RetroError(f"Line {number} of {file.name} says nothing.")
    return line
