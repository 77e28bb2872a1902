from __future__ import annotations

import click

from agent_retro.base.text import one_line
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.signals.pushback import Reaction
from agent_retro.transcripts.model import Session, Step
from agent_retro.views.output import date, echo, iso_time, print_json, styled
from agent_retro.views.steps import citation


@click.command()
@click.option("--pushback", is_flag=True, help="Only corrections and reports of failure.")
@click.option("--durable", is_flag=True, help="Only messages that state a lasting rule or preference.")
@click.option("--session", "session_name", metavar="ID", help="Only this session.")
@click.option("--limit", type=click.IntRange(min=1), help="Only the latest so many.")
@json_option
@reads_history
def command(
    history: History, pushback: bool, durable: bool, session_name: str | None, limit: int | None, as_json: bool
) -> None:
    """List what people wrote, oldest first.

    \b
    Example:
      retro messages --pushback --since 7d
    """
    only = history.session(session_name) if session_name else None
    reactions = {(session.id, reaction.step): reaction for session, reaction in history.signals(Reaction, only)}
    rows = [(session, step, reactions.get((session.id, step.number))) for session, step in history.messages(only)]
    rows = [row for row in rows if not pushback or (row[2] and row[2].pushback)]
    rows = [row for row in rows if not durable or (row[2] and row[2].durable)][-(limit or 0) :]
    if as_json:
        print_json({"messages": [_message_json(*row) for row in rows], "coverage": history.coverage.as_json()})
        return
    for session, step, reaction in rows:
        marks = [reaction.kind] * reaction.pushback + ["durable"] * reaction.durable if reaction else []
        flag = styled(f"[{', '.join(marks)}] ", "warn") if marks else ""
        place = styled(f"{citation(session, step.number):<13} {date(step.time)}", "faint")
        echo(f"{place}  {flag}{one_line(step.text, 160)}")
    if not rows:
        echo("No such messages.")


def _message_json(session: Session, step: Step, reaction: Reaction | None) -> dict[str, object]:
    return {
        "session": session.id,
        "step": step.number,
        "file": session.files[step.file] if session.files else "",
        "line": step.line,
        "time": iso_time(step.time),
        "text": step.text,
        "via": step.tag,
        "rewound": step.abandoned,
        "pushback": bool(reaction and reaction.pushback),
        "durable": bool(reaction and reaction.durable),
        "kind": reaction.kind if reaction and reaction.pushback else None,
        "strength": round(reaction.strength, 3) if reaction else 0.0,
        "language": reaction.language if reaction else None,
        "after": {"step": reaction.after_step, "text": reaction.after} if reaction and reaction.after_step else None,
    }
