from __future__ import annotations

import click

from agent_retro.cli.options import json_option, session_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.signals.pushback import Reaction
from agent_retro.views.listings import message_json, message_line
from agent_retro.views.output import print_result


@click.command()
@click.option("--pushback", is_flag=True, help="Only corrections and reports of failure.")
@click.option("--durable", is_flag=True, help="Only messages that state a lasting rule or preference.")
@session_option
@click.option("--limit", type=click.IntRange(min=1), help="Only the latest so many.")
@json_option
@reads_history
def command(
    history: History, pushback: bool, durable: bool, session_name: str | None, limit: int | None, as_json: bool
) -> None:
    """List what was typed to the agent, oldest first.

    \b
    Example:
      retro messages --pushback --since 7d
    """
    only = history.session(session_name) if session_name else None
    reactions = {(session.id, reaction.step): reaction for session, reaction in history.signals(Reaction, only)}
    rows = [(session, step, reactions.get((session.id, step.number))) for session, step in history.messages(only)]
    rows = [row for row in rows if not pushback or (row[2] and row[2].pushback)]
    rows = [row for row in rows if not durable or (row[2] and row[2].durable)][-(limit or 0) :]
    fields = {"messages": [message_json(*row) for row in rows], "coverage": history.coverage.as_json()}
    print_result(as_json, fields, "\n".join(message_line(*row) for row in rows) or "No such messages.")
