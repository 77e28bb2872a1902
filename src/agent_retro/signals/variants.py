"""How a failed command was written, and how the run that worked differed: whole, so that a lesson can be pasted."""

from __future__ import annotations

import re
from collections.abc import Iterable

from agent_retro.agents.model import Session, Step
from agent_retro.shell import Command, parse
from agent_retro.signals.calls import TRANSPARENT, native_path

_PLAIN_VALUE = re.compile(r"[\w.][\w./-]{0,20}|\$PWD|\$\(pwd\)|/dev/null|/tmp/[\w.-]{1,20}")
# These change what is shown, and not what is done.
_COSMETIC = re.compile(r"--(?:help|version|verbose|quiet|silent|debug|list|dry-run|json|tb|(?:no-?)?(?:colou?r|capt))")
_MAX_OPTIONS = 4


def as_written(session: Session, step: Step, command: Command) -> str:
    """Without what it worked on: `PYTHONPATH=. conda run -n shop python`. A value of that one time becomes `…`."""
    program = command.path if not re.match(r"[/~$]|\w:", command.path) else command.program
    toolchain = [word for word in command.words[:1] if word.startswith("+")]
    variables = (_variable(session, step, variable) for variable in command.variables)
    return " ".join((*variables, *_wrappers(step.text, command), program, *toolchain, *command.subcommand))


def formatting_run(session: Session, later: Iterable[Step]) -> str:
    """The first command after a failed check that writes the format, as written."""
    for step in later:
        for command in parse(step.text) if step.action == "shell" and "--check" not in step.text else ():
            switches = [flag for flag in command.flags if flag in ("--fix", "--write", "-w")]
            if command.purpose == "format" or (command.purpose == "lint" and (switches or "fix" in command.head)):
                return " ".join((as_written(session, step, command), *switches))
    return ""


def added_options(failed: Command, worked: Command) -> list[str]:
    """The long options that only the second has, each with its value where that is a plain word."""
    options = []
    for word, following in zip(worked.words, (*worked.words[1:], ""), strict=False):
        is_option = re.fullmatch(r"--\w[\w-]*(?:=[\w,.-]+)?", word) and not _COSMETIC.match(word)
        if is_option and word.partition("=")[0] not in failed.flags:
            switch = "=" in word or word.startswith(("--no-", "--all")) or following in worked.subcommand
            options.append(word if switch or not re.fullmatch(r"\w[\w,-]*", following) else f"{word} {following}")
    return options[:_MAX_OPTIONS]


def _wrappers(text: str, command: Command) -> list[str]:
    """With their own options, without which many do not work."""
    wrappers = [wrapper for wrapper in command.wrappers if wrapper.partition(" ")[0] not in TRANSPARENT]
    if not wrappers:
        return []
    first, program = re.escape(wrappers[0].partition(" ")[0]), re.escape(command.path)
    found = re.search(rf"(?<![\w-])({first}(?: +[\w@.=-]+){{0,8}}) +{program}(?!\S)", text)
    return found[1].split() if found else wrappers


def _variable(session: Session, step: Step, assignment: str) -> str:
    name, _, value = assignment.partition("=")
    if not _PLAIN_VALUE.fullmatch(value) and re.match(r"[/~]|\w:", value):
        value = session.relative(native_path(session, value), step.cwd)
    return f"{name}={value if _PLAIN_VALUE.fullmatch(value) else '…'}"
