"""How anything reaches the terminal: results on stdout, remarks on stderr, and no control character unasked."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Literal

import click
import msgspec

from agent_retro.base.text import escaped_json, harmless

Tone = Literal["strong", "faint", "good", "warn", "bad", "accent"]

_CODES = {"strong": "1", "faint": "2", "good": "32", "warn": "33", "bad": "31", "accent": "36"}
# Styles travel through the text under a marker that no transcript can know, so the rest can be made harmless.
_MARKER = f"\ue000{os.urandom(4).hex()}"

rewording: ContextVar[Callable[[str], str]] = ContextVar("rewording", default=str)
"""Applied to all text that is shown. The demo sets it, so that suggested commands lead back into the demo."""


def styled(text: str, tone: Tone) -> str:
    """Mark text for `echo` to colour. Pad it first: the marks have a length."""
    return f"{_MARKER}{_CODES[tone]};{text}{_MARKER}0;"


def plain(text: str) -> str:
    """Harmless text without its styles, as for a file."""
    return re.sub(_MARKER + r"\d+;", "", harmless(text))


def echo(text: str = "") -> None:
    """Print a result, in colour only on a terminal and never under NO_COLOR."""
    text = rewording.get()(text)
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        click.echo(re.sub(_MARKER + r"(\d+);", "\x1b[\\1m", harmless(text)))
    else:
        click.echo(plain(text))


def remark(text: str) -> None:
    """Print progress or a warning."""
    click.echo(plain(rewording.get()(text)), err=True)


def print_json(value: object) -> None:
    """Print one object. It may hold Structs, dataclasses and paths."""
    text = msgspec.json.format(msgspec.json.encode(value, enc_hook=os.fspath), indent=2).decode()
    click.echo(escaped_json(text))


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
