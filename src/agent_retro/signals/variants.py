"""How a failed command was written, and how the run that worked differed: whole, so that a lesson can be pasted."""

from __future__ import annotations

import re
from collections.abc import Sequence

from agent_retro.shell import Command, parse
from agent_retro.signals.calls import TRANSPARENT, native_path
from agent_retro.signals.recovery import Judged
from agent_retro.transcripts.model import Session, Step

_PLAIN_VALUE = re.compile(r"[\w.][\w./-]{0,20}|\$PWD|\$\(pwd\)|/dev/null|/tmp/[\w.-]{1,20}")
# These change what is shown, and not what is done.
_COSMETIC = re.compile(r"--(?:help|version|verbose|quiet|silent|debug|list|dry-run|json|tb|(?:no-?)?(?:colou?r|capt))")
_MAX_OPTIONS = 4


def as_written(session: Session, step: Step, command: Command) -> str:
    """Without what it worked on: `PYTHONPATH=. conda run -n shop python`. A value of that one time becomes `…`."""
    program = command.path if not re.match(r"[/~$]|\w:", command.path) else command.program
    toolchain = [word for word in command.words[:1] if word.startswith("+")]
    variables = (_variable(session, step, one) for one in command.variables)
    return " ".join((*variables, *_wrappers(step.text, command), program, *toolchain, *command.subcommand))


def working_run(step: Step, failed: Command) -> Command | None:
    """The command of a recovery's call that took the failed one's place."""
    commands = parse(step.text)
    same = [one for one in commands if one.head == failed.head]
    return next(iter(same or [one for one in commands if one.purpose == failed.purpose]), None)


def formatting_run(session: Session, later: Sequence[Judged]) -> str:
    """The first command after a failed check that writes the format, as written."""
    for step, _ in later:
        for command in parse(step.text) if step.action == "shell" and "--check" not in step.text else ():
            switches = [flag for flag in command.flags if flag in ("--fix", "--write", "-w")]
            if command.purpose == "format" or (command.purpose == "lint" and (switches or "fix" in command.head)):
                return " ".join((as_written(session, step, command), *switches))
    return ""


def long_options(command: Command) -> list[str]:
    """Each with its value, where that is a plain word."""
    options = []
    for word, following in zip(command.words, (*command.words[1:], ""), strict=False):
        if re.fullmatch(r"--\w[\w-]*(?:=[\w,.-]+)?", word) and not _COSMETIC.match(word):
            switch = "=" in word or word.startswith(("--no-", "--all")) or following in command.subcommand
            options.append(word if switch or not re.fullmatch(r"\w[\w,-]*", following) else f"{word} {following}")
    return options


def added_options(failed: Command, later: Sequence[Judged]) -> list[str]:
    """The options that it lacked, and that later runs of it had which went well."""
    added = [
        option
        for step, verdict in later
        if not verdict and step.status == "ok" and step.action == "shell" and "--" in step.text
        for command in parse(step.text)
        if command.head == failed.head
        for option in long_options(command)
        if re.split("[ =]", option)[0] not in failed.flags
    ]
    return list(dict.fromkeys(added))[:_MAX_OPTIONS]


def _wrappers(text: str, command: Command) -> list[str]:
    """With their own options, without which many do not work."""
    wrappers = [one for one in command.wrappers if one.partition(" ")[0] not in TRANSPARENT]
    if not wrappers:
        return []
    first, program = re.escape(wrappers[0].partition(" ")[0]), re.escape(command.path)
    found = re.search(rf"(?<![\w-])({first}(?: +[\w@.=-]+){{0,8}}?) +{program}(?!\S)", text)
    return found[1].split() if found else wrappers


def _variable(session: Session, step: Step, assignment: str) -> str:
    name, _, value = assignment.partition("=")
    if not _PLAIN_VALUE.fullmatch(value) and re.match(r"[/~]|\w:", value):
        value = session.relative(native_path(session, value), step.cwd)
    return f"{name}={value if _PLAIN_VALUE.fullmatch(value) else '…'}"
