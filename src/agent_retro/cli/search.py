from __future__ import annotations

from typing import get_args

import click

from agent_retro.agents.model import Kind
from agent_retro.cli.options import json_option, session_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.history.search import search
from agent_retro.views.listings import match_json, match_line
from agent_retro.views.output import print_result


@click.command()
@click.argument("terms", nargs=-1, required=True)
@click.option("--kind", "kinds", multiple=True, type=click.Choice(get_args(Kind)), help="Only such steps. Repeatable.")
@session_option
@click.option("--limit", type=click.IntRange(min=1), default=30, show_default=True, help="How many to show.")
@json_option
@reads_history
def command(
    history: History,
    terms: tuple[str, ...],
    kinds: tuple[str, ...],
    session_name: str | None,
    limit: int,
    as_json: bool,
) -> None:
    """Find the steps that hold all of the terms, in any case and any language.

    A term is plain text, never a pattern. What was typed comes first, then the newest.

    \b
    Example:
      retro search "add a test" --kind person
    """
    if not all(term.strip() for term in terms):
        raise click.UsageError("A term is empty. Give the text to look for.")
    only = history.session(session_name) if session_name else None
    matches, total = search(history, terms, kinds, only, limit)
    lines = list(map(match_line, matches)) or [f"No step holds that. {history.coverage.describe()}"]
    lines += ["", f"{len(matches)} of {total:,} steps. --limit N shows more."] * (total > len(matches))
    fields = {"matches": list(map(match_json, matches)), "total": total, "coverage": history.coverage.as_json()}
    print_result(as_json, fields, *lines)
