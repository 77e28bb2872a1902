from __future__ import annotations

import json
import os
import sys
from typing import Any

import click

from agent_retro.base.logs import logged_sessions
from agent_retro.base.projects import find_project
from agent_retro.base.text import decode_text
from agent_retro.cli.open_history import open_history
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import current_session, reads_history
from agent_retro.history.history import History
from agent_retro.history.scope import Scope
from agent_retro.interview.answers import check_said, propose_answer, record_answer
from agent_retro.interview.batches import close_batch, open_batch
from agent_retro.interview.ledger import Outcome
from agent_retro.views.batch import NOTHING_WAITS, QUIET, batch_json, closing_line, question_lines, recap_lines
from agent_retro.views.output import echo, print_json, styled
from agent_retro.views.proposal import proposal_json, proposal_text
from agent_retro.views.suggestions import suggesting


@click.command()
@click.option("--session", metavar="ID", help="The current session. Inside an agent it is known without this.")
@click.option("--new", "anew", is_flag=True, help="Gather afresh, even if an interview is under way.")
@json_option
@reads_history(required=False)
def _recap(history: History, session: str | None, anew: bool, as_json: bool) -> None:
    batch, unsaved = open_batch(history, _named(history, session) if session else current_session(), anew=anew)
    if as_json:
        print_json({**batch_json(batch), "unsaved": unsaved or None})
    elif not batch.sessions:
        echo(suggesting(NOTHING_WAITS))
    else:
        echo("\n".join([*recap_lines(batch), "", *question_lines(batch), ""]))
        if unsaved:
            echo(styled(f"This batch is not saved, so it cannot take answers yet. {unsaved}", "warn"))
        elif batch.quiet:
            echo(f"{QUIET} `retro batch skip` closes this without an interview.")
        else:
            echo("`retro batch answer N TEXT` keeps an answer. `retro batch finish` or `retro batch skip` closes this.")
            if not current_session():
                echo(suggesting("At a terminal, `retro interview` asks the questions one at a time."))


def _named(history: History, name: str) -> str:
    logged = [session for session in logged_sessions() if session.startswith(name)]
    return logged[0] if len(logged) == 1 else history.session(name).id


@click.group(invoke_without_command=True, params=list(_recap.params))
@click.pass_context
def command(context: click.Context, /, **options: Any) -> None:
    """Recap the current session and the worthy ones that wait, with the questions to ask about them.

    The batch is saved, and the commands below work on it.

    \b
    Example:
      retro batch
      retro batch answer 1 "The staging database is shared, so never reset it"
      retro batch finish
    """
    if context.invoked_subcommand is None:
        context.invoke(_recap, **options)


@command.command()
@click.argument("number", type=int)
@click.argument("text")
@click.option("--asked", metavar="TEXT", default="", help="The question as it was put, if in other words.")
@click.option("--lesson", metavar="TEXT", help="Also propose this line, with the answer as its evidence.")
@click.option("--why", metavar="TEXT", default="", help="The lesson's reason. By default, the answer.")
@click.option("--how", metavar="TEXT", default="", help="When and how to apply the lesson.")
@json_option
def answer(number: int, text: str, asked: str, lesson: str | None, why: str, how: str, as_json: bool) -> None:
    """Store the user's answer to a question, so that a proposal can cite it.

    TEXT is the answer word for word, or - for stdin.

    \b
    Example:
      retro batch answer 2 'That file is generated' --lesson 'Edit schema.sql, not models.py.'
    """
    text = decode_text(sys.stdin.buffer.read() if text == "-" else os.fsencode(text))
    with open_history(Scope(), required=False, quiet=True) as history:
        check_said(history, current_session(), text)
        evidence = record_answer(history, number, text, asked=decode_text(os.fsencode(asked)))
        proposal = propose_answer(history, evidence, lesson, why, how) if evidence and lesson else None
    cited = [{"session": evidence.session, "step": evidence.step, "quote": evidence.quote}] if evidence else []
    if as_json:
        print_json({"question": number, "evidence": cited, "proposal": proposal and proposal_json(proposal)})
    elif proposal:
        echo(f"{proposal_text(proposal)}\n\nNothing is written yet. `retro apply {proposal.id}` approves it.")
    elif cited:
        echo(f'Stored. A proposal can cite it with\n  "evidence": {json.dumps(cited, ensure_ascii=False)}')
    else:
        echo("Nothing to keep.")


@command.command()
@json_option
def finish(as_json: bool) -> None:
    """Close the interview: its sessions are not asked about again.

    \b
    Example:
      retro batch finish
    """
    _close("finished", as_json)


@command.command()
@json_option
def skip(as_json: bool) -> None:
    """Close the batch without an interview.

    \b
    Example:
      retro batch skip
    """
    _close("skipped", as_json)


def _close(outcome: Outcome, as_json: bool) -> None:
    batch, entry = close_batch(find_project(os.getcwd()), outcome)
    if as_json:
        sessions = list(entry.sessions)
        print_json({"outcome": entry.outcome, "date": entry.date, "sessions": sessions, "queued": batch.queued})
    else:
        echo(closing_line(batch, entry))
