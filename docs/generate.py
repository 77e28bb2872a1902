"""Writes the command reference, and the demo's output into the README: python docs/generate.py"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from agent_retro.base.aliases import ALIASES
from agent_retro.cli.main import COMMANDS, retro
from agent_retro.cli.scope import reads_history

REFERENCE = Path(__file__).with_name("reference.md")
README = Path(__file__).parents[1] / "README.md"
SAMPLE_FINDINGS = 2
INTRODUCTION = """\
# Command reference

<!-- Written by docs/generate.py. Change a command's help, and run that. -->

Every command takes `--json`, and then prints [one object](json.md). Results go to stdout, progress to stderr.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | An expected failure, with its cause on stderr |
| 2 | Wrong usage |
| 3 | No transcripts |
| 130 | Interrupted |
"""
_SCOPE = click.command()(reads_history(lambda history: None))
_SCOPE_FLAGS = {option.opts[0] for option in _SCOPE.params}


def commands(command: click.Command = retro, path: str = "retro") -> Iterator[tuple[str, click.Command]]:
    """Every command and subcommand, with the words that call it."""
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            if (inner := command.get_command(context, name)) and not inner.hidden:
                yield f"{path} {name}", inner
                yield from commands(inner, f"{path} {name}")


def reference() -> str:
    summaries = [
        f"| [`{name}`](#retro-{name}) | {summary} |" for group in COMMANDS.values() for name, summary in group.items()
    ]
    aliases = [f"| `retro {flag}` | `retro {' '.join(words)}` |" for flag, words in ALIASES.items()]
    parts = [
        INTRODUCTION,
        "\n".join(["| Command | Job |", "|---|---|", *summaries, ""]),
        "\n".join(["| Alias | For |", "|---|---|", *aliases, ""]),
        f"## Scope options\n\n```text\n{_options(_SCOPE, _SCOPE.params)}```\n",
    ]
    return "\n".join([*parts, *(_section(path, command) for path, command in commands())])


def _section(path: str, command: click.Command) -> str:
    context = click.Context(command, info_name=path)
    formatter = click.HelpFormatter(width=110)
    command.format_usage(context, formatter)
    command.format_help_text(context, formatter)
    scoped = {option.opts[0] for option in command.params} >= _SCOPE_FLAGS
    shared = {"--json", *(_SCOPE_FLAGS if scoped else ())}
    options = _options(command, [option for option in command.params if option.opts[0] not in shared])
    text = "\n".join(filter(None, (formatter.getvalue(), options)))
    return f"## {path}\n\n```text\n{text}```\n" + "\nIt takes the [scope options](#scope-options).\n" * scoped


def _options(command: click.Command, options: list[click.Parameter]) -> str:
    formatter = click.HelpFormatter(width=110)
    if records := [record for option in options if (record := option.get_help_record(click.Context(command)))]:
        with formatter.indentation():
            formatter.write_dl(records)
    return formatter.getvalue()


def readme() -> str:
    """The README with the opening of today's demo."""
    demo = subprocess.run([sys.executable, "-m", "agent_retro", "demo"], capture_output=True, check=True)
    opening = demo.stdout.decode().replace("\r", "").partition(f"\n {SAMPLE_FINDINGS + 1}  ")[0]
    sample = f"$ retro demo\n{opening}…\n```"
    return re.sub(
        r"\$ retro demo\n.*?```", lambda _: sample, README.read_text(encoding="utf-8"), count=1, flags=re.DOTALL
    )


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8", newline="\n")
    README.write_text(readme(), encoding="utf-8", newline="\n")
