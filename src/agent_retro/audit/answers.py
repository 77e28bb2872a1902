"""What the judge has answered about the rules. It holds triggers and session ids, and no text of any session."""

from __future__ import annotations

from typing import Any

import msgspec

from agent_retro.base.projects import Project
from agent_retro.state.records import read_record, write_record
from agent_retro.state.stores import RULE_ANSWERS


class Compiled(msgspec.Struct):
    triggers: list[dict[str, Any]] = []
    """None where the judge saw nothing to measure."""
    corrected: bool = False
    """The judge has rewritten them after seeing their matches, which it may do once."""


class Answers(msgspec.Struct):
    version: int = RULE_ANSWERS.version
    compiled: dict[str, Compiled] = {}
    """By a hash of the rule's wording."""
    breaches: dict[str, dict[str, bool]] = {}
    """By a hash of wording and trigger, the sessions whose match the judge saw, and whether it broke the rule."""
    passed_over: list[str] = []
    """The ids of questions about matches that got no answer."""


def read_answers(project: Project) -> Answers:
    return read_record(RULE_ANSWERS.path(project.id), Answers) or Answers()


def write_answers(project: Project, answers: Answers) -> None:
    project.make_data()
    write_record(RULE_ANSWERS.path(project.id), answers)
