from __future__ import annotations

from pathlib import Path

import click

from agent_retro.cli.options import json_option
from agent_retro.cli.saving import save_out
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.lessons.page import gather_page
from agent_retro.views.digest import DEFAULT_BUDGET, LEAST_BUDGET, write_digest
from agent_retro.views.output import echo, plain, print_json


@click.command()
@click.option(
    "--budget",
    type=click.IntRange(min=LEAST_BUDGET),
    default=DEFAULT_BUDGET,
    show_default=True,
    metavar="TOKENS",
    help="The most that it may cost to read, by a cautious estimate.",
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Write it to this file.")
@json_option
@reads_history(own_session=False)
def command(history: History, budget: int, out: Path | None, as_json: bool) -> None:
    """The retrospective's evidence as Markdown for a model. It leaves out the session that it is run from.

    \b
    Example:
      retro digest --budget 4000 --out digest.md
    """
    digest = write_digest(gather_page(history, None), budget)
    if out:
        save_out(str(out), plain(digest.markdown).encode())
    if as_json:
        print_json({**vars(digest), "budget": budget, "file": out and out.absolute()})
    else:
        echo(f"Wrote about {digest.tokens:,} tokens to {out}." if out else digest.markdown.removesuffix("\n"))
