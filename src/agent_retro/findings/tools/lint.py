"""Lint rules that code keeps breaking. "Lint failed" teaches nothing; what each rule wants does."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Sequence

from agent_retro.findings.hits import Failed, assemble, code, command_values, commonest, failure_hit, listing
from agent_retro.findings.model import FAINT, FailedCommand, Finding
from agent_retro.findings.tools.group import Group
from agent_retro.signals.diagnostics import Diagnostic
from agent_retro.signals.failures import Failure

_LEAST_SESSIONS = 3
_NAMED_RULES = 3
# Everybody knows these rules. They are broken by work in progress, and a line of instructions would not change that.
_SLIPS = re.compile(
    r"(?i)unused|never (?:used|read)|not used|too long|line.length|un-?sorted|undefined name|: error TS|: error: .*\]$"
)

Breach = tuple[Failed, Diagnostic]


def find_lint_rules(failures: Sequence[Failed]) -> Iterator[Finding]:
    """One finding for the rules that are broken most, since one line of the instructions can name them all."""
    rules: dict[str, list[Breach]] = collections.defaultdict(list)
    for session, failure in failures:
        for found in failure.diagnostics:
            if found.cause == "lint" and found.subject != "formatting":
                rules[found.subject].append(((session, failure), found))
    telling = {rule: own for rule, own in rules.items() if not _SLIPS.search(f"{rule} {own[0][1].line}")}
    # A complaint that the agent leaves as it is may have been there before.
    mended = {rule: [breach for breach in own if _is_mended(breach[0][1])] for rule, own in telling.items()}
    if often := _most_broken(mended):
        yield _broken(often, "The agent keeps having to mend code for the lint", 0.5)
    elif often := _most_broken(telling):
        yield _broken(often, "The linter keeps reporting the", FAINT)


def _is_mended(failure: Failure) -> bool:
    return bool(failure.recovery and failure.recovery.kind == "edited")


def _most_broken(rules: dict[str, list[Breach]]) -> dict[str, list[Breach]]:
    pairs = ((session.id, rule) for rule, own in rules.items() for (session, _), _ in own)
    return {rule: rules[rule] for rule in commonest(pairs, _NAMED_RULES, _LEAST_SESSIONS)}


def _broken(rules: dict[str, list[Breach]], opening: str, confidence: float) -> Finding:
    breaches = [breach for own in rules.values() for breach in own]
    group = Group("lint", "", [failed for failed, _ in breaches])
    signatures = [own[0][1].signature for own in rules.values()]
    named = f"{'rules' if len(rules) > 1 else 'rule'} {listing([code(rule) for rule in rules])}"
    commands = command_values(group.commonest(lambda failure: failure.command, 6))
    return assemble(
        "failure",
        "lint\0",
        f"{opening} {named}",
        [failure_hit(*failed, found.detail or found.line, found.subject) for failed, found in breaches],
        confidence,
        detail=FailedCommand("lint", group.command, signatures[0]),
        terms=list(rules),
        lesson=f"Follow the lint {named} as you write code." * (confidence > FAINT),
        trigger={"error": signatures} | ({"command": commands} if commands else {}),
    )
