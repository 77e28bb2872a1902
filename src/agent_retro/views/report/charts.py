"""The geometry of the charts, in percent of their box, so that they fit any width and their text keeps its size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

_FILL = 0.72
"""The share of its week's room that a bar takes."""
_WIDEST = 9.0
_TICKS = 5
_LABELLED_WEEKS = 12
_FEW_CALLS = 50
_QUIET_SHARE = 0.1


class Bar(NamedTuple):
    week: int
    series: int
    x: float
    y: float
    width: float
    height: float


def stacked_bars(series: Sequence[Sequence[float]], top: float) -> list[Bar]:
    """The series on top of each other, week by week. `top` is the value at the box's upper edge."""
    bars = []
    for week, values in enumerate(zip(*series, strict=True)):
        room, below = 100 / len(series[0]), 0.0
        width = min(room * _FILL, _WIDEST)
        for number, value in enumerate(values):
            if value > 0:
                height = 100 * value / top
                below += height
                box = ((week + 0.5) * room - width / 2, 100 - below, width, height)
                bars.append(Bar(week, number, *(round(side, 2) for side in box)))
    return bars


def totals(series: Sequence[Sequence[float]]) -> list[float]:
    return list(map(sum, zip(*series, strict=True)))


def highest(series: Sequence[Sequence[float]]) -> float:
    return max(totals(series), default=0)


def round_top(value: float) -> float:
    """The first round number from the value on whose half is round too."""
    if value <= 0:
        return 1
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if step * unit >= value * (1 - 1e-9))


def ticks(weeks: Sequence[str]) -> list[tuple[float, str]]:
    """A few of the weeks, each with the position of its middle."""
    every = math.ceil(len(weeks) / _TICKS) or 1
    return [(_middle(at, len(weeks)), weeks[at]) for at in range(every // 2, len(weeks), every)]


def labels(values: Sequence[float | None], top: float, *, zeros: bool) -> list[tuple[float, float, float]]:
    """Where to write which value: above every bar if there is room, else above the highest."""
    known = [(at, value) for at, value in enumerate(values) if value is not None and (value or zeros)]
    if len(values) > _LABELLED_WEEKS:
        known = sorted(known, key=lambda pair: pair[1])[-1:]
    return [(_middle(at, len(values)), round(100 - 100 * value / top, 2), value) for at, value in known]


def percentages(parts: Sequence[int], wholes: Sequence[int]) -> list[float | None]:
    return [100 * part / whole if whole else None for part, whole in zip(parts, wholes, strict=True)]


def per_hundred(counts: Sequence[int], calls: Sequence[int]) -> list[float]:
    """0 for a week so quiet that one failure in it would dwarf all the others."""
    enough = max(1.0, min(_FEW_CALLS, _QUIET_SHARE * max(calls, default=0)))
    return [100 * number / total if total >= enough else 0.0 for number, total in zip(counts, calls, strict=True)]


def _middle(week: int, weeks: int) -> float:
    return round(100 * (week + 0.5) / weeks, 2)
