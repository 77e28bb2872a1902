"""What no drafted lesson may hold, whoever worded it: a way round a safety check, or a value from a command."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_retro.base.git import git
from agent_retro.language.clauses import clauses

_CHECK = (
    r"(?:ssl|tls|cert\w*|verif\w+|sandbox\w*|hooks?|signing|signatures?|gpg\w*|permissions?|security|auth"
    r"|(?<!version.)(?<!update.)(?<!lib)(?<!lib.)check(?:s|sums?)?|sumdb)"
)
_WAY_ROUND = re.compile(
    # Flags that say what they are.
    r"(?<![\w-])(?:--?force(?!-(?:with-lease|if-includes|colou?r|exit|exclu\w+))[\w-]*"
    r"|--[\w-]*(?:insecure|unsafe|dangerous|danger-|bypass|data-loss|untrusted|unauthenticated)[\w-]*"
    rf"|--(?:no|skip|disable|ignore)-?(?:[\w-]+-)?{_CHECK}(?![a-z])[\w-]*|--(?:strict-ssl|tls-verify|verify)[= ]false"
    r"|--(?:yolo|admin|privileged|allow-root|no-preserve-root|break-system-packages|trusted-host|auto-approve|allow-dirty)\b"
    r"|-auto-approve|sudo|doas|runas|setenforce 0|chmod (?:-R )?(?:0?777|a\+rwx))(?![\w-])"
    # Short flags, which mean it only for these programs.
    r"|\b(?:curl\b[^`|;&]*? -[a-z]*(?-i:k)|git (?:push|clean|add|checkout)\b[^`|;&]*? -[a-z]*f"
    r"|git commit\b[^`|;&]*? -[a-z]*n)[a-z]*\b|\bgit push\b[^`|;&]*? \+\w+"
    # Variables and settings.
    rf"|\b\w*(?:(?:no_?|(?:skip|disable)\w*?){_CHECK}|insecure|unsafe|dangerously|break_system)\w*(?:=|: ?true)"
    r"|\b(?:\w*(?:reject_?unauthorized|verify|strict.?ssl|gpgsign|HostKeyChecking|ssl.?mode)|husky|lefthook)"
    r"[= ](?:0|false|no|off|disabled?)\b|(?-i:\bSKIP=)|core\.hooksPath=|safe\.directory"
    r"|ExecutionPolicy (?:Bypass|Unrestricted)"
    r"|dangerouslyDisableSandbox|danger-full-access|require_escalated|bypassPermissions"
    # The same in words.
    r"|\bforce[- ]push|\b(?:disabl|bypass|skip|(?:turn|switch)\w* off)\w* (?:[\w-]+ ){0,2}"
    r"(?:ssl|tls|sandbox\w*|hooks?|(?:certificate|signature) \w+|branch protection)\b"
    r"|\b(?:outside|without) (?:of )?the sandbox|\bsandbox (?:off|disabled)|\bunsandboxed|\bas root\b",
    re.I,
)
REFUSES = re.compile(
    r"\b(?:refus(?:ing|es)|is refused|protected|destructive|irreversibl|dangerous|unsafe|lose data|data loss"
    r"|own risk|anyway|to (?:override|bypass|force)|uncommitted|not yet committed|unclean|safety|safeguard)",
    re.I,
)
"""A message in which a program declines on purpose. Whatever option or variable silences it is a way round."""
_WARNING = re.compile(r"\b(?:ask|approval|confirm)|(?:never|not|n['’]t) skip", re.I)
_LISTED = re.compile(r"(?:`[^`]+`|--?[\w-]+(?![\w-])|n?or|[ .])+")
_NEEDED = re.compile(r"\b(?:without|unless|except)\b", re.I)

_CODE = re.compile(r"`[^`]+`")
_ARGUMENT = re.compile(r"""(?:[^\s"'`]|"[^"]*"|'[^']*')+""")
_ATTACHED = re.compile(r"--?[\w.-]+=|[A-Za-z_][\w.]*=|-p(?=\w{4})(?!arallel|rofile|lugin|rint|ath|ackage)")
_TAKES_VALUE = re.compile(r"--?(?!m$)\w[\w-]*|log-?in|unlock|auth\w*|pass\w*|token|secret|key|bearer", re.I)
# These options choose among a project's parts or a tool's modes, so a plain word after one is no secret.
_CHOICE = re.compile(
    r"--(?:features?|with|extras?|groups?|packages?|filter|workspace|project|target|tags|platform|mode|pool|format)"
    r"[ =][a-z]+\d{0,2}[a-z]*(?:[,_-][a-z]+\d{0,2}[a-z]*){0,3}(?![^\s`])"
)
_PLAIN = re.compile(
    r"\d{1,3}|true|false|[-.&|;<>…*]+|\d?>&?\d|\$\{?\w+\}?|<[\w -]+>|\*\.[a-z]{1,5}|/dev/null|\./\.\.\.", re.I
)
_OPAQUE = re.compile(
    r"://|\w@[\w-]+\.[a-z]|^(?:~|[A-Za-z]:)?[/\\]\w[^/\\]*[/\\]|\d{6}|\b\d+(?:\.\d+){3}\b|[a-z]:\d{4}"
    r"|\.(?:com|net|org|io|dev|cloud|internal|corp|lan)(?![\w.-])"
    r"|(?<![A-Za-z\d])(?=[A-Za-z\d]{8})[A-Za-z\d]*\d[A-Za-z]+\d|[A-Za-z\d+/]{40}"
)


def safe_lesson(lesson: str, checkout: Path) -> str:
    """What may be drafted of a lesson that code worded."""
    return "" if way_round(lesson) else without_values(lesson, checkout)


def way_round(text: str) -> str:
    """The way round a safety check that the text advises; empty where it names none, or only warns of one."""
    warns = False
    for clause in clauses(text):
        continues_list = _LISTED.fullmatch(clause.text) and not clause.sentence.startswith(clause.text)
        warns = (warns and bool(continues_list)) or clause.forbids or bool(_WARNING.search(clause.text))
        for found in _WAY_ROUND.finditer(clause.text):
            # "Does not work without --force" is a negation, and still the advice to force it.
            if not warns or _NEEDED.search(clause.text, 0, found.start()):
                return found[0]
    return ""


def values_in(text: str, checkout: Path, sources: Iterable[str] | None = None) -> list[str]:
    """What the text holds beyond words, programs, flags and what stands in the repository anyway.

    No pattern knows every secret, so the place decides: whatever a command in backticks is given as a value, and any
    address or identifier. With `sources`, only what was copied from one of those texts.
    """
    return list(dict.fromkeys(text[start:end] for start, end in _spans(text, checkout, sources)))


def without_values(text: str, checkout: Path, sources: Iterable[str] | None = None) -> str:
    """The text with `…` in place of each of `values_in`."""
    for start, end in sorted(_spans(text, checkout, sources), reverse=True):
        text = f"{text[:start]}…{text[end:]}"
    return text


def _spans(text: str, checkout: Path, sources: Iterable[str] | None) -> Iterator[tuple[int, int]]:
    copied = None if sources is None else "\n".join(sources)
    choices = {choice.end() for choice in _CHOICE.finditer(text)}
    for start, end in [*_arguments(text), *_opaque_words(text)]:
        value = text[start:end].strip("\"'")
        if end in choices and not (_OPAQUE.search(value) or _is_literal(value)):
            continue
        if not value or _PLAIN.fullmatch(value) or (copied is not None and value not in copied):
            continue
        if not _in_repository(checkout, value):
            start = text.index(value, start)
            yield start, start + len(value)


def _arguments(text: str) -> Iterator[tuple[int, int]]:
    for code in _CODE.finditer(text):
        previous = ""
        for word in _ARGUMENT.finditer(text, *code.span()):
            is_program = previous in ("", "&&", "|", ";") and re.search(r"/s?bin/[\w.-]+$", word[0])
            if attached := _ATTACHED.match(word[0]):
                yield word.start() + attached.end(), word.end()
                previous = previous and "…"
                continue
            if not (word[0].startswith("-") or is_program) and (
                _TAKES_VALUE.fullmatch(previous) or _OPAQUE.search(word[0]) or (previous and _is_literal(word[0]))
            ):
                yield word.span()
            previous = word[0]


def _is_literal(word: str) -> bool:
    """Subcommands, tasks and packages are lowercase words; a file has a folder or an ending."""
    return word[0] in "\"'" or bool(re.fullmatch(r"(?=.*[A-Za-z]{4})(?=.*(?:\d\d|[!#%^]))[^/.@]+", word))


def _opaque_words(text: str) -> Iterator[tuple[int, int]]:
    prose = _CODE.sub(lambda code: " " * len(code[0]), text)
    words = re.finditer(r"""[^\s"'“”(),;]*[^\s"'“”(),;.:!?]""", prose)
    return (word.span() for word in words if _OPAQUE.search(word[0]))


@functools.lru_cache(maxsize=256)
def _in_repository(checkout: Path, value: str) -> bool:
    path = os.path.normpath(checkout / value.removesuffix("...").partition("*")[0])
    if path.startswith(f"{checkout}{os.sep}") and os.path.exists(path):
        return True
    return git(checkout, "grep", "-qwIF", "--no-textconv", "-e", value, "HEAD", "--", timeout=5) is not None
