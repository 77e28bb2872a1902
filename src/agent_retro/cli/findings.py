from __future__ import annotations

import click

from agent_retro.cli.judging import judge_options, show_judged_page, show_preview
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.lessons.page import gather_page
from agent_retro.views.output import echo, print_json
from agent_retro.views.page import PAGE_ITEMS, page_json, page_lines


@click.command()
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    help=f"So many findings. [default: the best {PAGE_ITEMS}, but no minor ones]",
)
@judge_options
@json_option
@reads_history
def command(
    history: History, limit: int | None, judge: str | None, judge_model: str | None, judge_preview: bool, as_json: bool
) -> None:
    """The retrospective: what keeps going wrong, best first. `retro` alone runs it.

    \b
    Examples:
      retro
      retro findings --since 2w --limit 20
      retro findings --judge
    """
    most = limit or PAGE_ITEMS
    if judge_preview:
        show_preview(gather_page(history, most), as_json)
    elif judge is not None:
        show_judged_page(gather_page(history, most), most, judge, judge_model or "", as_json)
    elif judge_model:
        raise click.UsageError("--judge-model needs --judge.")
    else:
        show_page(history, limit, as_json)


def show_page(history: History, limit: int | None = None, as_json: bool = False) -> None:
    page = gather_page(history, limit or PAGE_ITEMS, minor=bool(limit) or history.scope.show_all)
    if as_json:
        print_json(page_json(page))
    else:
        echo("\n".join(page_lines(page)))
