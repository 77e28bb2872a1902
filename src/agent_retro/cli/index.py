from __future__ import annotations

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import recording_disabled
from agent_retro.base.text import count
from agent_retro.cli.open_history import open_history
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import from_option, source_paths
from agent_retro.history.scope import Scope
from agent_retro.views.output import echo, print_json
from agent_retro.views.sessions import coverage_lines


@click.command()
@click.option("--all-projects", is_flag=True, help="Every project, not only this one.")
@click.option("--quiet", is_flag=True, help="Print nothing but errors.")
@from_option
@json_option
def command(all_projects: bool, quiet: bool, sources: tuple[str, ...], as_json: bool) -> None:
    """Update the stored history now.

    Every reading command does this for itself. Run it from a scheduler to keep transcripts from expiring unread.

    \b
    Example:
      retro index --all-projects --quiet
    """
    with open_history(Scope(all_projects, source_paths(sources)), required=False, quiet=quiet) as history:
        database, sessions = history.database, len(history.sessions())
        if database.unsaved and not recording_disabled():
            raise RetroError(f"The history was not updated: {database.unsaved}.")
        updated = 0 if database.unsaved else history.updated_sessions
        if as_json:
            coverage = history.coverage.as_json()
            print_json({"index": database.path, "sessions": sessions, "updated": updated, "coverage": coverage})
        elif not quiet:
            echo(f"{count(sessions, 'session')}, {updated:,} updated, in {database.path}.")
            echo("\n".join(coverage_lines(history.coverage)))
