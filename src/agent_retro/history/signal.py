"""What the index needs to know of signals, which are defined a layer above it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import msgspec

from agent_retro.agents.model import Session, Step


class Signal(msgspec.Struct, omit_defaults=True, gc=False):
    """A fact about one session, anchored at a step. It is stored under its class's name."""

    step: int
    time: float


Detector = Callable[[Session, Sequence[Step]], Iterable[Signal]]
"""Sees consecutive steps of one thread: all of a usual one, and overlapping windows of a very long one.

So it may look `REACH` steps around a signal's own, and must not rely on the session's totals.
"""

REACH = 200
MESSAGES = "messages"
"""What people wrote is stored beside the signals too, under this kind, so that listing it unpacks no pages."""


class Analysis(msgspec.Struct, frozen=True):
    """The detectors to run. When `version` changes, they run again on the stored steps."""

    version: str
    detect: Detector

    @property
    def kinds(self) -> dict[str, type[Signal]]:
        """The classes of signal by their stored names. Loading the detectors has defined them."""
        return {kind.__name__: kind for kind in Signal.__subclasses__()}
