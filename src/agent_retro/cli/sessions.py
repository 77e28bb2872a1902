from __future__ import annotations

import click

from agent_retro.agents.model import Session
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.history.spending import Spent, spending, total_spent, week_of
from agent_retro.signals.failures import HiddenFailure
from agent_retro.views.output import echo, print_json
from agent_retro.views.sessions import coverage_lines, session_json, session_table, spending_json, spending_table

_SHOWN = 40


@click.command()
@click.option(
    "--by",
    type=click.Choice(["day", "week", "model"]),
    help="Tokens and time by day, by week from Monday, or by model.",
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
    total = total_spent(sessions, history.scope)

    def size(row: Session | Spent) -> float:
        if sort == "errors" and isinstance(row, Session):
            return errors[row.id]
        return row.active_seconds if sort == "time" else row.input_tokens + row.output_tokens

    most = limit or (None if as_json else _SHOWN)
    shown = sessions[-(most or 0) :] if sort == "date" else sorted(sessions, key=size, reverse=True)[:most]
    if as_json:
        listed = [session_json(session, hidden.get(session.id, 0)) for session in shown]
        periods = {f"{name}s": spending_json(name, rows) for name, rows in spent.items()}
        return print_json({"sessions": listed, **periods, "total": total, "coverage": history.coverage.as_json()})
    if by:
        rows, in_order = list(spent[by].items()), sort == "date" and by != "model"
        rows = rows[-(limit or 0) :] if in_order else sorted(rows, key=lambda row: -size(row[1]))[:limit]
        lines, left_out = spending_table(by, dict(rows), total), len(spent[by]) - len(rows)
    else:
        topics = {session.id: _topic(history, session) for session in shown}
        lines, left_out = session_table(shown, sessions, errors, topics), len(sessions) - len(shown)
    lines += ["", f"The total includes {left_out:,} more; a larger --limit shows them."] * bool(left_out)
    return echo("\n".join([*lines, "", *coverage_lines(history.coverage)]))


def _topic(history: History, session: Session) -> str:
    if session.expired:
        return "(past the retention period)"
    if not session.attended:
        return session.title or "(no person wrote in it)"
    return session.title or next((step.text for _, step in history.messages(session)), "")
