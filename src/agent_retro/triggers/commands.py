"""Holds a command, as parsed, against one that a trigger spells out; and tells which files a command touches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from agent_retro.base.paths import is_rooted
from agent_retro.shell import Command
from agent_retro.shell.programs import runs_several, task_words
from agent_retro.triggers.wildcards import fits

_CHANGES_ALL = frozenset({"rm", "mv", "tee", "touch", "del", "remove-item", "move-item"})
_CHANGES_LAST = frozenset({"cp", "copy", "copy-item"})
_CHANGES_FIRST = frozenset({"set-content", "add-content", "out-file"})
_TAKES_SCRIPT = frozenset({"sed", "perl", "awk", "jq", "yq", "grep", "egrep", "rg"})
_PROSE = frozenset({"print", "commit"})
_MAX_MOVES = 16


def runs(wanted: Sequence[Command], commands: Sequence[Command], at: int) -> bool:
    """Whether the commands from this position on are the wanted ones, joined in the same way."""
    given = commands[at : at + len(wanted)]
    return len(given) == len(wanted) and all(
        _is(sought, run) and sought.joined_by in ("", run.joined_by) for sought, run in zip(wanted, given, strict=True)
    )


def _is(wanted: Command, given: Command) -> bool:
    if not fits(wanted.program, given.program):
        return _wraps(wanted, given)
    place = wanted.path.removeprefix("./")
    return (
        ("/" not in place or fits(f"*/{place}", "/" + given.path.replace("\\", "/")))
        and all(wrapper in given.wrappers for wrapper in wanted.wrappers)
        and all(any(fits(glob, variable) for variable in given.variables) for glob in wanted.variables)
        and all(
            any(sign == other[0] and fits(target, other[1]) for other in given.redirections)
            for sign, target in wanted.redirections
        )
        and all(_has_flag(given, flag) for flag in wanted.flags)
        and all(_has_value(given, flag, value) for flag, value in _values(wanted))
        and _has_words(wanted, given)
    )


def _wraps(wanted: Command, given: Command) -> bool:
    """`sudo` and `uv run` are run too, though the parser names only what runs under them."""
    words = (wanted.program, *wanted.words)
    return not wanted.wrappers and any(
        len(words) <= len(parts) and all(map(fits, words, parts)) for parts in map(str.split, given.wrappers)
    )


def _has_flag(given: Command, flag: str) -> bool:
    if given.has_flag(flag) or ("*" in flag and any(fits(flag, other) for other in given.flags)):
        return True
    if len(flag) == 2:  # with its value attached, as in `-i.bak` or `-j4`
        return any(other.startswith(flag) and not other[2:3].isalpha() for other in given.flags)
    return flag[1:].isalpha() and all(given.has_flag(f"-{letter}") for letter in flag[1:])


def _values(wanted: Command) -> Iterator[tuple[str, str]]:
    for word in wanted.words:
        if word.startswith("-") and "=" in word:
            flag, _, value = word.partition("=")
            yield flag, value
    for flag, word in pairwise(wanted.words):
        if flag in wanted.flags and not word.startswith("-") and word not in wanted.subcommand + wanted.arguments:
            yield flag, word


def _has_value(given: Command, flag: str, value: str) -> bool:
    return any(fits(f"{flag}={value}", word) for word in given.words) or any(
        word == flag and fits(value, following) for word, following in pairwise(given.words)
    )


def _has_words(wanted: Command, given: Command) -> bool:
    """The subcommand leads; the other words follow in order, with anything between them."""
    words = task_words(given) + given.arguments
    lead, rest = task_words(wanted), wanted.arguments
    if wanted.subcommand == ("run",) or "*" in wanted.program:
        lead, words = wanted.subcommand, given.subcommand + given.arguments
    elif len(lead) == 1 and runs_several(given):
        words = next((words[at:] for at, word in enumerate(words) if fits(lead[0], word)), ())
    if not lead and rest and not wanted.purpose and rest[0].replace("-", "").isalpha():
        lead, rest = rest[:1], rest[1:]  # probably the subcommand of a program that the parser does not know
    if lead and not given.subcommand:
        words = _past_values(given, lead[0])
    if len(words) < len(lead) or not all(map(fits, lead, words)):
        return False
    remaining = iter(words[len(lead) :])
    return all(any(_names(glob, word, given) for word in remaining) for glob in rest)


def _past_values(given: Command, first: str) -> tuple[str, ...]:
    """The arguments, without leading ones that may be the values of flags."""
    values = {word for flag, word in pairwise(given.words) if flag in given.flags}
    words = given.arguments
    start = next((at for at, word in enumerate(words) if word == first or word not in values), len(words))
    return words[start:]


def _names(glob: str, word: str, given: Command) -> bool:
    if fits(glob, word) or fits(_bare(glob), _bare(word)):
        return True
    return ("." in glob.strip(".") or glob == given.script) and fits(f"*/{glob}", word.replace("\\", "/"))


def _bare(word: str) -> str:
    return word.removeprefix("./").rstrip("/") or word


def touched(commands: Sequence[Command], at: int, how: str) -> list[str]:
    """The paths that a command `read`s, `edit`s or names (`path`), from where the line started."""
    command = commands[at]
    paths = _edited(command) if how != "read" else []
    if how != "edit":
        paths += [target for sign, target in command.redirections if sign == "<"]
    if how == "read" and command.purpose == "read":
        paths += _operands(command)
    elif how == "path" and command.purpose not in _PROSE:
        paths += _operands(command) + ([command.path] if "/" in command.path else [])
    folder = folder_of(commands, at) if paths else ""
    return [path if is_rooted(path) else folder + path for path in paths if path and "\n" not in path]


def _operands(command: Command) -> list[str]:
    """The arguments, less the script or pattern that some programs take first."""
    return list(command.arguments[1:] if command.program in _TAKES_SCRIPT else command.arguments)


def _edited(command: Command) -> list[str]:
    paths = [target for sign, target in command.redirections if sign.endswith(">") and target not in ("/dev/null", "")]
    program = command.program.lower()
    if program in _CHANGES_ALL:
        paths += command.arguments
    elif program in _CHANGES_LAST:
        paths += command.arguments[-1:]
    elif program in _CHANGES_FIRST:
        paths += command.arguments[:1]
    elif command.edits_in_place:
        paths += [word for word in command.arguments if word][1:]  # BSD's sed has an empty word after -i
    return paths


def folder_of(commands: Sequence[Command], at: int) -> str:
    """Where the line's own `cd`s lead, with a final slash. Those of a subshell end with it."""
    folder, within = "", commands[at].within
    for earlier in commands[max(0, at - _MAX_MOVES) : at]:
        if earlier.purpose == "navigate" and within[: len(earlier.within)] == earlier.within:
            target = earlier.arguments[0] if earlier.arguments else "~"
            folder = f"{target}/" if is_rooted(target) else f"{folder}{target}/"
    return folder
