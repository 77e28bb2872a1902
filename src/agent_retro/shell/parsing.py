"""From a command line to its commands."""

from __future__ import annotations

import re
from functools import lru_cache

from agent_retro.shell.command import Command
from agent_retro.shell.context import note_assignments, note_pipes
from agent_retro.shell.programs import split_words
from agent_retro.shell.purpose import purpose_of
from agent_retro.shell.words import Call, split_plain
from agent_retro.shell.wrappers import peel, program_name, run_by_find, run_in_submodules, script_of

MAX_COMMAND_LENGTH = 100_000
MAX_WRAPPERS = 16

_POWERSHELL_HINT = re.compile(r"-(?<=[a-z]-)[A-Z][a-z]|\$(?:env:|\w+ = )|& ['\"$.]|\.\\\w|\.ps1")
_POWERSHELL = (
    r"(?:^|[;|(]) {0,8}(?:(?:Get|Set|New|Remove|Select|Write|Test|Invoke|Start|Stop|Where|ForEach|Out|Copy|Move|Push)"
    r"-[A-Z]|\$env:\w+ ?=|\$\w+ = |& ['$.]|\.\\\w|\./[\w/.-]+\.ps1)"
)


@lru_cache(maxsize=2048)
def parse(command_line: str, dialect: str = "") -> tuple[Command, ...]:
    """The commands that the line runs, in the order written; never one that it only mentions.

    `dialect` is `bash`, `powershell` or `cmd`, and is guessed if empty. No line raises: one that is broken gives what
    can be made out, and one longer than `MAX_COMMAND_LENGTH` gives nothing.
    """
    if len(command_line) > MAX_COMMAND_LENGTH:
        return ()
    dialect = dialect or _guess_dialect(command_line)
    return tuple(command for call in _split(command_line, dialect) for command in _commands(call, ()))


def _guess_dialect(line: str) -> str:
    """By what stands outside quotes and here-documents, so that a script which it passes on or writes has no say."""
    if not _POWERSHELL_HINT.search(line):
        return "bash"
    return "powershell" if re.search(_POWERSHELL, _emptied(line.partition("<<")[0]), re.MULTILINE) else "bash"


def _emptied(line: str) -> str:
    return re.sub(r"""'[^']*'?|"(?:[^"\\]|\\.)*"?""", "''", line)


def _split(line: str, dialect: str) -> list[Call]:
    if dialect in ("powershell", "cmd"):
        from agent_retro.shell.windows import split_windows

        return split_windows(line, dialect)
    calls = split_plain(line)
    if calls is None:
        from agent_retro.shell.tree import split_bash

        calls = split_bash(line)
    if "$" in line and "=" in line:
        note_assignments(calls, line)
    calls = [call for call in calls if call.words]
    if "|" in line and "sh" in line:  # only a shell runs what is piped to it
        note_pipes(calls)
    return calls


def _commands(call: Call, wrappers: tuple[str, ...]) -> list[Command]:
    path, *words = _expanded(call, call.words)
    program = program_name(path)
    while len(wrappers) < MAX_WRAPPERS and (peeled := peel(program, words)):
        wrapper, variables, wrapped = peeled
        wrappers += (wrapper,)
        call.variables += variables
        path, *words = _expanded(call, wrapped)
        program = program_name(path)
    deeper = len(wrappers) < MAX_WRAPPERS
    stdin = "" if "xargs" in wrappers else call.stdin  # xargs turns it into arguments
    if deeper and (handed := script_of(program, words, stdin)):
        shell, script, dialect = handed
        if calls := _split(script, dialect):
            return [run for inner in _in_place_of(call, calls) for run in _commands(inner, (*wrappers, shell))]
    subcommand, flags, arguments = split_words(program, words)
    command = Command(
        program,
        tuple(subcommand),
        tuple(flags),
        tuple(arguments),
        tuple(words),
        path,
        wrappers,
        tuple(call.variables),
        tuple(call.redirections),
        call.joined_by,
        call.followed_by,
        call.within,
    )
    commands = [command._replace(purpose=purpose_of(command))]
    if deeper and program == "find":
        for run in run_by_find(words):
            inner = Call(within=(*call.within, "loop"))
            inner.words = run
            commands += _commands(inner, (*wrappers, "find -exec"))
    elif deeper and program == "git" and subcommand == ["submodule", "foreach"]:
        for inner in _split(run_in_submodules(words), "bash"):
            inner.within = (*call.within, "loop", *inner.within)
            commands += _commands(inner, (*wrappers, "submodule foreach"))
    return commands


def _expanded(call: Call, words: list[str]) -> list[str]:
    """Only the program: a variable among the arguments stays as written."""
    return [*call.expansions[words[0]], *words[1:]] if words[0] in call.expansions else words


def _in_place_of(shell: Call, calls: list[Call]) -> list[Call]:
    """A script's calls take over their shell's neighbours, variables and redirections."""
    last = next((call for call in reversed(calls) if "substitution" not in call.within), calls[-1])
    calls[0].joined_by = shell.joined_by
    last.followed_by = shell.followed_by or last.followed_by
    for call in calls:
        call.within = (*shell.within, "script", *call.within)
        call.variables[:0] = shell.variables[:32]
        call.redirections += shell.redirections[:32]
    return calls
