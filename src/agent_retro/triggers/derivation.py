"""Triggers that code writes, and triggers put into words."""

from __future__ import annotations

import shlex
from typing import Any

from agent_retro.shell import Command
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.themes import EXAMPLES

_PHRASES = {
    "command": "runs {}",
    "purpose": "runs any {} command",
    "read": "reads {}",
    "edit": "edits {}",
    "path": "touches {}",
    "added": "adds {}",
    "input": "passes {}",
    "folder": "works in {}",
    "tool": "calls {}",
    "error": "fails with {}",
    "output": "prints {}",
    "outcome": "ends {}",
    "pushback": "draws pushback ({})",
    "says": "is told {}",
    "like": "is told something like {}",
    "asks": "has to be told something like {}",
}
_LINKS = {
    "unless": ", unless it ",
    "needs": " before it ",
    "since": ", counted from when it last ",
    "after": ", after it ",
    "without": ", and in that session never ",
}


def command_pattern(command: Command) -> str:
    """A value for `command` that fits whatever has this command's head."""
    return shlex.join(filter(None, (command.program, *command.subcommand, command.script)))


def call_of(written: dict[str, Any]) -> dict[str, Any] | None:
    """The trigger without what only the call's result tells, if that leaves a call which a hook can recognise."""
    rest = {key: value for key, value in written.items() if key not in ("error", "output", "outcome", "chance")}
    named = any(key in rest for key in ("command", "read", "edit", "path"))
    return rest if named and parse_trigger(rest).moment == "before" else None


def describe_trigger(written: dict[str, Any]) -> str:
    """What the agent does when a valid trigger fires: "runs `git push` before it runs any lint command"."""
    parts = [
        phrase.format(" or ".join(_shown(key, value) for value in listed(written[key])))
        for key, phrase in _PHRASES.items()
        if key in written
    ]
    said = " and ".join(parts)
    for key, link in _LINKS.items():
        if written.get(key):
            nested = (" and " if key == "needs" else " or ").join(map(describe_trigger, listed(written[key])))
            said += link + nested.replace(" and runs `", " and `")
    return said


def listed(value: Any) -> list[Any]:
    """A trigger takes one value wherever it takes a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _shown(key: str, value: str) -> str:
    if key in ("purpose", "outcome", "pushback"):
        return value
    if key == "asks":
        return f"“{EXAMPLES.get(value, [value])[0]}”"
    return "any file" if value == "**" else f"`{value}`"
