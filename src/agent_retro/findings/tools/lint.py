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
_SIGNED = (
    ("bandit", r"^>> Issue"),
    ("mypy", r": error: .*\[[a-z-]+\]$"),
    ("pyright", r"\(report\w+\)$"),
    ("tsc", r": error TS\d"),
    ("shellcheck", r"\bSC\d{4}"),
    ("golangci-lint run", r"\.go:\d.*\(\w+\)$"),
)
_RUNNER = re.compile(r"(?:npm|pnpm|yarn|bun|mise|make|just|task|tox|nox|hatch|pre-commit|turbo|nx|git)\b|\S*/")
_LEFT_SHARE = 0.8
_WRITINGS = {"": "code", _TYPES: "code", "Markdown": "Markdown", _COMMITS: "the commit message"}
_CONFIDENCE = {_TYPES: 0.3, "Markdown": 0.4, _COMMITS: 1.0}
# Everybody knows these rules. They are broken by work in progress, and a line of instructions would not change that.
_SLIPS = re.compile(r"(?i)unused|never (?:used|read)|not used|too long|line.length|un-?sorted|undefined name")
_VALUE = re.compile(r"""`[^`]*`|(?<!\w)'[^']*'|"[^"]*"|\b\d+\b""")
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
            if one.cause == "lint" and not failure.leftover and one.subject not in failure.inherited:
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
    alike = [message for _, message in messages if message.startswith(opening)]

    def general(value: re.Match[str]) -> str:
        """A name or a number is the rule's own only if every breach has it, and a name only if it is no plain word."""
        own = all(value[0] in message for message in alike) and not value[0].strip("`'\"").isidentifier()
        return value[0] if own else "N" if value[0].isdigit() else "…"

    return _VALUE.sub(general, min(alike, key=len, default=""))


def _standing(breaches: Sequence[Breach]) -> set[str]:
    """The rules that agents leave as they find them: in nearly every session, the last complaint is never mended."""
    last = {(one.session, one.rule): one.failed[1] for one in breaches}
    seen = dict(by_sessions(last))
    left = by_sessions(key for key, failure in last.items() if not failure.recovery)
    return {rule for rule, sessions in left if sessions >= _LEFT_SHARE * seen[rule] and sessions > _LEAST_SESSIONS}


def _linter(breaches: Sequence[Breach], usual: str) -> str:
    """Of a chain of checks, the wrong one may have got the blame. So the form of the line counts first, then habit."""
    commands = commonest(((one.session, one.failed[1].command) for one in breaches), len(breaches))
    command = usual if usual in commands else "".join(commands[:1])
    signed = next((name for name, pattern in _SIGNED if re.search(pattern, breaches[0].diagnostic.line)), "")
    return signed if signed and signed not in command and not _RUNNER.match(command) else command


def _lesson(breaches: Sequence[Breach], rules: Sequence[str], standing: set[str], usual: str) -> str:
    """Each rule under the command that reports it. What always stands there is nothing to avoid."""
    wants: dict[str, list[str]] = collections.defaultdict(list)
    for rule in [rule for rule in rules if rule not in standing][:_EXPLAINED_RULES]:
        own = [one for one in breaches if one.rule == rule]
        message = _usual_message(own)
        wants[_linter(own, usual)].append(f"“{brief(message, 72)}” ({rule})" if message else code(rule))
    said = [f"Avoid what {code(linter)} keeps rejecting: {listing(named)}." for linter, named in wants.items()]
    if old := [rule for rule in rules if rule in standing]:
        linter = code(_linter([one for one in breaches if one.rule in old], usual))
        said.insert(
            0, f"{linter} reports {listing(old)} session after session, unmended: fix only the lines that you change."
        )
    return " ".join(said)


def _broken(group: Group, breaches: Sequence[Breach], rules: dict[str, int], slips: set[str]) -> Finding:
    what = _WRITINGS.get(group.subject) or f"{group.subject} code"
    sort = "typing" if group.subject == _TYPES else "lint"
    names = f"the same {sort} rules: {', '.join(rules)}" if len(rules) > 1 else f"the {sort} rule {''.join(rules)}"
    standing = _standing(breaches)
    explained = [rule for rule in rules if rule not in slips] or list(rules)
    title = f"{what[0].upper()}{what[1:]} keeps breaking {names}"
    if standing.issuperset(explained):
        title = f"{code(group.command)} keeps reporting {names}"
    # Asking the linter and doing as it says is close to ordinary work, so this ranks below a specific cause.
    telling = max((sessions for rule, sessions in rules.items() if rule not in slips | standing), default=0)
    return _finding(
        group,
        breaches,
        rules,
        title,
        _CONFIDENCE.get(group.subject, 0.45 if telling >= _LEAST_SESSIONS else 0.3),
        counted=", ".join(f"{rule} ({sessions})" for rule, sessions in rules.items()),
        terms=list(rules),
        lesson=_lesson(breaches, explained, standing, group.command),
    )


def _unformatted(group: Group, breaches: Sequence[Breach]) -> Finding:
    check = group.written
    # A formatter that was asked to check can also write.
    own = group.share(lambda one: one.purpose == "format") > 0.5
    fix = "".join(group.commonest(lambda one: one.worked if one.worked != check else "", 1, least=2))
    if own and set(fix.split()) < set(check.split()) and "--check" not in check:
        fix = ""  # Another toolchain's formatter may format otherwise.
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
