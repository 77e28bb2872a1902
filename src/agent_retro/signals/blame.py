"""Which command of a line a diagnostic is about."""

from __future__ import annotations

import re
from collections.abc import Sequence

from agent_retro.shell import CHECKS, LOOKING, Command
from agent_retro.signals.causes import Cause
from agent_retro.signals.diagnostics import Diagnostic

_ONLINE = re.compile(r"(?:gh|glab|ssh|git (?:fetch|pull|clone|ls-remote|remote show))\b")
# The commands that a cause comes from, the likeliest first.
_PURPOSES: dict[Cause, tuple[str, ...]] = {
    "lint": ("lint", "format", "typecheck", "commit"),
    "compile": ("build", "typecheck", "lint", "test"),
    "test": ("test",),
    "coverage": ("test",),
    "crash": ("test", "build", "run"),
    "git hook": ("commit", "push"),
    "git": ("push", "commit", "vcs"),
    "network": ("push", "install", "fetch", "vcs"),
    "login": ("push",),
}


def blame(commands: Sequence[Command], working: Sequence[Command], diagnostic: Diagnostic | None) -> Command | None:
    """`working` are the commands that do more than look."""
    if diagnostic:
        named = [command for command in commands if _is_named(command, diagnostic, working=command in working)]
        speaking = [command for command in commands if command.program == diagnostic.line.partition(":")[0].strip()]
        fitting = [
            command
            for purpose in _PURPOSES.get(diagnostic.cause, ())
            for command in working
            if command.purpose == purpose
        ]
        # A parser that takes `-name` for a bundle of letters complains of `-n`.
        given = [
            command
            for command in (commands if diagnostic.cause == "option" and not working else ())
            if not diagnostic.subject.startswith("-")
            or any(flag.startswith(diagnostic.subject) for flag in command.flags)
            if command.purpose not in ("navigate", "print")
        ]
        for candidates in ([command for command in named if command in speaking], named, speaking, given, fitting):
            if candidates:
                return candidates[0]
    checks, acting = (
        [command for command in working if command.purpose in CHECKS],
        [command for command in working if command.purpose != "edit"],
    )
    rest = checks or acting or working or commands
    return rest[-1] if rest else None


def is_guess(commands: Sequence[Command], blamed: Command, diagnostic: Diagnostic) -> bool:
    """Whether another command of the line could as well have printed it."""
    if _is_named(blamed, diagnostic, working=True) or diagnostic.line.startswith(blamed.program + ":"):
        return False
    rivals = [command for command in commands if command.head != blamed.head and command.joined_by != "|"]
    if blamed.purpose in _PURPOSES.get(diagnostic.cause, ()):
        return any(command.purpose == blamed.purpose for command in rivals)
    return any(blamed.purpose in LOOKING or command.purpose not in LOOKING for command in rivals)


def _is_named(command: Command, diagnostic: Diagnostic, *, working: bool) -> bool:
    words = (command.program, command.path, *command.wrappers, *command.words)
    if diagnostic.subject == "zsh equals sign":
        return any(word.startswith("==") for word in words)
    if diagnostic.cause == "shell" or diagnostic.subject == "empty glob":
        return diagnostic.line.rpartition(": ")[2] in words
    if diagnostic.cause == "git":
        return bool(command.subcommand) and f" {command.subcommand[0]}" in diagnostic.line
    if diagnostic.cause == "network" or diagnostic.subject in ("the network", "SSH files"):
        return command.purpose in ("push", "install", "fetch") or bool(_ONLINE.match(command.head))
    if not diagnostic.subject or diagnostic.subject not in words:
        return False
    if diagnostic.cause == "directory":
        return command.purpose == "navigate"
    return working or diagnostic.cause in ("path", "option", "command")
