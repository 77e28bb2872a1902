"""What the sessions that were told a rule allow one to say of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agent_retro.audit.model import Verdict
from agent_retro.base.text import count
from agent_retro.effect.sightings import Sighting
from agent_retro.effect.verdicts import RECURRENCE
from agent_retro.findings.model import Evidence
from agent_retro.triggers.phrasing import Check

HELD = 3
"""Sessions in which the occasion came, before a rule is called followed."""
_DOUBTS_PER_KEPT = 1 / 3


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    grounds: list[Evidence]
    """One step of each session that it rests on."""


def ruling(check: Check, seen: Sequence[Sighting], judged: Mapping[str, bool]) -> Ruling:
    """`judged` are the sessions whose match the judge has seen, and whether it broke the rule."""
    outcomes = Counter(sighting.outcome for sighting in seen)
    kept = [sighting.cited for sighting in seen if sighting.outcome == "kept"]
    matches = [sighting.cited for sighting in seen if sighting.outcome == "broken"]
    confirmed = [cited for cited in matches if judged.get(cited.session)]
    unseen = [cited for cited in matches if cited.session not in judged]
    cleared = len(matches) - len(confirmed) - len(unseen)
    trusted = not cleared and (check.kind == "plain" or len(confirmed) >= RECURRENCE)
    broken = matches if trusted else confirmed
    occasions = count(len(seen) - outcomes["idle"], "session")
    if len(broken) >= RECURRENCE:
        least = "at least " * (not trusted and bool(unseen))
        return Ruling("ignored", f"Broken in {least}{len(broken)} of {occasions} in which it applied.", broken)
    if broken:
        return Ruling("too early", f"Broken once, in {occasions} in which it applied.", broken)
    if unseen and cleared:
        return Ruling("not measurable", "What its trigger finds did not break it, as the judge reads it.", [])
    if unseen:
        return Ruling("too early", f"{count(len(unseen), 'session')} may have broken it, which the judge can tell.", [])
    if cleared > len(kept) * _DOUBTS_PER_KEPT:  # the judge saw only the first match of each session
        return Ruling("too early", f"Its trigger cannot tell in {cleared} of {occasions}.", kept)
    if outcomes["doubtful"] > len(kept) * _DOUBTS_PER_KEPT:
        unsure = (
            f"In {outcomes['doubtful']} of {occasions}, such a check ran under another name or before the last edit."
        )
        return Ruling("too early", unsure, kept)
    if kept:
        done = "Run" if check.kind == "listed" else "Kept"
        return Ruling(
            "followed" if len(kept) >= HELD else "too early", f"{done} in {count(len(kept), 'session')}.", kept
        )
    if seen:
        return Ruling("no chance", f"The occasion has not come in {count(len(seen), 'session')}.", [])
    return Ruling("no chance", "No session that was read was told it.", [])
