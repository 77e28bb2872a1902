from __future__ import annotations

import click

from agent_retro.base.text import count
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.history.spending import spending
from agent_retro.signals.failures import HiddenFailure
from agent_retro.transcripts.model import Session
from agent_retro.views.output import echo, print_json
from agent_retro.views.sessions import coverage_lines, session_json, session_table, spending_json, spending_table

_SHOWN = 40


@click.command()
@click.option("--by", type=click.Choice(["day", "model"]), help="Tokens and time by UTC day, or by model.")
@click.option(
    "--sort",
    type=click.Choice(["date", "tokens", "time", "errors"]),
    default="date",
    show_default=True,
    help="The latest or the greatest comes last.",
)
@click.option("--limit", type=click.IntRange(min=1), help=f"Only the last so many: {_SHOWN}, or all with --json.")
@json_option
@reads_history
def command(history: History, by: str | None, sort: str, limit: int | None, as_json: bool) -> None:
    """List sessions, with their tokens and time.

    \b
    Examples:
      retro sessions --sort tokens --limit 10
      retro sessions --by day --since 2w
    """
    hidden = history.signal_counts(HiddenFailure)
    days, models = spending(history.sessions(), history.scope)
    keys = {
        "date": lambda session: session.started,
        "tokens": lambda session: session.output_tokens,
        "time": lambda session: session.active_seconds,
        "errors": lambda session: session.tool_errors + hidden.get(session.id, 0),
    }
    sessions = sorted(history.sessions(), key=keys[sort])
    shown = sessions[-(limit or (0 if as_json else _SHOWN)) :]
    if as_json:
        print_json(
            {
                "sessions": [session_json(session, hidden.get(session.id, 0)) for session in shown],
                "days": spending_json("day", days),
                "models": spending_json("model", models),
                "coverage": history.coverage.as_json(),
            }
        )
        return
    if by:
        lines = spending_table(by, days if by == "day" else models)
    else:
        lines = session_table(shown, hidden, {session.id: _topic(history, session) for session in shown})
        if len(shown) < len(sessions):
            lines += ["", f"{len(shown)} of {count(len(sessions), 'session')}. --limit N shows more."]
    echo("\n".join([*lines, "", *coverage_lines(history.coverage)]))


def _topic(history: History, session: Session) -> str:
    if session.expired:
        return "(past the retention period)"
    if not session.attended:
        return session.title or "(no person wrote in it)"
    return session.title or next((step.text for _, step in history.messages(session)), "")
