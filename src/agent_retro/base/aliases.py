"""The flags of the session-retrospective script, and the commands that they stand for. On the hook's path."""

from __future__ import annotations

ALIASES = {
    "--analyze": ["skills"],
    "--dashboard": ["skills"],
    "--improve-skill": ["skills", "update"],
    "--auto-update": ["skills", "update"],
}


def with_command(arguments: list[str]) -> list[str]:
    """Bare options belong to `findings`, unless one of them is an alias."""
    if arguments and (not arguments[0].startswith("-") or arguments[0] in ("-h", "--help", "--version")):
        return arguments[:1] if arguments[0].startswith("-") else arguments
    for flag in reversed(ALIASES):
        for position, argument in enumerate(arguments):
            name, _, value = argument.partition("=")
            if name == flag:
                rest = [other for other in arguments[:position] + arguments[position + 1 :] if other not in ALIASES]
                return [*ALIASES[flag], *([value] if value else []), *rest]
    return ["findings", *arguments]
