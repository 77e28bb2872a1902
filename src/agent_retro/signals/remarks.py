"""What the agent says it ran into, where no call fails to show it. English only, and never proof of the cause."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro.history.signal import Signal
from agent_retro.shell import parse
from agent_retro.signals.verdict import is_retro
from agent_retro.transcripts.model import Session, Step

Topic = Literal["undone", "shared", "old"]

_CONTEXT = 110
_BEFORE = 45
_TOOLS = (
    r"(?:linter|lint|(?:auto-?)?formatter|(?:the|a|commit|edit|use) hook|ruff|prettier|biome|eslint|goimports|rubocop)"
)
_OTHER = r"(?:another|other|concurrent|parallel)[ -](?:\w+ )?(?:agent|session)"
# A topic, words that spare most texts the pattern, and the pattern. It takes a report of an event, not talk of one.
_PATTERNS: tuple[tuple[Topic, tuple[str, ...], str], ...] = (
    (
        "undone",
        ("strip", "removed", "removing", "reverted", "reverting", "deleted"),
        rf"\b{_TOOLS}(?:'s)? (?:(?:\w+ly|has|just|again|also|must have|auto)[ -])*"
        r"(?:stripped|removed|reverted|deleted|strips|(?:keeps|is|was) (?:stripping|removing|reverting))\b"
        rf"|\b(?:stripped|removed|reverted) by the (?:[\w-]+ )?{_TOOLS}\b",
    ),
    (
        "shared",
        ("other agent", "other session", "other active", "concurrent", "parallel"),
        rf"\b{_OTHER}(?:'s (?:in-flight|in-progress|uncommitted|unstaged|staged|wip)\b"
        r"|s? (?:has |had |just )?(?:pushed|moved|switched|swept|clobbered|overwrote)\b"
        r"|s? (?:process )?(?:is|are) (?:actively |still |also )?(?:editing|committing|rewriting|live in)\b"
        r"|[^.\n]{0,60}\bmy (?:commit|edit|change|branch|work))",
    ),
    ("old", ("pre-existing", "preexisting"), r"\b(?:is|are|was|were|a|the|only) pre-?existing\b"),
)
_ACTORS = re.compile(r"lint|format|hook|ruff|prettier|biome|goimports|rubocop|agent|session|existing")
"""Every pattern holds one of these, and this is quicker to rule out."""
_TROUBLE = re.compile(r"(?i)\b(?:fail|error|warning|flak)")
_NAME = re.compile(r"`([^`\n]{6,60})`")


class Remark(Signal):
    """`undone`: a tool took back an edit. `shared`: another agent works in the checkout. `old`: a fault was there."""

    topic: Topic = "undone"
    quote: str = ""
    names: list[str] = msgspec.field(default_factory=list)
    """The code spans of that sentence."""


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Remark]:
    # Once it has run retro, the agent may be retelling retro's own findings.
    before = itertools.takewhile(lambda step: not _runs_retro(step), steps)
    said = [step for step in before if step.kind == "agent"]
    everything = " ".join(step.text for step in said).lower()
    hinted = [(topic, [hint for hint in hints if hint in everything], pattern) for topic, hints, pattern in _PATTERNS]
    hinted = [one for one in hinted if one[1]]
    for step in said if hinted else ():
        lowered = step.text.lower()
        for topic, hints, pattern in hinted:
            if match := _near_hints(pattern, hints, step.text, lowered):
                quote = _sentence(step.text, match.start(), match.end())
                if topic != "old" or _TROUBLE.search(quote):
                    yield Remark(step.number, step.time, topic, quote, _NAME.findall(quote))


def _runs_retro(step: Step) -> bool:
    if step.action == "shell":
        return "retro" in step.text and any(map(is_retro, parse(step.text)))
    return step.name == "retro" or step.name.startswith("retro:")


def _near_hints(pattern: str, hints: Sequence[str], text: str, lowered: str) -> re.Match[str] | None:
    for hint in hints:
        position = lowered.find(hint)
        while position >= 0:
            start, end = max(0, position - _BEFORE), position + _CONTEXT
            if _ACTORS.search(lowered, start, end) and (match := re.compile(pattern, re.I).search(text, start, end)):
                return match
            position = lowered.find(hint, position + _CONTEXT - _BEFORE)
    return None


def _sentence(text: str, start: int, end: int) -> str:
    before = re.split(r"[.!?] |\n", text[max(0, start - _CONTEXT) : start])
    after = re.split(r"(?<=[.!?]) |\n", text[end : end + _CONTEXT])
    opening = "…" * (len(before) == 1 and start > _CONTEXT)
    closing = "…" * (len(after) == 1 and end + _CONTEXT < len(text))
    return " ".join(f"{opening}{before[-1]}{text[start:end]}{after[0]}{closing}".split())
