from __future__ import annotations

import sys
from pathlib import Path

import click

from agent_retro.base.text import estimate_tokens
from agent_retro.cli.judging import topics
from agent_retro.cli.options import json_option
from agent_retro.cli.saving import save_out
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.retrospective.page import gather_page
from agent_retro.views.digest import DEFAULT_BUDGET, LEAST_BUDGET, write_digest
from agent_retro.views.output import echo, plain, print_json


@click.command()
@click.option("--unread", is_flag=True, help="The next page of messages and failures that the judge has not read.")
@click.option(
    "--check",
    type=click.IntRange(min=1),
    is_flag=False,
    flag_value=1,
    metavar="[PAGE]",
    help="The findings beside all their evidence, for the judge to correct.",
)
@click.option(
    "--budget",
    type=click.IntRange(min=LEAST_BUDGET),
    metavar="TOKENS",
    help=f"The most that it may cost to read, by a cautious estimate. [default: {DEFAULT_BUDGET}, or a full page]",
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Write it to this file.")
@json_option
@reads_history(own_session=False)
def command(
    history: History, unread: bool, check: int | None, budget: int | None, out: Path | None, as_json: bool
) -> None:
    """The retrospective's evidence as Markdown for a model. It leaves out the session that it is run from.

    \b
    Examples:
      retro digest --unread
      retro digest --budget 4000 --out digest.md
    """
    if unread:
        from agent_retro.judge.pages import BYTES_PER_TOKEN, PAGE_BYTES, next_page

        page, pages = next_page(history, topics(), min(PAGE_BYTES, (budget or PAGE_BYTES) * BYTES_PER_TOKEN))
        markdown, tokens = (page.markdown, page.tokens) if page else ("", 0)
        if budget and tokens > budget:
            raise click.UsageError(f"The smallest page costs {tokens:,} tokens. Raise --budget.")
        fields: dict[str, object] = {"page": page and page.id, "pages": pages, "tokens": tokens, "markdown": markdown}
        more = f"{pages - 1} more after it so far. `retro judge --file FILE` takes the answer."
        shown = f"{markdown}\nEnd of {page.id}; {more}" if page else "Nothing is unread."
    elif check:
        from agent_retro.judge.second_look import second_look

        looks = second_look(history, gather_page(history).selection.shown)
        markdown = looks[min(check, len(looks)) - 1].markdown if looks else "There is no finding to check."
        tokens = estimate_tokens(markdown)
        shown = markdown + f"\nGo on with --check {check + 1}." * (check < len(looks))
        fields = {"pages": len(looks), "tokens": tokens, "markdown": markdown}
    else:
        digest = write_digest(gather_page(history, sys.maxsize), budget or DEFAULT_BUDGET)
        markdown, tokens, shown = digest.markdown, digest.tokens, digest.markdown.removesuffix("\n")
        fields = {**vars(digest), "budget": budget or DEFAULT_BUDGET}
    if out:
        save_out(str(out), plain(markdown).encode())
    if as_json:
        print_json({**fields, "file": out and out.absolute()})
    else:
        echo(f"Wrote about {tokens:,} tokens to {out}." if out else shown)
