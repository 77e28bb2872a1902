"""Lint rules that code keeps breaking. "Lint failed" teaches nothing; what each rule wants does."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from agent_retro.findings.model import Finding
from agent_retro.findings.tools.group import Group
from agent_retro.findings.tools.hits import (
    Failed,
    assemble,
    brief,
    by_sessions,
    code,
    command_values,
    commonest,
    failure_hit,
    listing,
    session_count,
)
from agent_retro.signals.diagnostics import Diagnostic

_LEAST_SESSIONS = 3
_NAMED_RULES = 5
_EXPLAINED_RULES = 3
_FORMATTING, _TYPES, _COMMITS = "formatting", "types", "commits"
_FAMILIES = (
    (_TYPES, r": error TS\d|: error: .*\[[a-z-]+\]$|\(report\w+\)$"),
    (_COMMITS, r"^✖ "),
    ("Go", r"\.go\b"),
    ("Python", r"\.pyi?\b|^[A-Z]+\d{3,4} |^>> Issue"),
    ("Markdown", r"\bMD\d+/"),
    ("Rust", r"clippy"),
    ("Ruby", r"\.rb\b"),
    ("Kotlin", r"\.kts?\b"),
    ("Java", r"\.java\b"),
    ("Swift", r"\.swift\b"),
    ("C#", r"\.cs\b"),
    ("Dart", r"\.dart\b"),
    ("shell", r"\bSC\d{4}"),
)
_WRITINGS = {"": "code", _TYPES: "code", "Markdown": "Markdown", _COMMITS: "the commit message"}
_CONFIDENCE = {_TYPES: 0.3, "Markdown": 0.4, _COMMITS: 1.0}
# Everybody knows these rules. They are broken by work in progress, and a line of instructions would not change that.
_SLIPS = re.compile(r"(?i)unused|never (?:used|read)|not used|too long|line.length|un-?sorted|undefined name")
_PLACE = re.compile(
    r"^(?:\d+:\d+ error |>> Issue: |✖ )"
    r"|^.*?\S[:(]\d+(?:[:,]\d+)?\)?:? (?:- )?(?:(?:error|warning|[CWE]): |error (?=[A-Z]+\d))?"
)


class Breach(NamedTuple):
    failed: Failed
    diagnostic: Diagnostic

    @property
    def session(self) -> str:
        return self.failed[0].id

    @property
    def rule(self) -> str:
        return self.diagnostic.subject


def find_lint_rules(failures: Sequence[Failed]) -> Iterator[Finding]:
    """One finding for a language's rules, each counted apart, since one line of the instructions can name them all."""
    families: dict[str, list[Breach]] = collections.defaultdict(list)
    for session, failure in failures:
        # Code that does not compile has no types to infer.
        broken = any(one.cause == "compile" for one in failure.diagnostics)
        for one in failure.diagnostics:
            if one.cause == "lint" and not failure.leftover:
                family = _FORMATTING if one.subject == _FORMATTING else _family(one.line)
                if not (broken and family == _TYPES):
                    families[family].append(Breach((session, failure), one))
    for family, breaches in families.items():
        counts = [pair for pair in by_sessions((one.session, one.rule) for one in breaches) if pair[1] > 1]
        slips = {one.rule for one in {one.rule: one for one in breaches}.values() if _is_slip(one.diagnostic)}
        rules = dict(sorted(counts, key=lambda pair: pair[0] in slips)[:_NAMED_RULES])
        breaches = [one for one in breaches if one.rule in rules]
        if session_count(one.failed for one in breaches) >= _LEAST_SESSIONS:
            group = Group("lint", family, [one.failed for one in breaches])
            yield _unformatted(group, breaches) if family == _FORMATTING else _broken(group, breaches, rules, slips)


def _family(line: str) -> str:
    return next((name for name, pattern in _FAMILIES if re.search(pattern, line)), "")


def _is_slip(diagnostic: Diagnostic) -> bool:
    return bool(_SLIPS.search(f"{diagnostic.subject} {_message(diagnostic)}"))


def _message(diagnostic: Diagnostic) -> str:
    """What the rule says, without the place, its own name and the particulars that follow."""
    text = diagnostic.detail or _PLACE.sub("", diagnostic.line)
    text = re.sub(rf"[(\[]?\S*\b{re.escape(diagnostic.subject)}\b\S*|\[\*\]|\bG\d+: ", "", text)
    text = re.split(r"(?<=.{8})(?:[:;,.] | \[| \(| … )", text.strip())[0].rstrip(" .")
    return text if " " in text and "━" not in text else ""


def _usual_message(breaches: Sequence[Breach]) -> str:
    """The shortest of those that open as most do."""
    messages = [(one.session, message) for one in breaches if (message := _message(one.diagnostic))]
    opening = "".join(commonest(((session, message.split()[0]) for session, message in messages), 1))
    return min((message for _, message in messages if message.startswith(opening)), key=len, default="")


def _broken(group: Group, breaches: Sequence[Breach], rules: dict[str, int], slips: set[str]) -> Finding:
    what = _WRITINGS.get(group.subject) or f"{group.subject} code"
    sort = "typing" if group.subject == _TYPES else "lint"
    names = f"the same {sort} rules: {', '.join(rules)}" if len(rules) > 1 else f"the {sort} rule {''.join(rules)}"
    messages = {rule: _usual_message([one for one in breaches if one.rule == rule]) for rule in rules}
    explained = [rule for rule in rules if rule not in slips] or list(rules)
    wants = [f"“{brief(messages[rule], 72)}” ({rule})" if messages[rule] else code(rule) for rule in explained]
    # Asking the linter and doing as it says is close to ordinary work, so this ranks below a specific cause.
    telling = max((sessions for rule, sessions in rules.items() if rule not in slips), default=0)
    return _finding(
        group,
        breaches,
        rules,
        f"{what[0].upper()}{what[1:]} keeps breaking {names}",
        _CONFIDENCE.get(group.subject, 0.6 if telling >= _LEAST_SESSIONS else 0.3),
        counted=", ".join(f"{rule} ({sessions})" for rule, sessions in rules.items()),
        terms=list(rules),
        lesson=f"Avoid what {code(group.command)} keeps rejecting: {listing(wants[:_EXPLAINED_RULES])}.",
    )


def _unformatted(group: Group, breaches: Sequence[Breach]) -> Finding:
    check = group.written
    # A formatter that was asked to check can also write.
    own = group.share(lambda one: one.purpose == "format") > 0.5
    fix = "".join(group.commonest(lambda one: one.worked if one.worked != check else "", 1, least=2))
    if own and not fix and group.share(lambda one: any(option.startswith("--check") for option in one.options)):
        fix, check = f"{check} --write" if "prettier" in check else check, f"{check} --check"
    return _finding(
        group,
        breaches,
        {_FORMATTING: group.sessions},
        f"Code is left unformatted, and {code(check)} keeps failing on it",
        0.35 if own else 0.9 if fix else 0.6,
        fix=fix,
        terms=[fix or "format"],
        lesson=f"Run {code(fix)} after editing, before {code(check)}."
        if fix
        else f"Format what you edit before you run {code(check)}, which rejects unformatted code.",
    )


def _finding(
    group: Group,
    breaches: Sequence[Breach],
    rules: dict[str, int],
    title: str,
    confidence: float,
    *,
    fix: str = "",
    counted: str = "",
    **fields: Any,
) -> Finding:
    trigger: dict[str, object] = {"error": [f"lint: {rule}" for rule in rules]}
    if commands := command_values(group.commands(6)):
        trigger["command"] = commands
    signature = f"lint: {next(iter(rules))}"
    return assemble(
        "failure",
        f"lint\0{group.subject}",
        title,
        [failure_hit(*one.failed, one.diagnostic.detail or one.diagnostic.line, one.rule) for one in breaches],
        confidence,
        subject={"category": "lint", "command": group.command, "signature": signature, "fix": fix, "rules": counted},
        trigger=trigger,
        **fields,
    )
