from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeVar

import click

from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.history.spending import Spent, spending, week_of
from agent_retro.signals.failures import HiddenFailure
from agent_retro.transcripts.model import Session
from agent_retro.views.output import echo, print_json
from agent_retro.views.sessions import coverage_lines, session_json, session_table, spending_json, spending_table

_SHOWN = 40
_Row = TypeVar("_Row")


@click.command()
@click.option(
    "--by",
    type=click.Choice(["day", "week", "model"]),
    help="Tokens and time by UTC day, by week from Monday, or by model.",
)
@click.option(
    "--sort",
    type=click.Choice(["date", "tokens", "time", "errors"]),
    default="date",
    show_default=True,
    help="By date the latest comes last; otherwise the greatest comes first. Tokens are input and output together.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    help=f"Only the latest or greatest so many: {_SHOWN} sessions, or all with --json or --by.",
)
@json_option
@reads_history
def command(history: History, by: str | None, sort: str, limit: int | None, as_json: bool) -> None:
    """List sessions, with their tokens and time.

    Input leaves out what was read from the cache, which costs far less.

    \b
    Examples:
      retro sessions --by week
      retro sessions --since 2026-03-02 --until 2026-03-08 --sort tokens --limit 10
    """
    if by and sort == "errors":
        raise click.UsageError("Errors are counted by session. Leave --by out, or sort by tokens or time.")
    sessions, hidden = history.sessions(), history.signal_counts(HiddenFailure)
    errors = {session.id: session.tool_errors + hidden.get(session.id, 0) for session in sessions}
    days, models = spending(sessions, history.scope)
    spent = {"day": days, "week": spending(sessions, history.scope, week_of)[0], "model": models}
    total = spending(sessions, history.scope, lambda _: "all")[0].get("all", Spent())
    sizes: dict[str, Callable[[Session], float]] = {
        "tokens": lambda session: session.input_tokens + session.output_tokens,
        "time": lambda session: session.active_seconds,
        "errors": lambda session: errors[session.id],
    }
    by_date = sorted(sessions, key=lambda session: session.started)
    shown = _chosen(by_date, sizes.get(sort), limit or (None if as_json else _SHOWN))
    if as_json:
        print_json(
            {
                "sessions": [session_json(session, hidden.get(session.id, 0)) for session in shown],
                **{f"{name}s": spending_json(name, rows) for name, rows in spent.items()},
                "total": total,
                "coverage": history.coverage.as_json(),
            }
        )
        return
    if by:
        rows = _chosen_spending(spent[by], "tokens" if (by, sort) == ("model", "date") else sort, limit)
        lines, left_out = spending_table(by, rows, total), len(spent[by]) - len(rows)
    else:
        topics = {session.id: _topic(history, session) for session in shown}
        lines, left_out = session_table(shown, sessions, errors, topics), len(sessions) - len(shown)
    lines += ["", f"The total includes {left_out:,} more. --limit N shows them."] * bool(left_out)
    echo("\n".join([*lines, "", *coverage_lines(history.coverage)]))


def _chosen(rows: list[_Row], size: Callable[[_Row], float] | None, limit: int | None) -> list[_Row]:
    """The greatest first; with no `size`, the last ones in their order."""
    return sorted(rows, key=size, reverse=True)[:limit] if size else rows[-(limit or 0) :]


def _chosen_spending(spent: Mapping[str, Spent], sort: str, limit: int | None) -> dict[str, Spent]:
    sizes: dict[str, Callable[[str], float]] = {
        "tokens": lambda name: spent[name].input_tokens + spent[name].output_tokens,
        "time": lambda name: spent[name].active_seconds,
    }
    return {name: spent[name] for name in _chosen(list(spent), sizes.get(sort), limit)}


def _topic(history: History, session: Session) -> str:
    if session.expired:
        return "(past the retention period)"
    if not session.attended:
        return session.title or "(no person wrote in it)"
    return session.title or next((step.text for _, step in history.messages(session)), "")
