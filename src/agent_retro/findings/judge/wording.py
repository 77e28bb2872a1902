"""The judge's latest words for each finding, so that `show` and `propose` go on from the page that the user read."""

from __future__ import annotations

from collections.abc import Iterable

import msgspec

from agent_retro.findings.model import Finding
from agent_retro.history.history import History

_NAME = "judged wording"


class Wording(msgspec.Struct):
    title: str
    lesson: str
    cause: str


def keep_wording(history: History, reworded: Iterable[Finding]) -> None:
    history.keep(_NAME, {one.id: Wording(one.title, one.lesson, one.subject.get("cause", "")) for one in reworded})


def as_judged(history: History, finding: Finding) -> Finding:
    wording: Wording | None = (history.kept(_NAME, dict[str, Wording]) or {}).get(finding.id)
    return worded(finding, wording) if wording else finding


def worded(finding: Finding, wording: Wording) -> Finding:
    """Where the judge said nothing, the finding's own words stay."""
    return msgspec.structs.replace(
        finding,
        title=wording.title or finding.title,
        lesson=wording.lesson or finding.lesson,
        subject=finding.subject | {"cause": wording.cause, "worded_by": "judge"},
    )
