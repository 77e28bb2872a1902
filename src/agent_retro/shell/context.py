"""What the rest of a line tells of a call: the program in a variable, and the text that is piped to it."""

from __future__ import annotations

import re
from itertools import islice, pairwise

from agent_retro.shell.words import Call, is_assignment

# Many uses of a long value would multiply the work for a line.
MAX_VALUE_LENGTH = 300
MAX_EXPANSIONS = 200

_DECLARING = frozenset({"export", "local", "readonly", "declare", "typeset"})
_LOOKED_UP = r"\$\((?:which|command -v) ([\w.-]+)\)"
_SET_AT_RUN_TIME = r"\b(?:for|select|read|unset) +((?:[\w-]+ +){0,8}\w+)"


def note_assignments(calls: list[Call], line: str) -> None:
    """Give each call the variables that the line has set before it.

    Which branch runs is not known, so a variable counts only if the line gives it one value and no other.
    """
    settled = _settled(calls, line)
    if not settled:
        return
    quoted = set(re.findall(r'"\$\{?(\w+)', line))
    uses = ((at, word) for at, call in enumerate(calls) for word in call.words if _variable(word) in settled)
    for at, word in islice(uses, MAX_EXPANSIONS):
        name, call = _variable(word), calls[at]
        set_at, value = settled[name]
        scope = calls[set_at].within
        if set_at < at and call.within[: len(scope)] == scope:
            call.expansions[word] = _as_words(value, quoted=name in quoted) or [word]


def _settled(calls: list[Call], line: str) -> dict[str, tuple[int, str]]:
    """The variables that have one value, each with the position of the call that first gives it."""
    first: dict[str, tuple[int, str]] = {}
    unsure = {name for names in re.findall(_SET_AT_RUN_TIME, line) for name in names.partition(" in ")[0].split()}
    for at, call in enumerate(calls):
        for name, value in _assignments(call):
            if first.setdefault(name, (at, value))[1] != value or name.endswith("+") or len(value) > MAX_VALUE_LENGTH:
                unsure.add(name.removesuffix("+"))
    return {name: given for name, given in first.items() if name not in unsure}


def _assignments(call: Call) -> list[tuple[str, str]]:
    """Those in front of a program are not among them: the shell expands that program's words first."""
    words = call.variables if not call.words else call.words[1:] if call.words[0] in _DECLARING else []
    return [(name, value) for name, _, value in (word.partition("=") for word in words if is_assignment(word))]


def _variable(word: str) -> str:
    """`GIT` for `$GIT` and `${GIT}`."""
    return word[1:].removeprefix("{").removesuffix("}") if word.startswith("$") else ""


def _as_words(value: str, *, quoted: bool) -> list[str]:
    """Empty where it would take running something to tell."""
    if found := re.fullmatch(_LOOKED_UP, value):
        return [found[1]]
    if "(" in value or "`" in value or "$" in value.rpartition("/")[2]:
        return []
    return [value] if quoted and value else value.split()


def note_pipes(calls: list[Call]) -> None:
    """Give each call the text that is piped to it, where the line spells it out."""
    for source, call in pairwise(calls):
        if call.joined_by == "|" and source.within == call.within and (text := _printed(source)):
            diverted = any(sign in (">", ">>", "1>", "&>", ">&") for sign, _ in source.redirections)
            if not diverted and not any(sign.startswith("<") for sign, _ in call.redirections):
                call.stdin = text


def _printed(call: Call) -> str:
    program, *words = call.words
    if program == "echo":
        flags = words.pop(0) if words and words[0] in ("-n", "-e", "-ne", "-en") else ""
        return " ".join(words).replace("\\n", "\n") if "e" in flags else " ".join(words)
    if program == "printf" and words:
        template, values = words[0].replace("\\n", "\n"), words[1:]
        if template in ("%s", "%s\n"):
            return "".join(template % value for value in values)
        return "" if "%" in template else template
    return call.stdin if program == "cat" and not words else ""
