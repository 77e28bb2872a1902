"""Words without which a call cannot fit a pattern, so that most calls are never parsed.

The hook asks here before it knows that retro's environment exists: standard library only, and Python 3.9.
"""

from __future__ import annotations

from agent_retro.triggers.flattening import flatten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from agent_retro.shell import Command
    from agent_retro.triggers.model import Pattern

    Cues = dict[str, list[list[list[str]]]]
    """By sort of act, the alternatives. Each is a list of groups, and one word of every group must be there."""

_WRITERS = [">", "sed", "perl", "tee", "rm", "mv", "cp", "touch", "del", "copy", "-item", "-content", "out-file"]


def may_fit(cues: Cues, sort: str, flat: str) -> bool:
    """`flat` is the flattened command line, path, added text and working folder."""
    for groups in cues.get(sort, ()):
        for group in groups:
            for word in group:
                if word in flat:
                    break
            else:
                break
        else:
            return True
    return False


def cues_of(patterns: Iterable[Pattern]) -> Cues:
    cues: Cues = {}
    for pattern in patterns:
        globs = [globs for globs in (pattern.read, pattern.edit, pattern.path) if globs]
        shared = [[_longest(glob.replace("/", "*").replace("~", "*")) for glob in group] for group in globs]
        if pattern.added:
            shared.append([_longest(glob) for glob in pattern.added])
        for sort in sorted(pattern.sorts):
            groups = shared + [_WRITERS] * (sort == "shell" and bool(pattern.edit))
            alternatives = [[*_of_command(commands[0]), *groups] for commands in pattern.command] or [groups]
            cues.setdefault(sort, []).extend(alternatives)
    return cues


def _of_command(command: Command) -> list[list[str]]:
    from agent_retro.shell.programs import task_words

    long_flags = [flag for flag in command.flags if flag.startswith("--")]
    words = (command.program, *task_words(command), *command.arguments, *long_flags)
    return [[_longest(word.replace("/", "*")), *["npm t"] * (word == "test")] for word in words]


def _longest(glob: str) -> str:
    """Of the plain runs in a glob. White space may be written as an escape, so it ends a run too."""
    return max((flatten(run) for run in glob.replace("*", " ").split() if run.strip(".")), key=len, default="")


def printed_cues(pattern: Pattern) -> list[str]:
    """Texts of which one is in a call's lower-case output or path, if its result is to fit."""
    if pattern.output:
        return [_longest_word(glob) for glob in pattern.output]
    return sorted({cue for glob in pattern.error for cue in _of_signature(glob)}) or [""]


def _of_signature(glob: str) -> list[str]:
    """A signature's subject is taken from the output, or else given by a rule that has words of its own."""
    from agent_retro.signals.causes import RULES
    from agent_retro.triggers.wildcards import fits

    rules = [rule for rule in RULES if fits(glob, f"{rule.cause}: {rule.subject}" if rule.subject else rule.cause)]
    cues = [rule.hint or rule.beside for rule in rules]
    cause, named, subject = glob.partition(": ")
    if cause == "shell":  # a slip in quoting may show as another program's complaint
        cues += ["syntaxerror", "indentationerror", "not found"]
    if named:
        return [*cues, _longest_word(subject)]
    return cues if cues and "*" not in glob else [""]  # the empty text is in every output


def _longest_word(glob: str) -> str:
    """`<name>` and the like stand for what varies."""
    words = glob.lower().replace("*", " ").replace(":", " ").split()
    return max((word for word in words if "<" not in word), key=len, default="")
