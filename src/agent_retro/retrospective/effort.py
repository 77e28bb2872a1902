"""Where the effort goes: friction and tokens, by week and by agent."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from agent_retro.agents.known import AGENTS
from agent_retro.agents.model import Session
from agent_retro.history.history import History
from agent_retro.history.spending import spending, total_spent
from agent_retro.retrospective.weeks import Weeks
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.refusals import Interrupt, Refusal


def gather_effort(history: History, weeks: Weeks, sessions: Sequence[Session]) -> dict[str, Any]:
    """Sessions, calls and friction count in the week in which their session began; an agent's `weeks` are its output.

    A session past the retention period has calls but no signals, and would flatter the friction per call.
    """
    friction = _friction(history)
    agents: list[dict[str, Any]] = []
    for agent in dict.fromkeys(session.agent for session in sessions):
        own = [session for session in sessions if session.agent == agent]
        total, days = total_spent(own, history.scope), spending(own, history.scope)[0]
        row = {
            "name": AGENTS[agent].title if agent in AGENTS else agent.capitalize(),
            "sessions": len(own),
            "active_seconds": round(total.active_seconds),
            "calls": sum(session.tool_calls for session in own if not session.expired),
            "friction": sum(session.agent == agent for found in friction.values() for session in found),
            "input_tokens": total.input_tokens,
            "cached_tokens": total.cached_tokens,
            "output_tokens": total.output_tokens,
            "weeks": weeks.tally((_start_of(day), spent.output_tokens) for day, spent in days.items()),
        }
        agents.append(row)
    return {
        "agents": sorted(agents, key=lambda row: -row["sessions"]),
        "sessions": weeks.tally((session.started, 1) for session in sessions),
        "calls": weeks.tally((session.started, session.tool_calls) for session in sessions if not session.expired),
        "friction": {name: weeks.tally((session.started, 1) for session in found) for name, found in friction.items()},
        "friction_totals": {name: len(found) for name, found in friction.items()},
    }


def _friction(history: History) -> dict[str, list[Session]]:
    """For each sort, the session of every occurrence. A refusal or an interrupt is one event with its reason."""
    refusals, interrupts = history.signals(Refusal), history.signals(Interrupt)
    reasons = {(session.id, refusal.reason_step) for session, refusal in refusals}
    reasons |= {(session.id, interrupt.reason_step) for session, interrupt in interrupts}
    pushback = [
        session
        for session, reaction in history.signals(Reaction)
        if reaction.pushback and session.agent != "interview" and (session.id, reaction.step) not in reasons
    ]
    return {
        "failed call": [session for session, failure in history.signals(Failure) if not failure.routine],
        "pushback": pushback,
        "refusal": [session for session, _ in refusals],
        "interrupt": [session for session, _ in interrupts],
    }


def _start_of(day: str) -> float:
    return 0.0 if day == "undated" else datetime.fromisoformat(day).timestamp()
