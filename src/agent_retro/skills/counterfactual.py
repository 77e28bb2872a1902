"""Would a change to a skill have prevented the rework? Code verifies the steps, their order and the quote."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from agent_retro.agents.model import Step
from agent_retro.base.errors import RetroError
from agent_retro.base.memory_index import front_matter_end
from agent_retro.base.text import estimate_tokens, one_line
from agent_retro.findings.citations import quoted_from, verify
from agent_retro.findings.model import Evidence
from agent_retro.skills.definitions import SOURCES
from agent_retro.skills.disqualifiers import Disqualifier, disqualify
from agent_retro.skills.edits import SkillEdit, edit_of
from agent_retro.skills.entries import Fix
from agent_retro.skills.inspection import Inspection, UsedSkill
from agent_retro.skills.recurrence import Recurrence, find_recurrence, is_unproven
from agent_retro.skills.timeline import Event, position

Status = Literal["recommended", "deferred", "not actionable", "disqualified", "discarded"]

LEAST_QUOTE_TOKENS = 3
"""In every part of a quote. A few letters stand in any step."""

_STATUSES: tuple[Status, ...] = ("discarded", "not actionable", "deferred", "recommended")


class Criterion(msgspec.Struct):
    """T1: there was rework. T2: the change would have acted before it. T3: something would have set it off."""

    name: Literal["T1", "T2", "T3"]
    passed: bool
    detail: str


class FixVerdict(msgspec.Struct, kw_only=True):
    id: str
    status: Status
    reason: str = ""
    disqualifier: Disqualifier | None = None
    tests: list[Criterion]
    fix: Fix
    evidence: list[Event]
    """The events of the timeline that T1 points to."""
    recurrence: Recurrence | None = None
    file: str
    source: str
    """Which text of the file the line and the diff refer to."""
    section: str
    line: int
    diff: str


def weigh_fix(inspection: Inspection, timeline: Sequence[Event], note: str, fix: Fix) -> FixVerdict:
    """A test that is left out or not met is missing. What is untrue, such as an invented quote, raises RetroError."""
    skill = inspection.skill(fix.skill)
    edit = edit_of(inspection, skill, fix)
    _refuse_untruths(inspection, fix)
    rework = [event for event in known_rework(timeline) if not set(fix.t1).isdisjoint(event.steps)]
    tests = [_rework(fix, rework), _moment(inspection, skill, fix, edit), _trigger(inspection, fix)]
    failed = [test for test in tests if not test.passed]
    verdict = FixVerdict(
        id=note,
        status=_STATUSES[len(tests) - len(failed)],
        reason=" ".join(f"{test.name} is missing: {test.detail}." for test in failed),
        tests=tests,
        fix=fix,
        evidence=rework,
        file=edit.file,
        source=SOURCES[skill.definition.source if edit.lines is skill.definition.lines else "today"],
        section=edit.section,
        line=edit.start + 1,
        diff=edit.diff if edit.lines else "",
    )
    if failed:
        return verdict
    verdict.recurrence = find_recurrence(inspection, skill.name, fix)
    if objection := disqualify(inspection, skill, fix, edit, rework, verdict.recurrence):
        verdict.status, (verdict.disqualifier, verdict.reason) = "disqualified", objection
    elif not edit.lines:
        verdict.status, verdict.reason = "deferred", "definition unavailable: it may say this already."
    elif skill.definition.source == "excerpt":
        verdict.status, verdict.reason = "deferred", "Only part of the skill's text is known: the rest may say this."
    elif is_unproven(fix, verdict.recurrence):
        verdict.status, verdict.reason = "deferred", "It may be a one-off: no other session is cited with this mistake."
    return verdict


def known_rework(timeline: Sequence[Event]) -> list[Event]:
    return [event for event in timeline if event.kind != "deviation" and not event.needs_judgment]


def is_quoted(inspection: Inspection, step: Step, quote: str) -> bool:
    """Word for word, and long enough to mean something unless it is all that the step says."""
    parts = [part.strip() for part in re.split(r"\[?(?:…|\.\.\.)\]?", quote) if part.strip()]
    telling = all(estimate_tokens(part) >= LEAST_QUOTE_TOKENS for part in parts) or parts == [step.text.strip()]
    return telling and quoted_from(inspection.session, step, quote) is not None


def check_citation(inspection: Inspection, numbers: Sequence[int], quote: str | None = None) -> None:
    """Raises RetroError unless the session has all these steps, and the quote stands in one of them."""
    if absent := [number for number in numbers if number not in inspection.steps]:
        raise RetroError(f"The session has no step {absent[0]}.")
    if quote is not None and not any(is_quoted(inspection, inspection.steps[number], quote) for number in numbers):
        holding = (number for number in numbers if quoted_from(inspection.session, inspection.steps[number], quote))
        verify(inspection.history, Evidence(inspection.session.id, next(holding, numbers[0]), quote))
        raise RetroError(f"The quote “{one_line(quote, 80)}” is too short to show anything.")


def _refuse_untruths(inspection: Inspection, fix: Fix) -> None:
    check_citation(inspection, [*fix.t1, *[fix.t2] * bool(fix.t2)])
    for cited in filter(None, (fix.t3, fix.lasting_rule)):
        check_citation(inspection, [cited.step], cited.quote)
    if fix.lasting_rule and inspection.steps[fix.lasting_rule.step].kind != "person":
        raise RetroError(f"`lasting_rule` quotes a person, and step {fix.lasting_rule.step} is none's.")
    if passed := [number for number in fix.t1 if fix.t2 and not _is_before(inspection, fix.t2, number)]:
        raise RetroError(f"T2 must come before T1, and step {fix.t2} is not before the rework at step {passed[0]}.")


def _rework(fix: Fix, rework: Sequence[Event]) -> Criterion:
    if not fix.t1:
        return Criterion("T1", False, "it names no step where rework happened")
    if stray := [number for number in fix.t1 if not any(number in event.steps for event in rework)]:
        return Criterion(
            "T1", False, f"no event that was logged, or that code is sure of, shows rework at step {stray[0]}"
        )
    return Criterion("T1", True, f"rework at step {', '.join(map(str, fix.t1))}")


def _moment(inspection: Inspection, skill: UsedSkill, fix: Fix, edit: SkillEdit) -> Criterion:
    if not fix.t2:
        return Criterion("T2", False, "it names no step at which to act")
    # The description is read before the skill is loaded, and decides whether it is.
    in_description = edit.start < front_matter_end(edit.lines)
    starts = [span.first.number for span in skill.spans]
    if starts and not in_description and all(_is_before(inspection, fix.t2, start) for start in starts):
        return Criterion("T2", False, f"step {fix.t2} is before {skill.name} was loaded, at step {starts[0]}")
    return Criterion("T2", True, f"the change would have acted at step {fix.t2}")


def _trigger(inspection: Inspection, fix: Fix) -> Criterion:
    if fix.t3 is None:
        return Criterion("T3", False, "it gives no quote that would have triggered the change")
    step = inspection.steps[fix.t3.step]
    if step.tag in ("skill", "skills", "instructions"):
        return Criterion(
            "T3", False, f"step {step.number} is instructions, which every run has, and no sign in this session"
        )
    if not fix.t2:
        return Criterion("T3", False, "without T2 the quote has no step to come before")
    if step.number != fix.t2 and not _is_before(inspection, step.number, fix.t2):
        return Criterion("T3", False, f"step {step.number} comes after step {fix.t2}, too late to trigger it")
    return Criterion("T3", True, f"step {step.number}: “{fix.t3.quote}”")


def _is_before(inspection: Inspection, earlier: int, later: int) -> bool:
    """Threads may run side by side, so between two of them the clock decides where there is one."""
    first, second = inspection.steps[earlier], inspection.steps[later]
    if first.thread != second.thread and first.time and second.time and first.time != second.time:
        return first.time < second.time
    return position(inspection.session, earlier) < position(inspection.session, later)
