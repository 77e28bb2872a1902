from __future__ import annotations

import os

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import find_project
from agent_retro.cli.decisions import decide_each, ignores_scope
from agent_retro.cli.options import json_option
from agent_retro.guards.acceptance import guards_of, list_guards
from agent_retro.proposals.approval import undo
from agent_retro.proposals.model import Proposal
from agent_retro.views.proposal import undone_text


@click.command()
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@json_option
@ignores_scope
def command(names: tuple[str, ...], as_json: bool) -> None:
    """Take back applied proposals. What you have edited since stays.

    \b
    Example:
      retro undo p-4d5e6f
    """
    # From the latest on, each finds its files as it left them.
    decide_each(names, undo, _text, as_json, latest_first=True)


def _text(proposal: Proposal) -> str:
    trigger = proposal.lesson.trigger if proposal.lesson else None
    try:
        guards = guards_of(list_guards(find_project(os.getcwd())), proposal.id, trigger)
    except RetroError as error:  # the undo has gone through, and must be reported as such
        return f"{undone_text(proposal, [])}\n{error}"
    return undone_text(proposal, [standing.guard.name for standing in guards if standing.state == "active"])
