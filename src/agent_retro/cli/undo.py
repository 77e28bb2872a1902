from __future__ import annotations

import click

from agent_retro.cli.completing import proposal_ids
from agent_retro.cli.decisions import decide_each, ignores_scope
from agent_retro.cli.options import json_option
from agent_retro.lessons.approval import undo
from agent_retro.views.proposal import undone_text


@click.command()
@click.argument("names", metavar="ID...", nargs=-1, required=True, shell_complete=proposal_ids)
@json_option
@ignores_scope
def command(names: tuple[str, ...], as_json: bool) -> None:
    """Take back applied proposals. What you have edited since stays.

    \b
    Example:
      retro undo p-4d5e6f
    """
    # From the latest on, each finds its files as it left them.
    decide_each(names, undo, undone_text, as_json, latest_first=True)
