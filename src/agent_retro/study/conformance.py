"""What a skill documents, held against what its runs did. Code marks only what it can see."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from agent_retro import shell
from agent_retro.base.paths import portable
from agent_retro.signals.verdict import judge_call
from agent_retro.study.rules import Rule
from agent_retro.study.spans import Span, asks, changes_files
from agent_retro.transcripts.model import Step

Mark = Literal["seen", "not seen", "broken", "needs judgment"]

JUST_BEFORE = 8
"""A command among so many steps before the skill was loaded need not be run again."""
MAX_STEPS = 4

_GRAVITY: tuple[Mark, ...] = ("broken", "not seen", "needs judgment", "seen")


class Check(msgspec.Struct):
    """`seen` means that the commands or files named in the rule appear in the run. It says nothing of how well."""

    rule: Rule
    mark: Mark
    observed: str = ""
    steps: list[int] = []


def check_rules(rules: Sequence[Rule], spans: Sequence[Span]) -> list[Check]:
    """For each rule, the gravest mark among the runs."""
    runs = [_Actual(span) for span in spans]
    checks = []
    for rule in rules:
        marked = [run.check(rule) for run in runs] or [Check(rule, "needs judgment")]
        gravest = min(marked, key=lambda check: _GRAVITY.index(check.mark))
        alike = sum(check.mark == gravest.mark for check in marked)
        if alike < len(marked) and gravest.observed:
            gravest.observed += f" (in {alike} of {len(marked)} runs)"
        checks.append(gravest)
    return checks


class _Actual:
    """What one run did."""

    def __init__(self, span: Span) -> None:
        self.span = span
        calls = [step for step in span.lead_in[-JUST_BEFORE:] + span.all_steps if step.kind == "call"]
        self.calls = [step for step in calls if step.status in ("ok", "error")]
        self.commands = [(step, one) for step in self.calls if step.action == "shell" for one in shell.parse(step.text)]
        self.questions = [step.number for step in span.steps if step.action == "ask" or asks(step)]
        # An absence proves something only in a run that came to its end, with all its work on record.
        hidden = span.forked or (not span.delegated and any(step.action == "agent" for step in span.steps))
        self.complete = bool(span.closing) and span.steps[-1].kind != "interrupt" and not hidden

    def check(self, rule: Rule) -> Check:
        for written in rule.forbidden:
            if ran := [number for number in self._ran(written, exactly=True) if number in self.span.numbers]:
                mark: Mark = "needs judgment" if rule.conditional else "broken"
                return Check(rule, mark, f"`{written}` ran", ran[:MAX_STEPS])
        if rule.kind == "question":
            if self.questions:
                return Check(rule, "needs judgment", "the agent asked something", self.questions[:MAX_STEPS])
            if not re.search(r"(?i)\bask", rule.text):  # to wait for the person is to end the turn
                return Check(rule, "needs judgment", "the run asked no question")
            return self._absent(rule, "the run asked no question")
        if rule.commands and rule.kind != "never":
            return self._check_commands(rule)
        if rule.paths and rule.kind in ("phase", "output", "validation"):
            return self._check_paths(rule)
        if rule.kind == "validation":
            ran = list(dict.fromkeys(step.number for step, one in self.commands if one.purpose in shell.CHECKS))
            return Check(
                rule, "needs judgment", "checks ran" if ran else "no test, lint or build ran", ran[-MAX_STEPS:]
            )
        return Check(rule, "needs judgment")

    def _check_commands(self, rule: Rule) -> Check:
        ran = {written: self._ran(written) for written in rule.commands}
        steps = sorted({numbers[0] for numbers in ran.values() if numbers})[:MAX_STEPS]
        lacking = ", ".join(f"`{written}`" for written, numbers in ran.items() if not numbers)
        cited = (step for step in self.calls if step.number in steps)
        if failed := [step.number for step in cited if step.status == "error" or judge_call(step)]:
            return Check(rule, "needs judgment", "the call that ran it failed", failed)
        if not lacking:
            heads = dict.fromkeys(f"`{one.head}`" for written in ran for one in shell.parse(written)[:1])
            return Check(rule, "seen", f"{', '.join(heads)} ran", steps)
        # A task runner or a git hook may have run the same check under another name.
        wanted = {one.purpose for written in ran for one in shell.parse(written)} & shell.CHECKS
        similar = [step.number for step, one in self.commands if one.purpose in wanted]
        if steps or similar:
            return Check(rule, "needs judgment", f"{lacking} did not run as written", steps or similar[:MAX_STEPS])
        return self._absent(rule, f"{lacking} did not run")

    def _check_paths(self, rule: Rule) -> Check:
        calls = [step for step in self.calls if step.status == "ok" and (rule.kind != "output" or changes_files(step))]
        found = {path: [step.number for step in calls if _names(step, path)] for path in rule.paths}
        steps = sorted({numbers[0] for numbers in found.values() if numbers})[:MAX_STEPS]
        verb = "written" if rule.kind == "output" else "used"
        if lacking := ", ".join(path for path, numbers in found.items() if not numbers):
            return Check(rule, "needs judgment", f"no call shows {lacking} being {verb}", steps)
        return Check(rule, "seen", f"{', '.join(found)} {verb}", steps)

    def _absent(self, rule: Rule, observed: str) -> Check:
        if rule.conditional or not self.complete:
            return Check(rule, "needs judgment", observed)
        return Check(rule, "not seen", observed, [self.span.first.number, self.span.steps[-1].number])

    def _ran(self, written: str, *, exactly: bool = False) -> list[int]:
        """The steps that ran it, the closest in wording first."""
        wanted = next(iter(shell.parse(written)), None)
        if wanted is None:
            return []
        arguments = {word for word in wanted.arguments if "$" not in word}
        numbers = (
            step.number
            for step, one in sorted(self.commands, key=lambda pair: -len(set(pair[1].words) & set(wanted.words)))
            if (one.head == wanted.head or (not wanted.subcommand and not exactly and one.program == wanted.program))
            and (not exactly or (all(map(one.has_flag, wanted.flags)) and arguments <= set(one.words)))
        )
        return list(dict.fromkeys(numbers))


def _names(step: Step, path: str) -> bool:
    pattern = re.sub(r"<[^<>]*>|\{[^{}]*\}|\$\w+|YYYY-MM-DD|[\[\]]", "*", path.removeprefix("./").partition("#")[0])
    if step.action == "shell":
        return "*" not in pattern and pattern in step.text
    return bool(step.path) and fnmatch.fnmatchcase("/" + portable(step.path), "*/" + pattern.lstrip("/"))
