"""The ways to give a trigger on the command line."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.toml import parse_toml
from agent_retro.cli.options import together
from agent_retro.guards.files import read_toml
from agent_retro.triggers.parsing import parse_trigger

# The command passes what these give to `written_trigger`.
trigger_options = together(
    click.option("--command", "commands", multiple=True, metavar="LINE", help="A command, as typed. Repeatable."),
    click.option("--unless", "exceptions", multiple=True, metavar="LINE", help="A command to let pass. Repeatable."),
    click.option("--trigger", "inline", metavar="TOML", help="Any trigger, such as 'edit = \"dist/\"'."),
    click.option("--file", metavar="FILE", type=click.Path(path_type=Path), help="A TOML file with a [trigger]."),
)


def written_trigger(
    commands: tuple[str, ...], exceptions: tuple[str, ...], inline: str | None, file: Path | None
) -> dict[str, Any]:
    """A checked trigger under `trigger`, beside whatever else the file holds. Empty if no option was given."""
    if sum(map(bool, (commands, inline is not None, file))) > 1:
        raise click.UsageError("Give one of --command, --trigger and --file.")
    if exceptions and not commands:
        raise click.UsageError("--unless goes with --command.")
    if commands:
        trigger: dict[str, Any] = {"command": commands[0] if len(commands) == 1 else list(commands)}
        written = {"trigger": trigger | ({"unless": {"command": list(exceptions)}} if exceptions else {})}
    elif file:
        written = read_toml(file)[1]
        if "trigger" not in written:
            raise RetroError(f'{file} has no [trigger], such as command = "git stash".')
    elif inline is not None:
        written = {"trigger": _inline(inline)}
    else:
        return {}
    parse_trigger(written["trigger"], str(file or ""))
    return written


def _inline(text: str) -> Any:
    """Lines of TOML, or the inside of an inline table, with or without its braces."""
    fault = ""
    for form in (text, f"trigger = {text}", f"trigger = {{{text}}}"):
        try:
            written = parse_toml(form)
        except ValueError as error:
            fault = fault or str(error)[:200]
        else:
            return written.get("trigger", written)
    raise RetroError(f"--trigger is not valid TOML: {fault}. It looks like this: 'command = \"git stash\"'.")
