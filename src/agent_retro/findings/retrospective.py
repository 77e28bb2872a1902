"""Every finding of a history: found, held against the instructions, ranked, and told once."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from agent_retro.findings.model import Finding
from agent_retro.findings.user_scope import mark_user_scope
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions

Finder = Callable[[History], Iterable[Finding]]


def find_all(history: History) -> list[Finding]:
    """Best first. The watermark and dismissals are not applied."""
    instructions = load_instructions(history.project)

    def build() -> list[Finding]:
        from agent_retro.findings.overlaps import reconcile, with_repeats_behind
        from agent_retro.findings.ranking import rank
        from agent_retro.findings.status import assign_status
        from agent_retro.findings.written.recorded import recorded_files
        from agent_retro.findings.written.skills import known_skills

        findings = _find(history)
        recorded, skills = recorded_files(history, instructions), known_skills(history, instructions)
        assign_status(findings, instructions, history.sessions(), recorded, skills)
        ranked = with_repeats_behind(rank(findings, history.sessions()))
        reconcile(ranked)
        return ranked

    findings = history.cached("findings", instructions.fingerprint, list[Finding], build)
    mark_user_scope(findings, history, _find)
    return findings


def _find(history: History) -> list[Finding]:
    return [finding for finder in _finders() for finding in finder(history)]


def _finders() -> list[Finder]:
    """Imported here, so that a run which finds its answer in the cache loads none of them."""
    from agent_retro.findings.tools.finder import find_tool_findings
    from agent_retro.findings.words.finder import find_in_words

    return [find_tool_findings, find_in_words]
