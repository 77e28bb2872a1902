"""The line that a finding is about, the trigger that measures it, and the lesson that follows it already."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from agent_retro.findings.model import Finding
from agent_retro.instructions.model import Instructions, Line
from agent_retro.lessons.exposure import lines_of
from agent_retro.lessons.model import Lesson
from agent_retro.triggers.checklists import checklist_at
from agent_retro.triggers.derivation import listed

_ABOUT_CHECKS = frozenset({"red-checks", "run-checks"})


def subject_of(instructions: Instructions, finding: Finding) -> tuple[Line | None, dict[str, Any] | None]:
    """No hook sees people come back with failing checks, but one does see the commit that skips them."""
    place = finding.place
    file = instructions.file(place.file) if place else None
    line = next((one for one in file.lines if one.number == place.line), None) if file and place else None
    about_checks = _ABOUT_CHECKS.intersection(listed((finding.trigger or {}).get("asks")))
    checklist = checklist_at(line) if line and about_checks else None
    return line, checklist.trigger if checklist else finding.trigger


def naming_line(line: Line) -> Line:
    """What a person would call the rule by. A line of code says nothing without the words above it."""
    checklist = checklist_at(line)
    if checklist and (line.code or not checklist.opening.heading):
        return checklist.opening
    above = (one for one in reversed(line.file.lines) if one.heading and one.number < line.number)
    return next(above, line) if line.code else line


def lesson_at(instructions: Instructions, lessons: Sequence[Lesson], line: Line) -> Lesson | None:
    """The one that follows this line, or else the words that name it."""
    return next((one for at in (line, naming_line(line)) for one in lessons if at in lines_of(instructions, one)), None)
