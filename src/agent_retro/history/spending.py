"""Where tokens and time went: by day or week, and by model."""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta

import msgspec

from agent_retro.agents.model import Session, Usage
from agent_retro.history.scope import Scope

_WHOLE = Scope()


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
    """By local day or the `period` that it falls in, in order; and by model, the most output first."""
    days: dict[str, Spent] = collections.defaultdict(Spent)
    models: dict[str, Spent] = collections.defaultdict(Spent)
    for session in (by_local_day(session, scope) for session in sessions):
        usages = session.usage
        worked = {usage.day for usage in usages} | session.active_days.keys()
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
            share = usage.output_tokens / max(1, sum(other.output_tokens for other in usages if other.day == usage.day))
            models[model].active_seconds += share * session.active_days.get(usage.day, 0.0)
    return dict(sorted(days.items())), dict(sorted(models.items(), key=lambda item: -item[1].output_tokens))


def total_spent(sessions: Iterable[Session], scope: Scope) -> Spent:
    return spending(sessions, scope, lambda _: "")[0].get("", Spent())


def by_local_day(session: Session, scope: Scope = _WHOLE) -> Session:
    """The session with its tokens and active time summed by the user's own days, as far as the scope covers them."""
    usages: dict[tuple[str, str], Usage] = {}
    active: dict[str, float] = collections.defaultdict(float)
    for usage in session.usage:
        if day := _local_day(usage.day, session, scope):
            total = usages.setdefault((day, usage.model), Usage(day, usage.model))
            total.input_tokens += usage.input_tokens
            total.cached_tokens += usage.cached_tokens
            total.output_tokens += usage.output_tokens
    for span, seconds in session.active_days.items():
        if day := _local_day(span, session, scope):
            active[day] += seconds
    return msgspec.structs.replace(session, usage=list(usages.values()), active_days=dict(active))


def _local_day(span: str, session: Session, scope: Scope) -> str:
    """Empty outside the scope. A whole day is placed at the moment of the session that is nearest to its noon."""
    if span == "undated":
        return span
    moment = datetime.fromisoformat(span if "T" in span else f"{span}T12:00").replace(tzinfo=UTC).timestamp()
    moment = min(max(moment, session.started), session.ended or moment)
    return date.fromtimestamp(moment).isoformat() if scope.covers(moment) else ""
