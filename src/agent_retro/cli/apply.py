from __future__ import annotations

import click

from agent_retro.cli.completing import proposal_ids
from agent_retro.cli.decisions import decide_each, ignores_scope
from agent_retro.cli.options import json_option
from agent_retro.lessons.approval import apply
from agent_retro.views.proposal import applied_text


@click.command()
@click.argument("names", metavar="ID...", nargs=-1, required=True, shell_complete=proposal_ids)
@json_option
@ignores_scope
def command(names: tuple[str, ...], as_json: bool) -> None:
    """Approve proposals and write them. Nothing is committed.

    \b
    Example:
      retro apply p-4d5e6f
    """
    decide_each(names, apply, applied_text, as_json)
