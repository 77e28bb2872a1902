"""Lists of sessions, and what they spent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import msgspec

from agent_retro.agents.model import Session
from agent_retro.base.text import count, one_line
from agent_retro.history.coverage import Coverage
from agent_retro.history.spending import Spent, by_local_day
from agent_retro.views.output import date, duration, iso_time
from agent_retro.views.quotes import fit
from agent_retro.views.table import table

_SKIPPED_SHOWN = 10


def session_json(session: Session, hidden_errors: int = 0) -> dict[str, object]:
    """`hidden_errors` are the failures that the client did not flag."""
    return {
        "id": session.id,
        "agent": session.agent,
        "project": session.project,
        "started": iso_time(session.started),
        "ended": iso_time(session.ended),
        "active_seconds": round(session.active_seconds),
        "title": session.title,
        "attended": session.attended,
        "messages": session.messages,
        "tool_calls": session.tool_calls,
        "tool_errors": session.tool_errors + hidden_errors,
        "hidden_errors": hidden_errors,
        "input_tokens": session.input_tokens,
        "cached_tokens": session.cached_tokens,
        "output_tokens": session.output_tokens,
        "usage": by_local_day(session).usage,
        "subagents": sum(thread.kind == "subagent" and thread.steps > 0 for thread in session.threads),
        "aliases": session.aliases,
        "branches": session.branches,
        "files": session.files,
        "expired": session.expired,
    }


def session_table(
    shown: Sequence[Session], sessions: Sequence[Session], errors: Mapping[str, int], topics: Mapping[str, str]
) -> list[str]:
    """The total is of all `sessions`, shown or not."""

    def sums(some: Sequence[Session]) -> list[str]:
        numbers = (
            sum(session.messages for session in some),
            sum(session.tool_calls for session in some),
            sum(errors[session.id] for session in some),
            sum(session.input_tokens for session in some),
            sum(session.output_tokens for session in some),
        )
        return [duration(sum(session.active_seconds for session in some)), *(f"{number:,}" for number in numbers)]

    headings = ("session", "started", "agent", "active", "messages", "calls", "errors", "input", "output", "about")
    rows = [
        (fit(session.short, 40), date(session.started), session.agent, *sums([session]), fit(topics[session.id], 44))
        for session in shown
    ]
    total = ("total", "", "", *sums(sessions), count(len(sessions), "session"))
    return table(headings, [*rows, total], right=headings[3:9])


def spending_json(name: str, spent: Mapping[str, Spent]) -> list[dict[str, object]]:
    return [
        {name: key, **msgspec.structs.asdict(row), "active_seconds": round(row.active_seconds)}
        for key, row in spent.items()
    ]


def spending_table(name: str, spent: Mapping[str, Spent], total: Spent) -> list[str]:
    headings = ("week from" if name == "week" else name, "sessions", "active", "input", "cached", "output")
    rows = [
        (
            one_line(key, 50),
            f"{row.sessions:,}",
            duration(row.active_seconds),
            *(f"{tokens:,}" for tokens in (row.input_tokens, row.cached_tokens, row.output_tokens)),
        )
        for key, row in [*spent.items(), ("total", total)]
    ]
    return table(headings, rows, right=headings[1:])


def coverage_lines(coverage: Coverage) -> list[str]:
    """The coverage, with the reason for each file that was skipped."""
    skipped = [f"  {one_line(path, 200)}: {reason}" for path, reason in coverage.skipped.items()]
    more = len(skipped) - _SKIPPED_SHOWN
    rest = [f"  and {count(more, 'more file')}; --json lists them"] if more > 0 else []
    return [coverage.describe(), *skipped[:_SKIPPED_SHOWN], *rest]
