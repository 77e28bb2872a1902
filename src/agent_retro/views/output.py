"""How anything reaches the terminal: results on stdout, remarks on stderr, and no control character unasked."""

from __future__ import annotations

import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Literal, TextIO

import click
import msgspec

from agent_retro.base.text import escaped_json, harmless
from agent_retro.views.quotes import columns, fit, wrap

Tone = Literal["strong", "faint", "good", "warn", "bad", "accent"]

_CODES = {"strong": "1", "faint": "2", "good": "32", "warn": "33", "bad": "31", "accent": "36"}
# Styles travel through the text under a marker that no transcript can know, so the rest can be made harmless.
_MARKER = f"\ue000{os.urandom(4).hex()}"
_WORD = re.compile(r"( *)((?:(?<!\w)'[^']*'(?!\w)|[^ ])+)")

rewording: ContextVar[Callable[[str], str]] = ContextVar("rewording", default=str)
"""Applied to all text that is shown. The demo sets it, so that suggested commands lead back into the demo."""


def styled(text: str, tone: Tone) -> str:
    """Mark text for `echo` to colour. Pad it first: the marks have a length."""
    return f"{_MARKER}{_CODES[tone]};{text}{_MARKER}0;"


def paragraph(text: str, width: int, tone: Tone | None = None, *, indent: int = 0, most: int = 0) -> list[str]:
    """Each of its lines wrapped, and with `most` cut to so many. An empty text has none."""
    lines = [line for part in text.splitlines() for line in wrap(part, width - indent)]
    if 0 < most < len(lines):
        lines[most - 1 :] = [fit(" ".join(lines[most - 1 :]), width - indent)]
    return [" " * indent + (styled(line, tone) if tone else line) for line in lines]


def plain(text: str) -> str:
    """Harmless text without its styles, as for a file."""
    return re.sub(_MARKER + r"\d+;", "", harmless(text))


def page_width() -> int:
    """The columns to lay text out in."""
    return max(40, min(shutil.get_terminal_size().columns - 1, 120)) if sys.stdout.isatty() else 100


def echo(text: str = "") -> None:
    """Print a result, in colour only on a terminal and never under NO_COLOR."""
    text = _flowed(rewording.get()(text), sys.stdout)
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        click.echo(re.sub(_MARKER + r"(\d+);", "\x1b[\\1m", harmless(text)))
    else:
        click.echo(plain(text))


def remark(text: str) -> None:
    """Print progress or a warning."""
    click.echo(plain(_flowed(rewording.get()(text), sys.stderr)), err=True)


def _flowed(text: str, stream: TextIO) -> str:
    """Spaces push a word that the terminal would split onto the next row, so a command still pastes as one line."""
    try:
        width = os.get_terminal_size(stream.fileno()).columns
    except (OSError, ValueError):
        return text
    flowed = []
    for line in text.split("\n"):
        indent, used, words = re.match(r".*  | ?", plain(line)[: width // 4]), 0, []
        hanging = columns(indent[0]) if indent else 0
        for gap, word in _WORD.findall(line):
            size = columns(plain(word))
            if hanging < used and hanging + size <= width < used + len(gap) + size:
                gap = " " * max(1, width - used + hanging)
            used = (used + len(gap) + size - 1) % max(width, 1) + 1
            words.append(gap + word)
        flowed.append("".join(words) + " " * (len(line) - len(line.rstrip(" "))))
    return "\n".join(flowed)


def print_json(value: object) -> None:
    """Print one object. It may hold Structs, dataclasses and paths."""
    click.echo(escaped_json(json_text(value)))


def json_text(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=os.fspath), indent=2).decode()


def print_result(as_json: bool, data: object, *lines: str) -> None:
    """Print the one or the other, as --json says."""
    if as_json:
        print_json(data)
    else:
        echo("\n".join(lines))


def date(moment: float) -> str:
    """The local day, or "undated"."""
    return time.strftime("%Y-%m-%d", time.localtime(moment)) if moment else "undated"


def iso_time(moment: float) -> str | None:
    """A moment as JSON output has it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment)) if moment else None


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
