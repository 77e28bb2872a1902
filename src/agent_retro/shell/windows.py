"""Splits PowerShell and cmd lines into calls. A backslash is part of a path there, and no escape."""

from __future__ import annotations

import re

from agent_retro.shell.words import OPERATORS, Call, finished

_POWERSHELL_TOKEN = (
    r"""(?P<skip>[ \t\r]+|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*)|(?P<redirection>[0-9*]?(?:>&|>>?))"""
    r"""|(?P<operator>&&|\|\|?|[;\n])|(?P<open>[$@]?[({])|(?P<close>[)}])"""
    r"""|(?P<word>@'.*?(?:\n'@|\Z)|@".*?(?:\n"@|\Z)|(?:[^\s'"`|;&(){}>]++|'[^']*+'?|"(?:[^"`]++|`.)*+"?|`.)++|&)"""
)
_CMD_TOKEN = (
    r"""(?P<skip>[ \t\r@]+|\^\r?\n)|(?P<redirection>[0-9]?(?:>&|>>?|<))|(?P<operator>&&?|\|\|?|\n)"""
    r"""|(?P<open>\()|(?P<close>\))|(?P<word>(?:[^\s"^|&()<>]++|"[^"]*+"?|\^.)++)"""
)
_KEYWORDS = frozenset(
    {"if", "elseif", "else", "for", "foreach", "while", "do", "until", "switch", "try", "catch", "finally"}
    | {"function", "param", "return", "throw", "break", "continue", "rem"}
)


def split_windows(line: str, dialect: str) -> list[Call]:
    calls = [Call()]
    call = calls[0]
    outer: list[Call] = []
    redirection = ""
    invoked = False
    for token in re.finditer(_CMD_TOKEN if dialect == "cmd" else _POWERSHELL_TOKEN, line, re.DOTALL):
        text, kind = token[0], token.lastgroup
        if kind == "word" and redirection:
            call.redirections.append((redirection, _unquote(text, dialect)))
            redirection = ""
        elif kind == "word" and not call.words and text in ("&", "."):
            invoked = True
        elif kind == "word":
            # A quoted string or a variable at the start is a value, unless `&` runs it.
            if not call.words and not invoked and dialect != "cmd" and re.match(r"""[$'"@\[!,-]|\.\w|\d+$""", text):
                call.words.append("")
            call.words.append(_unquote(text, dialect))
            invoked = False
            if not call.words[0] and (text in ("=", "+=") or (text.startswith("$") and text.endswith("="))):
                call.words.clear()
        elif kind == "redirection":
            redirection = text
        elif kind == "operator" and call.words:
            call.followed_by = ";" if text == "&" else OPERATORS[text]
            call = Call(call.followed_by, call.within)
            calls.append(call)
        elif kind == "open":
            outer.append(call)
            call = Call(within=("substitution" if text.endswith("(") else "script",))
            calls.append(call)
        elif kind == "close" and outer:
            call = outer.pop()
            call.words = call.words or [""]
    return finished([call for call in calls if call.words and call.words[0] and call.words[0].lower() not in _KEYWORDS])


def _unquote(word: str, dialect: str) -> str:
    if dialect == "cmd":
        return re.sub(r'"([^"]*)"?|\^(.)', r"\1\2", word)
    if word.startswith(("@'", '@"')):
        return word[2:-2].strip("\r\n")
    return re.sub(r"""'([^']*)'?|"((?:[^"`]|`.)*)"?|`(.)""", r"\1\2\3", word, flags=re.DOTALL)
