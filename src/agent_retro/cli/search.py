from __future__ import annotations

from typing import get_args

import click

from agent_retro.base.text import one_line
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.history.search import Match, search
from agent_retro.transcripts.model import Kind
from agent_retro.views.output import date, echo, iso_time, print_json, styled
from agent_retro.views.steps import citation, step_label


@click.command()
@click.argument("terms", nargs=-1, required=True)
@click.option("--kind", "kinds", multiple=True, type=click.Choice(get_args(Kind)), help="Only such steps. Repeatable.")
@click.option("--session", "session_name", metavar="ID", help="Only this session.")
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

    A term is plain text, never a pattern. What people wrote comes first, then the newest.

    \b
    Example:
      retro search "add a test" --kind person
    """
    if not all(term.strip() for term in terms):
        raise click.UsageError("A term is empty. Give the text to look for.")
    only = history.session(session_name) if session_name else None
    matches, total = search(history, terms, kinds, only, limit)
    if as_json:
        print_json({"matches": list(map(_match_json, matches)), "total": total, "coverage": history.coverage.as_json()})
        return
    for match in matches:
        place = styled(f"{citation(match.session, match.step.number):<13} {date(match.step.time)}", "faint")
        echo(f"{place}  {styled(step_label(match.step), 'accent')}  {one_line(match.excerpt, 160)}")
    if total > len(matches):
        echo(f"\n{len(matches)} of {total:,} steps. --limit N shows more.")
    elif not matches:
        echo(f"No step holds that. {history.coverage.describe()}")


def _match_json(match: Match) -> dict[str, object]:
    step = match.step
    return {
        "session": match.session.id,
        "step": step.number,
        "kind": step.kind,
        "time": iso_time(step.time),
        "text": match.excerpt,
    }
