"""Every finding of a history: found, held against the instructions, ranked, and told once."""

from __future__ import annotations

from agent_retro.findings.judged import with_observations
from agent_retro.findings.model import FailedCommand, Finding
from agent_retro.findings.observations import dropped_ids
from agent_retro.findings.user_scope import mark_user_scope
from agent_retro.history.history import History
from agent_retro.history.workers import Work
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions


def find_all(
    history: History, instructions: Instructions | None = None, meanwhile: Work | None = None
) -> list[Finding]:
    """Best first. The watermark and dismissals are not applied."""
    return [finding for finding in find_observed(history, instructions, meanwhile) if not finding.seen_once]


def stated_once(history: History) -> list[Finding]:
    """The standing rules that the judge saw in one conversation, and that are not written down. The latest first."""
    once = [found for found in find_observed(history) if found.seen_once and found.standing and found.lesson]
    dropped = dropped_ids(once)
    wanted = (found for found in once if found.status in ("missing", "conflicting") and found.id not in dropped)
    return sorted(wanted, key=lambda found: -found.last)


def find_observed(history: History, loaded: Instructions | None = None, meanwhile: Work | None = None) -> list[Finding]:
    """The findings, and what the judge has seen only once."""
    instructions = loaded or load_instructions(history.project)
    findings = history.cached(
        "findings", instructions.fingerprint, list[Finding], lambda: _build(history, instructions, meanwhile)
    )
    mark_user_scope(findings, history)
    return with_observations(history, instructions, findings)


def _build(history: History, instructions: Instructions, meanwhile: Work | None) -> list[Finding]:
    # A run that finds its answer in the cache loads none of these.
    from agent_retro.findings.finders import find_recurring
    from agent_retro.findings.ranking import rank
    from agent_retro.findings.safety import safe_lesson, without_values
    from agent_retro.findings.status import assign_status

    findings, checkout = find_recurring(history, meanwhile), history.project.checkout
    assign_status(findings, instructions, history)
    ranked = rank(findings, history.sessions())
    for finding in (finding for finding in ranked if finding.lesson):
        finding.lesson = safe_lesson(finding.lesson, checkout)
        if isinstance(finding.detail, FailedCommand) and finding.detail.fix:
            finding.title = without_values(finding.title, checkout)
    return ranked
