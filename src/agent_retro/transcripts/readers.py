"""The readers, and how a file finds its own."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from agent_retro.transcripts import bundle, claude, codex, copilot, gemini, pasted
from agent_retro.transcripts.model import Head
from agent_retro.transcripts.recorder import Recorder
from agent_retro.transcripts.source import ANY_RECORD, Source, UnreadableError

_FIRST_LOOKS = (8, 400)
_PATIENCE = 200
"""So many lines that are not JSON end the look: a large log must not cost seconds."""


class Reader(Protocol):
    """A module that knows one agent's format."""

    AGENT: str

    def roots(self) -> list[Path]:
        """The folders in which this agent keeps its transcripts."""

    def sniff(self, path: str, records: Sequence[dict[str, Any]]) -> Head | None:
        """Recognise a file by its first JSON lines, of which a format that is one document has none."""

    def read(self, source: Source, head: Head, recorder: Recorder) -> None:
        """Record what lies after the source's cursor. Text kept in `cursor.state` must be redacted."""


READERS: dict[str, Reader] = {reader.AGENT: reader for reader in (claude, codex, copilot, gemini, pasted)}


def sniff(path: str, *, named: bool = False) -> Head:
    """Recognise a transcript by its content, or raise UnreadableError with the reason.

    A file that the user `named` may also be plain text.
    """
    for look in _FIRST_LOOKS:
        source = Source(path, budget=look << 20)
        records = list(itertools.islice(source.records(ANY_RECORD, _PATIENCE), look))
        if records and (head := bundle.recognise(records[0])):
            return head
        for reader in READERS.values():
            head = reader.sniff(path, records)
            if head:
                return head
        if len(records) < look:
            break
    if named and (head := pasted.recognise(path)):
        return head
    if records:
        raise UnreadableError("holds no conversation in a known format")
    raise UnreadableError("not a transcript" if source.cursor.bad_lines or source.cursor.unfinished else "empty")
