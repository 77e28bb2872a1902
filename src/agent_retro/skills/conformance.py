"""A skill's rules, held against what its runs did. Code marks only the commands that a rule names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.instructions.model import InstructionFile
from agent_retro.language.clauses import clauses, is_negated
from agent_retro.shell import CHECKS, Command
from agent_retro.skills.spans import Span
from agent_retro.triggers.commands import runs
from agent_retro.triggers.drafting import DEMANDING, Drafted, drafts_of
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.phrasing import HEDGE, SPAN
from agent_retro.triggers.remedies import sparing
from agent_retro.triggers.timeline import Timeline, chances_in

Mark = Literal["broken", "not seen", "needs judgment", "seen"]
RuleKind = Literal["never", "checklist", "phase", "must"]

GRAVEST_FIRST: tuple[Mark, ...] = ("broken", "not seen", "needs judgment", "seen")
JUST_BEFORE = 8
"""A command among so many steps before the skill was loaded need not be run again."""
MAX_STEPS = 4
MAX_RULE = 600

_ORDER = re.compile(r"(?i)(?:always )?\brun `")


class Rule(msgspec.Struct):
    line: int
    kind: RuleKind
    text: str
    section: str


class Check(msgspec.Struct):
    """`seen` means that the commands named in the rule appear in the run. It says nothing of how well."""

    rule: Rule
    mark: Mark = "needs judgment"
    observed: str = ""
    steps: list[int] = []


def check_rules(file: InstructionFile, checkout: Path, spans: Sequence[Span], timeline: Timeline) -> Iterator[Check]:
    """For each rule, the gravest mark among the runs. `timeline` is that of their session."""
    for draft in drafts_of(file, checkout):
        if kind := _kind(draft):
            rule = Rule(draft.line.number, kind, one_line(draft.text, MAX_RULE), draft.heading)
            mistakes = list(_mistakes(draft, timeline)) if spans else []
            marked = (_breach(rule, mistakes, span) or _named(rule, draft, span, timeline) for span in spans)
            yield min(marked, key=lambda check: GRAVEST_FIRST.index(check.mark), default=Check(rule))


def _kind(draft: Drafted) -> RuleKind | None:
    """None for what only explains."""
    if draft.line.code:
        return "must" if draft.commands else None
    if any(clause.negated for clause in clauses(draft.text[:MAX_RULE])[:1]):
        return "never"
    if re.match(r"\[[ xX]\]", draft.text):
        return "checklist"
    if re.match(r"\s*\d+[.)]", draft.line.text):
        return "phase"
    demands = DEMANDING.search(draft.text) or _ORDER.search(draft.text)
    return "must" if demands or draft.commands or draft.checks else None


def _mistakes(draft: Drafted, timeline: Timeline) -> Iterator[list[int]]:
    """For each of its plain checks, the steps of the session that went against it."""
    for check in (check for check in draft.checks if check.kind == "plain"):
        try:
            chances = chances_in(timeline, parse_trigger(sparing(check.trigger, draft.text)))
        except RetroError:  # it is past a trigger's limits
            continue
        yield [timeline[at][0].number for at, judgment in chances if judgment.mistake]


def _breach(rule: Rule, mistakes: Sequence[list[int]], span: Span) -> Check | None:
    for numbers in mistakes:
        if own := [number for number in numbers if number in span.numbers]:
            return Check(rule, "broken", "a call went against it", own[:MAX_STEPS])
    return None


def _named(rule: Rule, draft: Drafted, span: Span, timeline: Timeline) -> Check:
    """Whether the commands that the rule asks for ran. One that forbids something may name that too."""
    if not draft.commands or (not draft.line.code and is_negated(rule.text)):
        return Check(rule)
    reach = span.numbers | {step.number for step in span.lead_in[-JUST_BEFORE:]}
    calls = [(step, act) for step, act in timeline if step.number in reach and act.outcome in ("ok", "failed")]
    firsts = {f"`{wanted.head}`": _closest(wanted, calls) for wanted in draft.commands}
    steps = sorted({step.number for found in firsts.values() for step, _ in found})[:MAX_STEPS]
    if failed := [step.number for found in firsts.values() for step, act in found if act.outcome == "failed"]:
        return Check(rule, "needs judgment", "the call that ran it failed", failed)
    if not (lacking := ", ".join(head for head, found in firsts.items() if not found)):
        return Check(rule, "seen", f"{', '.join(firsts)} ran", steps)
    # A task runner or a git hook may have run the same check under another name.
    purposes = {wanted.purpose for wanted in draft.commands} & CHECKS
    similar = [step.number for step, act in calls if any(command.purpose in purposes for command in act.commands)]
    if steps or similar or rule.kind != "phase" or not _is_order(draft) or not span.complete:
        return Check(rule, "needs judgment", f"{lacking} did not run as written", steps or similar[:MAX_STEPS])
    return Check(rule, "not seen", f"{lacking} did not run", [span.first.number, span.steps[-1].number])


def _closest(wanted: Command, calls: Timeline) -> Timeline:
    """The first call that ran it as written, or else with other arguments. Empty where none did."""
    exact = [(step, act) for step, act in calls if any(runs([wanted], [command], 0) for command in act.commands)]
    return (exact or [(step, act) for step, act in calls if wanted.head in (run.head for run in act.commands)])[:1]


def _is_order(draft: Drafted) -> bool:
    """Only where a numbered step says so with no condition does the absence of its command prove anything."""
    around = (draft.text, draft.lead, *draft.line.section)
    return bool(_ORDER.match(draft.text)) and not any(HEDGE.search(SPAN.sub("", text)) for text in around)
