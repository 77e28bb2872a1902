"""Findings that have one remedy, or that would give opposite advice."""

from __future__ import annotations

import re
from collections.abc import Sequence

from agent_retro.findings.model import Finding, finding_id

PAGE_PLACES = 10
_SAME_REMEDY = {
    finding_id("preference", theme): remedy
    for remedy, themes in {
        "reviews": ("review-comments", "pasted-reviews"),
        "checks": ("red-checks", "run-checks"),
        "analysis": ("analysis-first", "from-issue"),
    }.items()
    for theme in themes
}
_INLINE_TEXT = ("shell: batch shim", "shell: inline script", "shell: quoting")


def with_repeats_behind(ranked: Sequence[Finding]) -> list[Finding]:
    """One that a better finding's remedy would mend names that as `same_as`, and gives up its place on the page."""
    firsts: dict[str, Finding] = {}
    for finding in (one for one in ranked if not one.faint):
        remedy = _remedy(finding)
        better = firsts.get(remedy)
        if not better:
            if remedy:
                firsts[remedy] = finding
        else:
            finding.subject["same_as"] = better.id
            finding.subject.setdefault("note", f"What mends {better.id} mends this too.")
    page = for_a_page(ranked)[:PAGE_PLACES]
    rest = [finding for finding in ranked if not any(finding is one for one in page)]
    for finding in rest if page else ():
        finding.score = min(finding.score, page[-1].score)
    return page + rest


def for_a_page(findings: Sequence[Finding]) -> list[Finding]:
    """Without the faint ones, and without those that repeat another of these."""
    ids = {finding.id for finding in findings}
    return [finding for finding in findings if not finding.faint and finding.subject.get("same_as") not in ids]


def reconcile(findings: Sequence[Finding]) -> None:
    """Rewords the lessons that would ask for what another finding warns of."""
    _spare_broken_commands(findings)
    _spare_declined_commands(findings)


def _spare_declined_commands(findings: Sequence[Finding]) -> None:
    """A check that people keep declining is not one to run each time."""
    refusals = (one for one in findings if one.kind == "refusal" and one.subject.get("by") == "person")
    declined = {command for one in refusals for command in one.terms}
    for finding in (one for one in findings if _SAME_REMEDY.get(one.id) == "checks"):
        if any(f"`{command}`" in finding.lesson for command in declined):
            finding.lesson = "Run the project's quick checks before you report work as done or push it."
        if chain := re.search(r"`(.+)`", means := finding.subject.get("enforce", "")):
            kept = " && ".join(command for command in chain[1].split(" && ") if command not in declined)
            finding.subject["enforce"] = means.replace(chain[0], f"`{kept}`" if kept else "the quick checks")


def _spare_broken_commands(findings: Sequence[Finding]) -> None:
    """Where a hook demands a wrapper that breaks some commands, no lesson sends those through it."""
    for broken in (one for one in findings if one.kind == "failure" and one.remedy == "hook" and len(one.terms) > 1):
        wrapper = broken.terms[0].partition(" ")[0]
        names = [name for name in re.findall(r"`([^`]+)`", broken.title) if name != broken.terms[0]]
        for demand in (one for one in findings if one.kind == "refusal" and f"through `{wrapper}`" in one.lesson):
            if both := ", ".join(f"`{name}`" for name in names if f"`{name}`" in demand.lesson):
                demand.lesson = f"Run what the hook blocks through `{wrapper}` from the first try, except {both}."
                demand.subject["advice"] = f"Have the hook let {both} pass: `{wrapper}` breaks it ({broken.id})."


def _remedy(finding: Finding) -> str:
    subject = finding.subject
    if subject.get("signature") in _INLINE_TEXT:
        return "a file"
    if "network_access = true" in subject.get("advice", ""):
        return "network"
    if finding.kind == "routine" and subject.get("skill") == "fix-checks":
        return ""
    return _SAME_REMEDY.get(finding.id, "")
