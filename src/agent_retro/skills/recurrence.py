"""Whether the rework that a fix is about has also happened in other sessions, as far as its note cites them."""

from __future__ import annotations

import contextlib

import msgspec

from agent_retro.findings.citations import CitationError, verify
from agent_retro.findings.model import Evidence
from agent_retro.signals.skills import short_name
from agent_retro.signals.verdict import judge_call
from agent_retro.skills.entries import Fix
from agent_retro.skills.inspection import Inspection
from agent_retro.skills.runs import find_usage

ENOUGH_OTHER_SESSIONS = 3
"""With fewer other sessions of the skill, the history cannot show that something is a one-off."""


class Recurrence(msgspec.Struct):
    other_sessions: int
    """That used the skill."""
    runs: int
    """Of the skill, in all sessions."""
    examples: list[Evidence]
    """The same mistake in other sessions, as the fix cites it."""


def find_recurrence(inspection: Inspection, skill: str, fix: Fix) -> Recurrence:
    usage = find_usage(inspection.history, inspection.instructions)
    runs = [run for run in usage.runs if short_name(run.skill) == short_name(skill)]
    examples = []
    for cited in fix.also_seen:
        with contextlib.suppress(CitationError):  # it was true when it was logged, and its session has since expired
            examples.append(verify(inspection.history, cited))
    return Recurrence(len({run.session for run in runs} - {inspection.session.id}), max(1, len(runs)), examples)


def is_unproven(fix: Fix, recurrence: Recurrence) -> bool:
    """The history is long enough to show the mistake again, and the fix cites no reason to expect it."""
    return recurrence.other_sessions >= ENOUGH_OTHER_SESSIONS and not recurrence.examples and not fix.lasting_rule


def verify_elsewhere(inspection: Inspection, cited: Evidence) -> Evidence:
    """A true citation of another session: at a person's message, or at a failed or refused call."""
    history = inspection.history
    evidence = verify(history, cited)
    if evidence.session == inspection.session.id:
        raise CitationError(f"{cited.session}:{cited.step} is this session. `also_seen` cites others.")
    step = history.step(history.session(evidence.session), evidence.step)
    if not step or not (step.kind == "person" or step.status == "refused" or judge_call(step)):
        raise CitationError(f"{cited.session}:{cited.step} is neither a person's message nor a call that failed.")
    return evidence
