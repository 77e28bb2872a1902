"""The findings, led by those about the rules. A second run takes these from the cache, and loads none of the audit."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from agent_retro.audit.basis import basis_of
from agent_retro.findings.lookup import find_finding
from agent_retro.findings.model import Finding, UnloadedFile
from agent_retro.findings.retrospective import find_all
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions


def all_findings(history: History) -> list[Finding]:
    """Best first. One whose cure stands in a file that never loads is told as part of that file's finding."""
    instructions = load_instructions(history.project)
    if not history.sessions() or not instructions.files:
        return find_all(history, instructions)

    @functools.cache
    def replayed() -> Callable[[Sequence[Finding]], list[Finding]]:
        from agent_retro.audit.rule_findings import replay, rule_findings

        return functools.partial(rule_findings, history, *replay(history, instructions))

    findings = find_all(history, instructions, meanwhile=replayed)
    others = [(finding.id, finding.status, finding.lesson, len(finding.occurrences)) for finding in findings]
    key = repr((basis_of(history, instructions), others))
    leading = history.cached("rule findings", key, list[Finding], lambda: replayed()(findings))
    absorbed = {name for found in leading if isinstance(found.detail, UnloadedFile) for name in found.detail.absorbs}
    rest = [finding for finding in findings if finding.id not in absorbed]
    for found in leading:  # It comes first of the page, or of the faint ones.
        rivals = [finding.score for finding in rest if finding.faint == found.faint]
        found.score = max(rivals, default=0.0) if found.faint else max([found.score, *rivals])
    return sorted([*leading, *rest], key=lambda finding: finding.faint)


def any_finding(history: History, name: str) -> Finding:
    """By its id or the start of it."""
    about_rules = [found for found in all_findings(history) if found.kind == "rule" and found.id.startswith(name)]
    return about_rules[0] if len(about_rules) == 1 and len(name) > 3 else find_finding(history, name)
