"""What an export may hold of a session that reaches beyond --since or --until."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec

from agent_retro.agents.model import Session, Step
from agent_retro.history.history import History
from agent_retro.history.signal import Signal
from agent_retro.signals.pushback import Reaction


def steps_in_period(history: History, session: Session) -> list[Step]:
    """A step without a time of its own has that of the one before it."""
    kept, moment = [], session.started
    for step in history.steps(session):
        if history.scope.covers(moment := step.time or moment):
            kept.append(step)
    return kept


def signals_in_period(history: History, session: Session) -> list[Signal]:
    """One that cites a step outside the period may quote it, and so stays back."""
    signals = history.all_signals(session)
    if not (history.scope.since or history.scope.until):
        return signals
    numbers = {step.number for step in steps_in_period(history, session)}
    for signal in signals:
        if isinstance(signal, Reaction) and signal.after_step not in numbers:
            signal.after_step, signal.after = 0, ""
    return [signal for signal in signals if numbers.issuperset(cited_steps(signal))]


def cited_steps(signal: Signal) -> list[int]:
    return [
        value for name, value in values_in(signal) if type(value) is int and value and name.endswith(("step", "steps"))
    ]


def values_in(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value, however deep, with the name of its field."""
    if isinstance(value, msgspec.Struct):
        for key, item in msgspec.structs.asdict(value).items():
            yield from values_in(item, key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from values_in(item, name)
    else:
        yield name, value
