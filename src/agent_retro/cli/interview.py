from __future__ import annotations

import sys

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.text import count
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import current_session, reads_history
from agent_retro.cli.walking import walk
from agent_retro.findings.model import Evidence
from agent_retro.history.history import History
from agent_retro.interview.answers import propose_answer, record_answer, stated_rule
from agent_retro.interview.batches import close_batch, open_batch
from agent_retro.interview.model import Batch
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.store import list_proposals
from agent_retro.views.batch import NOTHING_WAITS, QUIET, batch_json, closing_line, question_lines, recap_lines
from agent_retro.views.output import echo, print_json, styled


@click.command()
@click.option("--new", "anew", is_flag=True, help="Gather afresh, even if an interview is under way.")
@json_option
@reads_history(required=False)
def command(history: History, anew: bool, as_json: bool) -> None:
    """Answer a few questions about recent work, and keep the answers that the agent should know.

    It needs no model. Stop whenever you like: the next run goes on from there. Without a terminal it only lists the
    questions.

    \b
    Example:
      retro interview
    """
    batch, unsaved = open_batch(history, current_session(), anew=anew)
    if as_json:
        print_json({**batch_json(batch), "unsaved": unsaved or None})
        return
    if not batch.sessions:
        echo(NOTHING_WAITS)
        return
    echo("\n".join([*recap_lines(batch), ""]))
    if unsaved:
        raise RetroError(unsaved)
    if not sys.stdin.isatty():
        echo("\n".join([*question_lines(batch), "", "Run this at a terminal to answer, or use `retro batch answer`."]))
    elif batch.quiet and not batch.begun and click.confirm(f"{QUIET} Skip the interview?", default=True):
        echo(closing_line(*close_batch(history.project, "skipped")))
    else:
        _ask(history, batch)
        proposals = _proposals_of(history, batch)
        echo(f"{count(len(proposals), 'lesson')} to review." if proposals else "Nothing to keep: a clean batch.")
        if proposals:
            walk(history, proposals)
        echo(closing_line(*close_batch(history.project, "finished")))


def _ask(history: History, batch: Batch) -> None:
    echo(styled("Press Enter where there is nothing notable.\n", "faint"))
    for number, question in enumerate(batch.questions, 1):
        if not question.answered:
            echo(styled(click.wrap_text(f"{number} of {len(batch.questions)}. {question.text}"), "strong"))
            if evidence := record_answer(history, number, answer := _line(">")):
                _draft(history, evidence, stated_rule(question, answer))
            echo()


def _draft(history: History, evidence: Evidence, rule: str) -> None:
    echo(f"As a rule for the agent: {rule}")
    while (lesson := _line("Enter keeps that, - keeps nothing, or word it yourself:")) != "-":
        try:
            propose_answer(history, evidence, lesson or rule, how=_line("When does it apply? (optional)"))
            return
        except RetroError as error:
            echo(styled(str(error), "warn"))


def _proposals_of(history: History, batch: Batch) -> list[Proposal]:
    """Also those from before an interruption."""
    undecided = (proposal for proposal in list_proposals(history.project) if proposal.state == "open")
    return [proposal for proposal in undecided if any(cited.session == batch.id for cited in proposal.evidence)]


def _line(prompt: str) -> str:
    return str(click.prompt(prompt, default="", show_default=False, prompt_suffix=" ")).strip()
