"""Scores over several runs, with no more certainty than their number allows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import msgspec

from agent_retro.effect.rates import newcombe, wilson
from agent_retro.skills.outcomes import SCORES
from agent_retro.skills.runs import Run

Direction = Literal["better", "worse", "no clear change", "too few"]

ENOUGH_SESSIONS = 5
"""With fewer, a score is shown as tentative."""
ENOUGH_TO_COMPARE = 3
"""Sessions on each side."""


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
    """Runs in one session share their fate, so the sample size is the number of sessions."""
    known = [run for run in runs if run.outcome != "unknown"]
    if not known:
        return Estimate(SCORES["unknown"], 0.0, 1.0, 0, 0)
    mean, size = sum(run.score for run in known) / len(known), len({run.session for run in known})
    low, high = wilson(mean, size)
    return Estimate(round(mean, 3), round(low, 3), round(high, 3), len(known), size)


def trend(runs: Sequence[Run]) -> Comparison:
    """The later half of the sessions against the earlier. A direction takes a 95% interval that leaves out zero."""
    sessions = list(dict.fromkeys(run.session for run in runs if run.outcome != "unknown"))
    earlier = set(sessions[: len(sessions) // 2])
    before = estimate([run for run in runs if run.session in earlier])
    after = estimate([run for run in runs if run.session not in earlier])
    if len(earlier) < ENOUGH_TO_COMPARE:
        return Comparison(before, after, "too few")
    least, most = newcombe((before.score, before.low, before.high), (after.score, after.low, after.high))
    return Comparison(before, after, "better" if least > 0 else "worse" if most < 0 else "no clear change")
