from __future__ import annotations

import click

from agent_retro.cli.options import json_option, session_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.signals.failures import Failure
from agent_retro.views.listings import failure_json, failure_line
from agent_retro.views.output import print_result


@click.command()
@session_option
@click.option("--no-routine", is_flag=True, help="Leave out those that are part of the work, such as a red test.")
@click.option("--limit", type=click.IntRange(min=1), help="Only the latest so many.")
@json_option
@reads_history
def command(history: History, session_name: str | None, no_routine: bool, limit: int | None, as_json: bool) -> None:
    """List the calls that failed, oldest first, also those whose failure a pipe hid.

    \b
    Examples:
      retro failures --no-routine --since 7d
      retro failures --session 3f9a21c0
    """
    failures = history.signals(Failure, history.session(session_name) if session_name else None)
    rows = [(session, failure) for session, failure in failures if not (no_routine and failure.routine)]
    rows = sorted(rows, key=lambda row: row[1].time)[-(limit or 0) :]
    fields = {"failures": [failure_json(*row) for row in rows], "coverage": history.coverage.as_json()}
    lines = [failure_line(*row) for row in rows] or ["No such call is recorded as failed."]
    print_result(as_json, fields, *lines, *history.coverage.gaps())
