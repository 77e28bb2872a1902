"""Progress on stderr, for an update that is long enough to notice."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

import click

from agent_retro.views.output import remark

_NOTICEABLE_BYTES = 40 * 1024 * 1024
_SECONDS_BETWEEN_LINES = 3.0


class IndexProgress:
    """One line that rewrites itself on a terminal; elsewhere a line every few seconds."""

    def __init__(self, meanwhile: Callable[[], None], *, quiet: bool = False) -> None:
        self.meanwhile, self._quiet = meanwhile, quiet
        self._shown = -_SECONDS_BETWEEN_LINES

    def waiting(self) -> None:
        if not self._quiet:
            remark("Waiting for another retro process to finish updating the history…")

    def advance(self, done: int, total: int) -> None:
        if self._quiet or total < _NOTICEABLE_BYTES:
            return
        line = f"Reading history: {done >> 20:,} of {total >> 20:,} MB"
        if sys.stderr.isatty():
            click.echo(f"\r{line}" if done < total else f"\r{' ' * len(line)}\r", err=True, nl=False)
        elif time.monotonic() - self._shown >= _SECONDS_BETWEEN_LINES and done < total:
            self._shown = time.monotonic()
            remark(line)
