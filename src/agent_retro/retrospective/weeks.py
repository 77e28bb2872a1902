"""The one time axis that all the report's charts share."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from agent_retro.agents.model import Session

MAX_WEEKS = 52


@dataclass(frozen=True)
class Weeks:
    """The user's own weeks from Monday to Sunday, by their numbers since the year 1."""

    numbers: range

    def labels(self) -> list[str]:
        return [date.fromordinal(7 * week + 1).isoformat() for week in self.numbers]

    def tally(self, amounts: Iterable[tuple[float, int]]) -> list[int]:
        """The sum for each week of amounts, each given with its time."""
        sums = [0] * len(self.numbers)
        for moment, amount in amounts:
            if moment and (week := _week(moment)) in self.numbers:
                sums[week - self.numbers.start] += amount
        return sums

    def position(self, moment: float) -> float | None:
        """How far along the axis a moment lies, from 0 to 1; None if it is not on it."""
        if not moment or _week(moment) not in self.numbers:
            return None
        return round((_days(moment) / 7 - self.numbers.start) / len(self.numbers), 4)


def weeks_of(sessions: Sequence[Session]) -> Weeks:
    """The last `MAX_WEEKS` in which there was work. A date in the future is a wrong clock, unless all are."""
    active = {_week(moment) for session in sessions for moment in (session.started, session.ended) if moment > 0}
    active = {week for week in active if week <= _week(time.time()) + 1} or active
    if not active:
        return Weeks(range(0))
    last = max(active)
    return Weeks(range(min(week for week in active if week > last - MAX_WEEKS), last + 1))


def _week(moment: float) -> int:
    return int(_days(moment) // 7)


def _days(moment: float) -> float:
    """Since the Monday on which the calendar starts."""
    local = datetime.fromtimestamp(moment)
    return local.toordinal() - 1 + local.hour / 24
