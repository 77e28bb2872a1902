"""What to do next. Every screen prints this one decision. Nothing here measures, so the page stays quick."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import msgspec

from agent_retro.findings.model import Finding
from agent_retro.history.history import History

if TYPE_CHECKING:
    from agent_retro.guards.acceptance import Standing

Kind = Literal[
    "write",
    "word",
    "advice",
    "none",
    "promote",
    "import",
    "rule",
    "skill",
    "shelve",
    "hint",
    "guard",
    "tighten",
    "retire",
]
"""Approve the draft; word the change, as code cannot; do as the text says; leave it. The rest are the ladder's."""


class NextStep(msgspec.Struct):
    kind: Kind
    text: str
    """The change in a sentence or two; empty where only the user can word it."""
    command: str = ""
    """It runs as it stands."""
    rung: int = 0
    """Of the ladder: 1 to make it load, 2 to move it to where it acts, 3 to guard, and 0 to retire."""
    notes: list[str] = []
    paths: list[str] = []
    skill: str = ""
    trigger: dict[str, Any] | None = None


def next_step(history: History, finding: Finding) -> NextStep:
    review = f"retro review {finding.id}"
    change = f"{finding.lesson} {finding.advice}".strip()
    if finding.status == "covered":
        return NextStep("none", f"It needs no proposal: {finding.where} covers it.", f"retro dismiss {finding.id}")
    if mended := finding.mended:
        return NextStep("write", f"Change {mended.file}:{mended.line} to: {mended.text.strip()}", review)
    if finding.status == "ignored":
        return _enforcing(history, finding, review)
    if finding.remedy in ("setting", "hook"):
        return NextStep("advice", finding.advice or finding.lesson, review)
    if finding.status == "wrong":
        change = f"Correct {finding.where}. {change}".strip()
    elif finding.status == "conflicting" and finding.lesson:
        change = f"Change {finding.where}, or keep this for yourself alone: {finding.lesson}"
    return NextStep("write" if finding.lesson or finding.kind == "rule" else "word", change, review)


def _enforcing(history: History, finding: Finding, review: str) -> NextStep:
    """A line that is ignored is never said again in firmer words."""
    from agent_retro.guards.drafting import guard_for, standing_for

    if standing := standing_for(history, finding):
        return guard_step(standing)
    if guard_for(history, finding):
        return NextStep("guard", "Saying it again will not help. A guard can warn the agent as it happens.", review)
    return NextStep(
        "advice", "Saying it again will not help, and no guard can see it coming. Be more specific.", review
    )


def guard_step(standing: Standing, *, overridden: bool = False, obsolete: str = "") -> NextStep:
    """`obsolete` says why it could go."""
    name = standing.guard.name

    def step(kind: Kind, text: str, verb: str) -> NextStep:
        return NextStep(kind, f"The guard {name} {text}", f"retro guard {verb} {name}", rung=3)

    if standing.state in ("waiting", "changed"):
        why = "has changed since you approved it" if standing.state == "changed" else "waits for your approval"
        return step("advice", f"{why}, and does nothing until then.", "approve")
    if standing.state == "disabled":
        return step("none", "is switched off.", "enable")
    if overridden:
        return step("advice", "keeps being overridden. Narrow it, or switch it off.", "disable")
    if obsolete:
        return step("advice", f"could go, as {obsolete}.", "remove")
    return step("none", f"is approved ({standing.mode}); `retro doctor` says where it acts.", "log")
