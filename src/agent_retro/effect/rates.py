"""Mistakes per chance, before and after, with the session as the unit.

Calls in one session are not independent, and neither are the sessions of one day. So a period's chances are shrunk to
the number of independent ones that would vary as much (Kish's effective sample size), and the intervals and the test
are worked out on those.
"""

from __future__ import annotations

import datetime
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

Z = 1.96
SIGNIFICANT = 0.05
PROMPTING_SESSIONS = 1
"""A lesson is written because of its worst sessions, so they say nothing of what was usual."""


class Sample(NamedTuple):
    """One session that had a chance."""

    time: float
    chances: int
    mistakes: int


class Rate(msgspec.Struct):
    """Mistakes per chance in one period. `low` and `high` bound a 95% interval."""

    sessions: int = 0
    broken: int = 0
    """Sessions with a mistake."""
    chances: int = 0
    mistakes: int = 0
    rate: float | None = None
    low: float = 0.0
    high: float = 1.0


class Comparison(msgspec.Struct):
    before: Rate
    after: Rate
    change: tuple[float, float] | None = None
    """A 95% interval for the rate after, less the rate before."""
    baseline: float = 0.0
    """The rate that the lesson has to beat: as before, without the sessions that prompted it."""
    faded: bool = False
    """The mistake had stopped before the lesson came."""
    p: float = 1.0
    """How often chance alone would take the rate this far below the baseline."""

    @property
    def fell(self) -> bool:
        return self.p < SIGNIFICANT


def compare(before: Sequence[Sample], after: Sequence[Sample]) -> Comparison:
    """Both oldest first."""
    sizes = _effective_sizes(before, after)
    old, new = _rate(before, sizes[0]), _rate(after, sizes[1])
    comparison = Comparison(old, new, _difference(old, new), faded=_faded(before))
    prompting = sorted((sample for sample in before if sample.mistakes), key=lambda sample: sample.mistakes)[
        -PROMPTING_SESSIONS:
    ]
    usual = [sample for sample in before if not any(sample is other for other in prompting)]
    if not comparison.faded:
        comparison.baseline = _share(usual)
        comparison.p = _chance_of_fall(usual, after)
    return comparison


def _faded(before: Sequence[Sample]) -> bool:
    last = max((at for at, sample in enumerate(before) if sample.mistakes), default=-1)
    return _chance_of_fall(before[: last + 1], before[last + 1 :]) < SIGNIFICANT


def _share(samples: Sequence[Sample]) -> float:
    return sum(sample.mistakes for sample in samples) / max(1, sum(sample.chances for sample in samples))


def _chance_of_fall(before: Sequence[Sample], after: Sequence[Sample]) -> float:
    """Fisher's test on the effective counts, as a one-sided mid-p value."""
    if not after or not _share(before):
        return 1.0
    old, new = _effective_sizes(before, after)
    # Many mistakes come once in a session however long it is, so long sessions are no substitute for many.
    new = min(new, old * len(after) / len(before))
    old_mistakes, new_mistakes = round(old * _share(before)), round(new * _share(after))
    new_mistakes = max(new_mistakes, _share(after) > 0)
    old_size, new_size = max(round(old), 1), max(round(new), 1)
    mistakes = old_mistakes + new_mistakes
    ways = _log_choose(old_size + new_size, mistakes)
    tail = [
        math.exp(_log_choose(new_size, few) + _log_choose(old_size, mistakes - few) - ways)
        for few in range(max(0, mistakes - old_size), new_mistakes + 1)
    ]
    return min(1.0, sum(tail) - tail[-1] / 2)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def _effective_sizes(*periods: Sequence[Sample]) -> list[float]:
    """A period with no mistakes cannot show how they cluster, so each is taken to cluster as much as the worse one."""
    own = [_design_effect(period) for period in periods]
    spreads = [_typical_size(period) - 1 for period in periods]
    seen = [(effect - 1) / spread for effect, spread in zip(own, spreads, strict=True) if effect and spread > 0]
    correlation = min(1.0, max(seen, default=1.0))
    return [
        sum(sample.chances for sample in period) / max(effect or 1, 1 + correlation * spread)
        for period, effect, spread in zip(periods, own, spreads, strict=True)
    ]


def _typical_size(samples: Sequence[Sample]) -> float:
    """Of the session that a random chance lies in."""
    return sum(sample.chances**2 for sample in samples) / sum(sample.chances for sample in samples) if samples else 1.0


def _design_effect(samples: Sequence[Sample]) -> float | None:
    """How many times more the rate varies than if all chances were independent; None where it cannot be told."""
    share, chances = _share(samples), sum(sample.chances for sample in samples)
    if share in (0, 1) or len(samples) < 2:
        return None
    by_session = [sample.mistakes - share * sample.chances for sample in samples]
    by_day: dict[datetime.date, float] = defaultdict(float)
    for sample, residual in zip(samples, by_session, strict=True):
        by_day[datetime.date.fromtimestamp(sample.time)] += residual
    variance = max(
        sum(residual**2 for residual in residuals) * len(residuals) / max(1, len(residuals) - 1)
        for residuals in (by_session, list(by_day.values()))
    )
    # However often a session repeats the mistake, it is one piece of evidence.
    repeats = share * chances / sum(sample.mistakes > 0 for sample in samples)
    return max(1.0, variance / (chances * share * (1 - share)), repeats)


def wilson(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval."""
    centre = (share * size + Z**2 / 2) / (size + Z**2)
    margin = Z * math.sqrt(size * share * (1 - share) + Z**2 / 4) / (size + Z**2)
    return min(share, max(0.0, centre - margin)), max(share, min(1.0, centre + margin))


def newcombe(before: tuple[float, float, float], after: tuple[float, float, float]) -> tuple[float, float]:
    """Newcombe's interval for the change between two shares, each given with the bounds of its own."""
    (old, old_low, old_high), (new, new_low, new_high) = before, after
    return new - old - math.hypot(new - new_low, old_high - old), new - old + math.hypot(new_high - new, old - old_low)


def _rate(samples: Sequence[Sample], size: float) -> Rate:
    if not samples:
        return Rate()
    return Rate(
        len(samples),
        sum(sample.mistakes > 0 for sample in samples),
        sum(sample.chances for sample in samples),
        sum(sample.mistakes for sample in samples),
        _share(samples),
        *wilson(_share(samples), size),
    )


def _difference(old: Rate, new: Rate) -> tuple[float, float] | None:
    if old.rate is None or new.rate is None:
        return None
    return newcombe((old.rate, old.low, old.high), (new.rate, new.low, new.high))
