"""Do the rules hold: each instruction file, with a verdict beside each of its rules."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from agent_retro.audit.model import Audit, Audited
from agent_retro.instructions.model import Instructions
from agent_retro.views.report.masking import Discretion

_CHARACTERS = 1200


def rule_files(discretion: Discretion, instructions: Instructions, audit: Audit) -> list[dict[str, Any]]:
    """The report is mailed, so of the user's own files it quotes only the rules that a session or a fix bears on."""
    due = {rules[0].id for rules in audit.in_need}

    def rule_row(rule: Audited, lines: Sequence[str]) -> dict[str, Any]:
        written = "\n".join(lines[rule.line - 1 : rule.end_line])
        shown = discretion.typed(written)[:_CHARACTERS] if rule.team or rule.sessions or rule.id in due else ""
        # The reasons for a file that never loads are all the same, so only its first rule gives one.
        reason = rule.reason if rule.id in due or rule.verdict in ("ignored", "followed", "too early") else ""
        fix, command = (rule.fix, f"retro review {rule.id}") if rule.id in due else ("", "")
        return _row(rule.line, shown, rule.verdict, discretion.derived(reason), discretion.derived(fix), command)

    files: list[dict[str, Any]] = []
    for name, grouped in itertools.groupby(audit.rules, lambda rule: rule.file):
        rules, file = list(grouped), instructions.file(name)
        assert file
        team, rows = rules[0].team, [rule_row(rule, file.document.lines) for rule in rules]
        headings = [line for line in file.lines if line.heading and team and discretion.quotes]
        rows += [_row(line.number, discretion.typed(line.text)) for line in headings]
        rows.sort(key=lambda row: row["line"])
        shown = discretion.plain(name if team else file.path.name)
        files.append({"name": shown, "team": team, "tokens": sum(rule.tokens for rule in rules), "rows": rows})
    return sorted(files, key=lambda file: not file["team"])


def _row(line: int, text: str, verdict: str = "", reason: str = "", fix: str = "", command: str = "") -> dict[str, Any]:
    """A heading has no verdict, and a rule that is left out no text."""
    return {"line": line, "text": text, "verdict": verdict, "reason": reason, "fix": fix, "command": command}
