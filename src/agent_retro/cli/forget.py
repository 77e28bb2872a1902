from __future__ import annotations

import re
import sys

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.logs import logged_sessions
from agent_retro.base.text import count
from agent_retro.cli.open_history import open_history
from agent_retro.cli.options import json_option
from agent_retro.history.forgetting import Erasure, damaged_copies, erasure_of_project, erasure_of_source, forget
from agent_retro.history.history import History
from agent_retro.history.scope import Scope
from agent_retro.views.output import print_result

_WHOLE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@click.command()
@click.argument("names", nargs=-1, metavar="[SESSION]...")
@click.option("--project", is_flag=True, help="Every session of this project so far.")
@click.option("--from", "source", metavar="PATH", help="Every session that was read from this file or folder.")
@click.option("--everything", is_flag=True, help="Every session of every project so far.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
def command(
    names: tuple[str, ...], project: bool, source: str | None, everything: bool, yes: bool, as_json: bool
) -> None:
    """Delete stored history for good. It is not read again, though its transcripts stay where they are.

    What you approved stays, without its quotes. A waiting proposal that was drafted from those sessions is withdrawn.
    To stop recording a project's future sessions too, exclude it in the settings.

    \b
    Examples:
      retro forget 3f9a21c0
      retro forget --project
    """
    if sum(map(bool, (names, project, source, everything))) != 1:
        raise click.UsageError("Name sessions, or give one of --project, --from and --everything.")
    with open_history(Scope(), required=False, quiet=True) as history:
        stored = history.stored_sessions()
        if everything:
            erasure = Erasure(stored, logged_sessions(), "")
        elif project:
            erasure = erasure_of_project(stored, history.project)
        elif source:
            erasure = erasure_of_source(stored, source)
        else:
            ids = dict.fromkeys(_session_id(history, name) for name in names)
            erasure = Erasure([session for session in stored if session.id in ids], list(ids))
        chosen = erasure.logged if names else [session.id for session in erasure.sessions]
        # Where nobody can be asked, naming a session is approval enough.
        if not yes and (not names or sys.stdin.isatty()):
            whose = "" if names else f" of {history.project.name if project else source or 'all projects'}"
            _confirm(count(len(chosen), "stored session") + whose)
        notes = forget(history.database, erasure)
        copies = damaged_copies(history.database)
    done = (
        f"Forgot {count(len(chosen), 'session')}. The agents' own transcripts, and what you exported, were not touched."
    )
    left = "was set aside as damaged and may still hold that text. Delete it if you no longer need it."
    fields = {"forgotten": chosen, "damaged_copies": copies, "notes": notes}
    print_result(as_json, fields, done, *notes, *(f"{copy} {left}" for copy in copies))


def _session_id(history: History, name: str) -> str:
    """A whole id can be forgotten before it was ever read."""
    try:
        return history.session(name).id
    except RetroError:
        if _WHOLE_ID.fullmatch(name) and name in logged_sessions():
            return name
        raise


def _confirm(what: str) -> None:
    if not sys.stdin.isatty():
        raise RetroError(f"This would delete {what} for good. Add --yes to go ahead.")
    if not click.confirm(f"Delete {what} for good?", err=True):
        raise RetroError("Nothing was deleted.")
