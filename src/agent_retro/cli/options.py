"""Options that commands share."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from typing import Any

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.text import decode_text

Command = Callable[..., Any]


def is_attended() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def _session_of(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    """A citation names its session too."""
    return name and re.sub(r":\d+(?:-\d+)?$", "", name)


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
session_option = click.option(
    "--session", "session_name", metavar="ID", callback=_session_of, help="Only this session."
)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator for several options, which --help lists in this order."""

    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def read_input(source: str, limit: int) -> str:
    """The text that --file names, or with - that of stdin. A pipe is welcome, so only the size is limited."""
    name = "stdin" if source == "-" else source
    try:
        with click.open_file(os.path.expanduser(source), "rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise RetroError(f"Cannot read {name}: {error.strerror}.") from error
    if len(content) > limit:
        raise RetroError(f"{name} is over the limit of {limit:,} bytes.")
    return decode_text(content)
