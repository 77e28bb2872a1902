"""The line that a finding is about, the trigger that measures it, and the lesson that follows it already."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from agent_retro.effect.exposure import lines_of
from agent_retro.findings.model import Finding
from agent_retro.instructions.model import Instructions, Line
from agent_retro.proposals.model import Lesson
from agent_retro.triggers.drafting import trigger_at


def subject_of(instructions: Instructions, finding: Finding) -> tuple[Line | None, dict[str, Any] | None]:
    """No hook sees people say a rule again, but one may see the act that the line itself rules out."""
    place = finding.place
    file = instructions.file(place.file) if place else None
    line = next((line for line in file.lines if line.number == place.line), None) if file and place else None
    from_words = not finding.trigger or not {"like", "says", "pushback", "asks"}.isdisjoint(finding.trigger)
    drafted = trigger_at(line, instructions.project.checkout) if line and from_words else None
    return line, drafted or finding.trigger


def lesson_at(instructions: Instructions, lessons: Sequence[Lesson], line: Line) -> Lesson | None:
    return next((lesson for lesson in lessons if line in lines_of(instructions, lesson)), None)
