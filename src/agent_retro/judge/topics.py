"""Questions that a later folder puts to the judge. They come on pages of their own, after the history's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from agent_retro.history.history import History


class Question(msgspec.Struct):
    id: str
    text: str
    """One item of a Markdown list, which names the id."""


class Rejection(msgspec.Struct):
    title: str
    reason: str


class Outcome(msgspec.Struct):
    accepted: list[str] = []
    rejected: list[Rejection] = []
    dropped: list[str] = []
    merged: list[tuple[str, str]] = []
    """A finding, and the one that it is now part of."""
    notes: list[str] = []
    """What was left out of something that was accepted, and why."""


@dataclass(frozen=True)
class Topic:
    name: str
    """The key of its list in an answer."""
    guidance: str
    fields: dict[str, Any]
    """The JSON schema of each field of an item in that list."""
    ask: Callable[[History], Sequence[Question]]
    """Those that have not been on an answered page."""
    accept: Callable[[History, list[str], list[dict[str, Any]]], Outcome]
    """Given the ids on the page and the answers. It must not ask those ids again, answered or not."""
