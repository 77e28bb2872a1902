from __future__ import annotations

import click

from agent_retro.base.text import count
from agent_retro.cli.open_history import open_history
from agent_retro.cli.options import json_option
from agent_retro.history.adoption import adopt, release
from agent_retro.history.scope import Scope
from agent_retro.views.output import print_result


@click.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER]...")
@click.option("--undo", is_flag=True, help="Stop counting the sessions that ran in these folders.")
@json_option
def command(folders: tuple[str, ...], undo: bool, as_json: bool) -> None:
    """Count sessions from another folder as this project's.

    Without a folder, it takes those that look like this project's and that retro could not prove to be: from an old
    name of the folder, a removed worktree or a container.

    \b
    Example:
      retro adopt
    """
    if undo and not folders:
        raise click.UsageError("--undo needs the folder that the sessions ran in.")
    with open_history(Scope(), required=False) as history:
        moved = (release if undo else adopt)(history, folders)
    verb = "Gave up" if undo else "Adopted"
    text = "\n".join(f"{verb} {count(number, 'session')} from {folder}." for folder, number in moved.items())
    text += "\n`retro adopt --undo FOLDER` gives them up again." if moved and not undo else ""
    none = "No other sessions look like this project's. `retro adopt FOLDER` takes those of a folder that you name."
    print_result(as_json, {"sessions": moved.total(), "folders": moved}, text or none)
