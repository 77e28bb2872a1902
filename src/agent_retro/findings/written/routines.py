"""What the instructions already hold of a routine: a section on it, or a demand for approval."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterable, Sequence

from agent_retro.findings.model import Finding
from agent_retro.findings.written.topics import fits, topic_of, topics
from agent_retro.instructions.model import Line
from agent_retro.instructions.statements import Statement

_NUMBERED = re.compile(r"\s*\d+[.)] ")
_ACTIONS = re.compile(r"\b(?:commit|push|pull request|pr)\b")


def approval_demanded(finding: Finding, statements: Iterable[Statement]) -> Line | None:
    """The line by which the request to commit or push is the person's approval, and no friction."""
    if finding.subject.get("skill") not in ("ship", "commit"):
        return None
    asked = {*_ACTIONS.findall(finding.subject.get("steps", "").casefold())}
    wordings = [*topics()["commit-unasked"].says, *topics()["ship"].against]
    # Most sentences name no such action, which is quicker to see.
    named = (one for one in statements if not one.text.isascii() or any(action in one.text for action in asked))
    return next((statement.line for statement in named if fits(wordings, statement)), None)


def workflow_section(finding: Finding, statements: Sequence[Statement]) -> Line | None:
    """Where a numbered list under one heading begins to walk through the routine."""
    if not (topic := topic_of(finding)) or not topic.steps:
        return None
    sections: dict[tuple[str, tuple[str, ...]], dict[str, Line]] = collections.defaultdict(dict)
    for statement in (one for one in statements if _NUMBERED.match(one.line.text)):
        found = sections[statement.line.file.name, statement.line.section]
        for step in (step for step in topic.steps if fits([step], statement)):
            found.setdefault(step, statement.line)
        if len(found) == len(topic.steps):
            return next(iter(found.values()))
    return None
