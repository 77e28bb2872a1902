from __future__ import annotations

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from agent_retro.cli.options import json_option
from agent_retro.views.output import print_json

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@json_option
@click.pass_context
def command(context: click.Context, shell: str, as_json: bool) -> None:
    """Print the script that completes commands and options.

    \b
    Examples:
      eval "$(retro completion bash)"    in ~/.bashrc; likewise for zsh
      retro completion fish > ~/.config/fish/completions/retro.fish
    """
    script = _SHELLS[shell](context.find_root().command, {}, "retro", "_RETRO_COMPLETE").source()
    if as_json:
        print_json({"shell": shell, "script": script})
    else:
        click.echo(script)
