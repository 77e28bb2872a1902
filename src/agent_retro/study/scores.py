"""Scores over several runs, with no more certainty than their number allows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import msgspec

from agent_retro.study.outcomes import SCORES
from agent_retro.study.runs import Run

Direction = Literal["better", "worse", "no clear change", "too few"]

ENOUGH_SESSIONS = 5
"""With fewer, a score is shown as tentative."""
ENOUGH_TO_COMPARE = 3
"""Sessions on each side."""
Z = 1.96


class Estimate(msgspec.Struct):
    """The mean score of the runs whose outcome is known, with its 95% interval."""

    score: float
    low: float
    high: float
    runs: int
    sessions: int


class Comparison(msgspec.Struct):
    before: Estimate
    after: Estimate
    direction: Direction


def estimate(runs: Sequence[Run]) -> Estimate:
    """Wilson's interval. Runs in one session share their fate, so the sample size is the number of sessions."""
    known = [run for run in runs if run.outcome != "unknown"]
    if not known:
        return Estimate(SCORES["unknown"], 0.0, 1.0, 0, 0)
    mean, size = sum(run.score for run in known) / len(known), len({run.session for run in known})
    centre = (mean + Z**2 / (2 * size)) / (1 + Z**2 / size)
    margin = Z * math.sqrt(mean * (1 - mean) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return Estimate(round(mean, 3), round(max(0.0, centre - margin), 3), round(centre + margin, 3), len(known), size)


def compare(earlier: Sequence[Run], later: Sequence[Run]) -> Comparison:
    """It names a direction only where Newcombe's 95% interval of the difference leaves out zero."""
    before, after = estimate(earlier), estimate(later)
    difference = after.score - before.score
    direction: Direction = "no clear change"
    if min(before.sessions, after.sessions) < ENOUGH_TO_COMPARE:
        direction = "too few"
    elif difference > math.hypot(after.score - after.low, before.high - before.score):
        direction = "better"
    elif -difference > math.hypot(after.high - after.score, before.score - before.low):
        direction = "worse"
    return Comparison(before, after, direction)


def trend(runs: Sequence[Run]) -> Comparison:
    """The later half of the sessions against the earlier half."""
    sessions = list(dict.fromkeys(run.session for run in runs if run.outcome != "unknown"))
    earlier = set(sessions[: len(sessions) // 2])
    return compare([run for run in runs if run.session in earlier], [run for run in runs if run.session not in earlier])
