"""Lint rules that new code keeps breaking. "Lint failed" teaches nothing; the names of the rules do."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Sequence

from agent_retro.findings.model import Finding
from agent_retro.findings.tools.group import Group
from agent_retro.findings.tools.hits import (
    Failed,
    Hit,
    assemble,
    by_sessions,
    code,
    command_values,
    failure_hit,
    listing,
    session_count,
)

_LEAST_SESSIONS = 3
_NAMED_RULES = 5
_FORMATTING = "formatting"
_FAMILIES = (
    ("Go", r"\.go\b"),
    ("Python", r"\.pyi?\b|^[A-Z]+\d{3,4} "),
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


def find_lint_rules(failures: Sequence[Failed]) -> Iterator[Finding]:
    """One finding for a language's rules, each counted apart, since one line of the instructions can name them all."""
    families: dict[str, list[tuple[Failed, Hit]]] = collections.defaultdict(list)
    for session, failure in failures:
        for one in failure.diagnostics:
            if one.cause == "lint":
                family = _FORMATTING if one.subject == _FORMATTING else _family(one.line)
                families[family].append(((session, failure), failure_hit(session, failure, one.line, one.subject)))
    for family, found in families.items():
        counts = by_sessions((hit.evidence.session, hit.variant) for _, hit in found)
        rules = dict([(rule, sessions) for rule, sessions in counts if sessions > 1][:_NAMED_RULES])
        found = [pair for pair in found if pair[1].variant in rules]
        if session_count(failed for failed, _ in found) >= _LEAST_SESSIONS:
            group = Group("lint", family, [failed for failed, _ in found])
            yield _finding(group, rules, [hit for _, hit in found])


def _family(line: str) -> str:
    return next((name for name, pattern in _FAMILIES if re.search(pattern, line)), "")


def _confidence(group: Group, rules: dict[str, int]) -> float:
    """Asking the formatter or the type checker, and doing as it says, is close to ordinary work."""
    asked = group.share(lambda failure: failure.purpose in ("format", "typecheck")) > 0.5
    return 0.5 if asked else 0.9 if max(rules.values()) >= _LEAST_SESSIONS else 0.6


def _finding(group: Group, rules: dict[str, int], hits: list[Hit]) -> Finding:
    command = code(group.command)
    fix = group.fix.command if group.fix and group.subject == _FORMATTING else ""
    if group.subject == _FORMATTING:
        title = f"Code is left unformatted, and {command} keeps failing on it"
        lesson = f"Run {code(fix) if fix else 'the formatter'} after editing, before {command}."
    else:
        what = " ".join(filter(None, ("new", group.subject, "" if group.subject == "Markdown" else "code")))
        names = f"the same lint rules: {', '.join(rules)}" if len(rules) > 1 else f"the lint rule {''.join(rules)}"
        title = f"N{what[1:]} keeps breaking {names}"
        lesson = f"Write {what} to pass {command} the first time; mind {listing([code(rule) for rule in rules])}."
    trigger: dict[str, object] = {"error": [f"lint: {rule}" for rule in rules]}
    if commands := command_values(group.commands(6)):
        trigger["command"] = commands
    return assemble(
        "failure",
        f"lint\0{group.subject}",
        title,
        hits,
        _confidence(group, rules),
        subject={
            "category": "lint",
            "command": group.command,
            "signature": f"lint: {next(iter(rules))}",
            "fix": fix,
            "rules": "" if group.subject == _FORMATTING else ", ".join(f"{r} ({n})" for r, n in rules.items()),
        },
        terms=[fix or "format"] if group.subject == _FORMATTING else list(rules),
        lesson=lesson,
        trigger=trigger,
    )
