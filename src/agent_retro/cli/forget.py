from __future__ import annotations

import os
import re
import sys
import time

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.logs import forget_logs, logged_sessions, sessions_started_in
from agent_retro.base.text import count
from agent_retro.cli.opening import open_history
from agent_retro.cli.options import json_option
from agent_retro.history.forgetting import damaged_copies, forget
from agent_retro.history.history import History
from agent_retro.history.scope import Scope, belongs_to, is_within
from agent_retro.lessons.store import forget_evidence
from agent_retro.signals.pushback.teaching import forget_labels
from agent_retro.study.log import forget_studies
from agent_retro.views.output import echo, print_json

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

    Lessons and decisions are kept, without their quotes from those sessions. To stop recording a project's future
    sessions too, exclude it in the settings.

    \b
    Examples:
      retro forget 3f9a21c0
      retro forget --project
    """
    if sum(map(bool, (names, project, source, everything))) != 1:
        raise click.UsageError("Name sessions, or give one of --project, --from and --everything.")
    with open_history(Scope(), required=False, quiet=True) as history:
        stored, here = history.stored_sessions(), history.project
        logs: list[str] = []
        before: dict[str, float] = {}
        if everything:
            chosen, logs, before = [one.id for one in stored], logged_sessions(), {"": time.time()}
        elif project:
            chosen = [one.id for one in stored if belongs_to(here, one.project_id, one.project)]
            logs, before = sessions_started_in([str(here.root), *here.roots]), {here.id: time.time()}
        elif source:
            folder = os.path.realpath(os.path.expanduser(source))
            chosen = [one.id for one in stored if any(is_within(file, folder) for file in one.files)]
            if not chosen:
                raise RetroError(f"No stored session was read from {folder}.")
        else:
            chosen = list(dict.fromkeys(_session_id(history, name) for name in names))
        # Where nobody can be asked, naming a session is approval enough.
        if not yes and (not names or sys.stdin.isatty()):
            whose = "" if names else f" of {here.name if project else source or 'all projects'}"
            _confirm(count(len(chosen), "stored session") + whose)
        doomed = {*chosen, *logs, *(alias for one in stored if one.id in chosen for alias in one.aliases)}
        forget(history.database, sorted(doomed), before)
        forget_logs(doomed)
        forget_evidence(doomed)
        forget_studies(doomed)
        forget_labels(doomed)
        copies = damaged_copies(history.database)
    if as_json:
        print_json({"forgotten": chosen, "damaged_copies": copies})
        return
    echo(f"Forgot {count(len(chosen), 'session')}. The agents' own transcripts were not touched.")
    for copy in copies:
        echo(f"{copy} was set aside as damaged and may still hold that text. Delete it if you no longer need it.")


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
