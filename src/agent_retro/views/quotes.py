"""Text cut to a terminal's columns. What is left of a quote still stands word for word in its step."""

from __future__ import annotations

import re
import unicodedata

from agent_retro.base.text import harmless

_FOLDERS = re.compile(r"(?<![\w:/])(?:[A-Z]:|~)?(?:[/\\]?[\w.@-]+[/\\]){3,}(?=[\w.@-]+[/\\][\w.@-])")
_COMMAND = re.compile(r"`retro [^`]+`|\(retro [^()]+\)")
_LEAST_CALL = 24
_LONGEST_WORD = 12


def columns(text: str) -> int:
    """Chinese, Japanese and Korean characters take two."""
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def fit(text: str, width: int) -> str:
    """Harmless, on one line, and cut at the end."""
    line = harmless(" ".join(text.split()))
    return line if columns(line) <= width else _whole_words(line, width - 1) + "…"


def wrap(text: str, width: int) -> list[str]:
    """Broken at spaces where it has any."""
    rest, lines = harmless(" ".join(text.split())), []
    while columns(rest) > width:
        head = _start(rest, width + 1)
        head = head.rpartition(" ")[0] if " " in head[len(head) // 2 :] else head[:-1]
        head = _before_command(rest, head)
        lines.append(head)
        rest = rest[len(head) :].lstrip()
    return [*lines, rest]


def _before_command(text: str, head: str) -> str:
    """A suggested command that is broken cannot be pasted, so it goes whole onto the next line."""
    for command in _COMMAND.finditer(text, 0, 2 * len(head)):
        if 1 < command.start() < len(head) < command.end():
            return text[: command.start()].rstrip()
    return head


def fit_result(quote: str, width: int) -> str:
    """A call with what it printed. Folders give way first, then the call, and the diagnostic last."""
    line = harmless(" ".join(quote.split()))
    if columns(line) > width:
        line = _FOLDERS.sub(lambda folders: "…" + folders[0][-1], line)
    call, gap, result = line.partition(" … ")
    if columns(line) <= width or not gap:
        return fit(line, width)
    call = call if "cd" in result else re.sub(r"^cd [/~]\S+ && ", "", call)
    call = re.sub(r" (?:2>&1|2>/dev/null|\| *(?:tail|head)\b).*", "", call)
    call = fit(call, max(_LEAST_CALL, width - columns(result) - len(gap))).removesuffix("…").rstrip()
    room = width - columns(call) - len(gap)
    if columns(result) > room:
        result = re.sub(r"^(?:\[[^\]]*\] )?\S+:\d+(?::\d+)?:? ", "", result)
    if columns(result) > room:
        ending = _whole_words(result[::-1], room * 2 // 5)[::-1]
        result = f"{_whole_words(result, room - columns(ending) - len(gap))}{gap}{ending}"
    return call + gap + result


def _whole_words(text: str, width: int) -> str:
    """The start, up to a space if that loses little."""
    head = _start(text, width)
    if text[len(head) : len(head) + 1] != " " and " " in head[-_LONGEST_WORD:]:
        head = head.rpartition(" ")[0]
    elif text[len(head) : len(head) + 1].isdigit():
        head = head.rstrip("0123456789#")  # Part of a number is another number.
    return head.rstrip(" …")


def _start(text: str, width: int) -> str:
    text = text[: max(width, 0)]
    while columns(text) > width:
        text = text[:-1]
    return text
