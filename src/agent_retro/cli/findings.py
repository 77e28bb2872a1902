from __future__ import annotations

import click

from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.lessons.page import gather_page
from agent_retro.views.output import echo, print_json
from agent_retro.views.page import PAGE_ITEMS, page_json, page_lines


@click.command()
@click.option("--limit", type=click.IntRange(min=1), default=PAGE_ITEMS, show_default=True, help="So many findings.")
@json_option
@reads_history
def command(history: History, limit: int, as_json: bool) -> None:
    """The retrospective: what keeps going wrong, best first. `retro` alone runs it.

    \b
    Examples:
      retro
      retro findings --since 2w --limit 20
    """
    show_page(history, limit, as_json)


def show_page(history: History, limit: int = PAGE_ITEMS, as_json: bool = False) -> None:
    page = gather_page(history, limit)
    if as_json:
        print_json(page_json(page))
    else:
        echo("\n".join(page_lines(page)))
