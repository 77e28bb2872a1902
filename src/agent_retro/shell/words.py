"""Splits a plain line into calls without a parser. Most lines are plain: words, quotes, operators, redirections."""

from __future__ import annotations

import re

from agent_retro.base.text import lazy_pattern


class Call:
    """A simple command as written, before wrappers are peeled off. One without words only assigns its variables."""

    __slots__ = ("expansions", "followed_by", "joined_by", "redirections", "stdin", "variables", "within", "words")

    def __init__(
        self, joined_by: str = "", within: tuple[str, ...] = (), *, variables: list[str] | None = None
    ) -> None:
        self.words: list[str] = []
        self.variables = variables or []
        self.redirections: list[tuple[str, str]] = []
        self.joined_by = joined_by
        self.followed_by = ""
        self.within = within
        self.stdin = ""
        self.expansions: dict[str, list[str]] = {}
        """What a word such as `$GIT` stands for, where the line itself says so."""


_WORD = r"""(?:[^\s'"\\`$(){}<>|&;]++|'[^']*+'|"(?:[^"\\`$]++|\\.|\$(?![({]))*+"|\\.|\$(?![({'"])|\{\})++"""
_TOKEN = lazy_pattern(
    rf"(?:[ \t\r]|\\\n)*+(?:(?P<comment>#[^\n]*)"
    rf"|(?P<redirection>&>>?|[0-9]?(?:>>|>&|>|<(?![<&>])))[ \t]*(?P<target>{_WORD})"
    rf"|(?P<operator>&&|\|[|&]?|;(?!;)|&|\n)|(?P<word>{_WORD})|\Z)",
    re.DOTALL | re.ASCII,
)
_QUOTED = r"""\$'((?:[^'\\]|\\.)*)'|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)"""
_RESERVED = frozenset(
    {"if", "then", "elif", "else", "fi", "for", "while", "until", "do", "done", "case", "esac", "select", "function"}
    | {"!", "[", "[["}
)
OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "\n": ";", "&": "&"}


def split_plain(line: str) -> list[Call] | None:
    """The calls of a plain line, or None if it needs the parser."""
    calls = [Call()]
    position = 0
    while position < len(line):
        token = _TOKEN.match(line, position)
        if not token:
            return None
        position = token.end()
        call = calls[-1]
        if word := token["word"]:
            if not call.words and word in _RESERVED:
                return None
            (call.variables if not call.words and is_assignment(word) else call.words).append(unquote(word))
        elif token["redirection"]:
            call.redirections.append((token["redirection"], unquote(token["target"])))
        elif token["operator"] and not call.words:
            if call.variables:  # An assignment on its own is no command, and takes no place in the chain.
                calls.insert(-1, Call(variables=call.variables))
                call.variables = []
        elif token["operator"]:
            call.followed_by = OPERATORS[token["operator"]]
            calls.append(Call(call.followed_by))
    return finished(calls)


def finished(calls: list[Call]) -> list[Call]:
    """Only the calls that run or assign something. A `;` at the end of the line joins nothing."""
    last = next((call for call in reversed(calls) if call.words), None)
    if last and last.followed_by == ";":
        last.followed_by = ""
    return [call for call in calls if call.words or call.variables]


def is_assignment(word: str) -> bool:
    name, sign, _ = word.partition("=")
    return bool(sign) and name.removesuffix("+").isidentifier()


def unquote(word: str) -> str:
    """The word as the program receives it, with variables and substitutions left as written."""
    if "\\" not in word:
        if "'" not in word and '"' not in word:
            return word
        if word[0] == word[-1] and word[0] in "'\"" and word.count(word[0]) == 2:
            return word[1:-1]
    elif word[1:3] == ":\\" or word.startswith((".\\", "..\\")):
        return word  # A Windows path, whatever bash would make of it.
    return re.sub(_QUOTED, _unquoted, word, flags=re.DOTALL)


def _unquoted(match: re.Match[str]) -> str:
    ansi, single, double, escaped = match.groups()
    if ansi is not None:
        return re.sub(r"\\([nt'\"\\])", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), ansi)
    if double is not None:
        return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", double)
    return single if single is not None else escaped.strip("\n")
