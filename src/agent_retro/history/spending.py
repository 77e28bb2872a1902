"""Where tokens and time went: by day or week, and by model."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta

import msgspec

from agent_retro.history.scope import Scope
from agent_retro.transcripts.model import Session

_DAY = 86400


class Spent(msgspec.Struct):
    sessions: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    active_seconds: float = 0.0
    """For a model: its share of each day's time, by output tokens."""


def week_of(day: str) -> str:
    """The Monday of that day's week."""
    if day == "undated":
        return day
    moment = date.fromisoformat(day)
    return (moment - timedelta(days=moment.weekday())).isoformat()


def spending(
    sessions: Iterable[Session], scope: Scope, period: Callable[[str], str] = str
) -> tuple[dict[str, Spent], dict[str, Spent]]:
    """By UTC day or the `period` that it falls in, in order; and by model, the most output first."""
    days: dict[str, Spent] = collections.defaultdict(Spent)
    models: dict[str, Spent] = collections.defaultdict(Spent)
    for session in sessions:
        usages = [usage for usage in session.usage if _in_scope(usage.day, scope)]
        worked = {usage.day for usage in usages} | {day for day in session.active_days if _in_scope(day, scope)}
        for name in set(map(period, worked)):
            days[name].sessions += 1
        for day in worked:
            days[period(day)].active_seconds += session.active_days.get(day, 0.0)
        for model in {usage.model or "unknown" for usage in usages}:
            models[model].sessions += 1
        for usage in usages:
            model = usage.model or "unknown"
            for spent in (days[period(usage.day)], models[model]):
                spent.input_tokens += usage.input_tokens
                spent.cached_tokens += usage.cached_tokens
                spent.output_tokens += usage.output_tokens
            share = usage.output_tokens / max(1, sum(one.output_tokens for one in usages if one.day == usage.day))
            models[model].active_seconds += share * session.active_days.get(usage.day, 0.0)
    return dict(sorted(days.items())), dict(sorted(models.items(), key=lambda item: -item[1].output_tokens))


def _in_scope(day: str, scope: Scope) -> bool:
    """A UTC day is taken for the local day of the same date."""
    return day == "undated" or scope.covers(datetime.fromisoformat(day).timestamp() + _DAY / 2)
