"""What an id names, whichever kind the user has at hand."""

from __future__ import annotations

from typing import Any

from agent_retro.audit.leading import any_finding
from agent_retro.audit.model import Audited
from agent_retro.findings.model import Finding
from agent_retro.guards.drafting import fields_of, finding_fields
from agent_retro.history.history import History
from agent_retro.instructions.markdown import without_bullet
from agent_retro.proposals.applied import list_lessons
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.store import find_proposal
from agent_retro.retrospective.rules import find_rule, follow_rules


def look_up(history: History, name: str) -> Finding | Audited | Proposal:
    """A rule goes by FILE:LINE too."""
    if name.startswith("r-") or ":" in name:
        return find_rule(follow_rules(history), name)
    return any_finding(history, name) if name.startswith("f-") else find_proposal(history.project, name)


def guard_fields(history: History, name: str) -> dict[str, Any]:
    """What a lesson, a finding, a rule or a proposal has of a guard's `trigger`, `reason` and `lesson`."""
    lessons = [lesson for lesson in list_lessons(history.project, []) if lesson.id.startswith((name, f"p-{name}"))]
    if len(lessons) == 1:
        return fields_of(lessons[0].trigger, lessons[0].text, lessons[0].id)
    subject = look_up(history, name)
    if isinstance(subject, Finding):
        return finding_fields(history, subject)
    if isinstance(subject, Audited):
        return fields_of(subject.trigger, without_bullet(subject.text), subject.lesson)
    return fields_of(subject.lesson.trigger, subject.lesson.text) if subject.lesson else {}
