"""Which line was written for which finding, so that it counts however it was worded."""

from __future__ import annotations

import os
from pathlib import Path

import msgspec

from agent_retro.base.memory_index import read_json_object
from agent_retro.base.projects import Project
from agent_retro.state.stores import ANSWERS


class Answer(msgspec.Struct):
    """It holds for as long as the line stands in the file."""

    finding: str
    file: str
    line: str
    time: float


class Answers(msgspec.Struct):
    version: int = ANSWERS.version
    answers: list[Answer] = []


def answers_file(project: Project) -> Path:
    return ANSWERS.path(project.id)


def read_answers(project: Project) -> list[Answer]:
    """The proposals hold the same, so a file that cannot be understood is worth no error."""
    try:
        stored = msgspec.convert(read_json_object(os.fspath(answers_file(project))), Answers)
    except msgspec.ValidationError:
        return []
    return stored.answers if stored.version == ANSWERS.version else []
