"""The lessons in force: the user's own from the journal, and the team's from `.retro/lessons/`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import TEAM_FOLDER
from agent_retro.base.formats import LESSON
from agent_retro.base.projects import Project
from agent_retro.base.text import read_text
from agent_retro.base.toml import MAX_TOML_BYTES, parse_toml
from agent_retro.instructions.dates import line_dates
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals.model import Lesson
from agent_retro.proposals.store import list_proposals


def list_lessons(project: Project, problems: list[str] | None = None) -> list[Lesson]:
    """Oldest first. A team's file that cannot be read is an error, unless `problems` is there to collect it."""
    applied = [proposal for proposal in list_proposals(project) if proposal.state == "applied"]
    lessons = {
        proposal.id: msgspec.structs.replace(proposal.lesson, since=proposal.lesson.since or proposal.changed)
        for proposal in applied
        if proposal.lesson
    }
    for path in sorted((project.checkout / TEAM_FOLDER / "lessons").glob("*.toml")):
        try:
            lesson = _read(path)
        except RetroError as error:
            if problems is None:
                raise
            problems.append(str(error))
            continue
        if own := lessons.get(lesson.id):
            lesson.since = lesson.since or own.since
            lesson.trigger = own.trigger if lesson.trigger == team_trigger(own) else lesson.trigger
        lessons[lesson.id] = lesson
    retired = {proposal.retires for proposal in applied}
    in_force = [lesson for lesson in lessons.values() if lesson.id not in retired]
    _date(project, [lesson for lesson in in_force if not lesson.since])
    return sorted(in_force, key=lambda lesson: lesson.since)


def team_record(project: Project, lesson_id: str) -> Path:
    return project.checkout / TEAM_FOLDER / "lessons" / f"{lesson_id}.toml"


def team_trigger(lesson: Lesson) -> dict[str, Any] | None:
    """The examples of `like` are people's messages, so the team gets the lesson's own words in their place."""
    return {**lesson.trigger, "like": [lesson.text]} if lesson.trigger and "like" in lesson.trigger else lesson.trigger


def team_record_text(lesson: Lesson) -> str:
    """Counts, and nothing that names a session or a person."""
    import tomli_w

    fields = {key: value for key, value in msgspec.structs.asdict(lesson).items() if key not in ("id", "shared")}
    fields["trigger"] = team_trigger(lesson)
    try:
        return tomli_w.dumps({"version": LESSON.version, **{key: value for key, value in fields.items() if value}})
    except TypeError as error:
        raise RetroError(f"The trigger cannot be stored as TOML: {error}.") from error


def _read(path: Path) -> Lesson:
    # The name becomes the lesson's id, and so part of commands that people copy into a shell.
    if not re.fullmatch(r"\w[\w.-]*", path.stem):
        raise RetroError(f"{path} cannot name a lesson. Use letters, digits and hyphens.")
    try:
        written = LESSON.upgraded(parse_toml(read_text(path, limit=MAX_TOML_BYTES)), path)
        return msgspec.convert({**written, "id": path.stem, "shared": True}, Lesson)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise RetroError(f"{path} is not a lesson: {error}.") from error


def _date(project: Project, lessons: list[Lesson]) -> None:
    """A teammate's lesson took effect when its line was committed."""
    if not lessons:
        return
    instructions = load_instructions(project)
    lines = [instructions.find_line(lesson.file, lesson.line or lesson.text) for lesson in lessons]
    dates = line_dates(project, filter(None, lines))
    for lesson, line in zip(lessons, lines, strict=True):
        lesson.since = dates[line] if line else 0.0
