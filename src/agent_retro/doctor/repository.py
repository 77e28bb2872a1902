"""What a pull request can break: the team's files. These checks need no history and write nothing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import TEAM_FOLDER
from agent_retro.base.memory_index import (
    INDEX_NAME,
    NATIVE_BUDGET,
    ROLE_BUDGET,
    measure,
    native_memory,
    read_json_object,
    role_folders,
)
from agent_retro.base.projects import Project
from agent_retro.base.text import count, read_text
from agent_retro.doctor.model import Check
from agent_retro.guards.acceptance import list_guards
from agent_retro.guards.files import failed_examples
from agent_retro.proposals.applied import list_lessons
from agent_retro.triggers.parsing import parse_trigger

_KNOWN_FILES = ("settings.toml", "lessons/*.toml", "guards/*.toml")


def check_team_files(project: Project) -> Iterator[Check]:
    top = project.checkout / TEAM_FOLDER
    if os.path.lexists(top) and not top.is_dir():
        yield Check(TEAM_FOLDER, "problem", f"{top} is not a folder.", "Move it aside.")
        return
    problems: list[str] = []
    for standing in list_guards(project, problems):
        problems += failed_examples(standing.guard)
    for lesson in list_lessons(project, problems):
        try:
            if lesson.trigger:
                parse_trigger(lesson.trigger, f"Lesson {lesson.id}")
        except RetroError as error:
            problems.append(str(error))
    yield from (Check(TEAM_FOLDER, "problem", problem) for problem in dict.fromkeys(problems))
    known = {path for pattern in _KNOWN_FILES for path in top.glob(pattern)}
    for path in sorted(top.rglob("*")):
        if path not in known and not path.is_dir() and not path.name.startswith(".") and path.suffix != ".md":
            mend = f"retro reads {', '.join(_KNOWN_FILES)}. Rename it, or move it out."
            yield Check(TEAM_FOLDER, "problem", f"{path} is never read.", mend)
    if not problems:
        yield Check(TEAM_FOLDER, "ok", f"{count(len(known), 'file')} read" if known else "No team files yet")


def check_memory(project: Project) -> Iterator[Check]:
    """The indexes that lie in the repository: each role's, and native memory where the project keeps it there."""
    checkout = project.checkout
    places = [(Path(folder), ROLE_BUDGET) for folder in role_folders(str(checkout))]
    shared = read_json_object(str(checkout / ".claude" / "settings.json"))
    native = Path(native_memory(str(checkout), shared)[0])
    if "autoMemoryDirectory" in shared and native.is_relative_to(checkout):
        places.append((native, NATIVE_BUDGET))
    for folder, budget in places:
        if (path := folder / INDEX_NAME).exists():
            measured = measure(read_text(path).split("\n"), budget)
            found = f"{path.relative_to(checkout).as_posix()}: {measured.describe()}"
            if measured.cut:
                mend = "`retro memory compact` proposes what to shorten or demote."
                yield Check("memory", "problem", f"{found}; from line {measured.cut} on it never loads.", mend)
            else:
                yield Check("memory", "ok", found)
