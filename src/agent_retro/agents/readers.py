"""The readers, and how a file finds its own."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol, cast

from agent_retro.agents import bundle, pasted
from agent_retro.agents.known import AGENTS
from agent_retro.agents.model import Head
from agent_retro.agents.reading import Reading
from agent_retro.agents.recorder import Recorder
from agent_retro.agents.source import ANY_RECORD, Source, UnreadableError, in_database

VERSION = 1
"""Raise it when a reader makes something else of the same records. Stored sessions are then read again."""

_FIRST_LOOKS = (8, 400)
_PATIENCE = 200
"""So many lines that are not JSON end the look: a large log must not cost seconds."""

EMPTY = "empty"
"""Why a file that holds nothing is skipped. A client leaves one when a session ends before its first message."""


class Format(Protocol):
    """A module that knows one agent's format."""

    def sniff(self, path: str, records: Sequence[dict[str, Any]]) -> Head | None:
        """Recognise a file by its first JSON lines, of which a format that is one document has none."""

    Reader: type[Reading[Any]]


def read(source: Source, head: Head, recorder: Recorder) -> None:
    """Hand a file to the reader that recognised it."""
    (pasted.read if head.agent == pasted.AGENT else _format(head.agent).Reader.read)(source, head, recorder)


def _format(agent: str) -> Format:
    return cast(Format, import_module(AGENTS[agent].reader))


def sniff(path: str, *, named: bool = False) -> Head:
    """Recognise a transcript by its content, or raise UnreadableError with the reason.

    A file that the user `named` may also be plain text.
    """
    if in_database(path) and (head := _format("opencode").sniff(path, [])):
        return head
    for look in _FIRST_LOOKS:
        source = Source(path, budget=look << 20)
        records = list(itertools.islice(source.records(ANY_RECORD, _PATIENCE), look))
        if records and (head := bundle.recognise(records[0])):
            return head
        for agent in AGENTS:
            if head := _format(agent).sniff(path, records):
                return head
        if len(records) < look:
            break
    if named and (head := pasted.recognise(path)):
        return head
    if records:
        raise UnreadableError("holds no conversation in a known format")
    raise UnreadableError("not a transcript" if source.cursor.bad_lines or source.cursor.unfinished else EMPTY)
