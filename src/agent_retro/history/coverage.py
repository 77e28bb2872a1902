"""What was read and what was not, so that silence never looks like a clean run."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from agent_retro.base.text import count
from agent_retro.history.bundles import is_bundle
from agent_retro.history.update import Updated
from agent_retro.transcripts.model import Session

_DRIFT_SHARE = 0.5
_DRIFT_LINES = 5


@dataclass
class Coverage:
    roots: list[str]
    """Where retro looked."""
    files: int = 0
    bad_lines: int = 0
    unknown_records: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason, by path."""
    drifted: list[str] = field(default_factory=list)
    """Files of which so much is unknown that their client's format has probably changed."""
    kept_sessions: int = 0
    """Sessions whose transcripts are gone."""
    expired_sessions: int = 0
    withheld_files: int = 0
    """Of any project: their sessions were forgotten, or are excluded."""

    def as_json(self) -> dict[str, object]:
        skipped = [{"file": path, "reason": reason} for path, reason in self.skipped.items()]
        return {**vars(self), "skipped_files": len(skipped), "skipped": skipped}

    def describe(self) -> str:
        """One sentence, or two if a format has drifted."""
        parts = [f"Read {count(self.files, 'file')}"]
        lost = [
            (len(self.skipped), count(len(self.skipped), "file")),
            (self.bad_lines, count(self.bad_lines, "damaged line")),
            (self.unknown_records, f"{count(self.unknown_records, 'record')} of an unknown type"),
        ]
        parts.append("skipped " + (", ".join(words for number, words in lost if number) or "nothing"))
        if self.kept_sessions:
            parts.append(f"{count(self.kept_sessions, 'session')} kept from deleted transcripts")
        if self.expired_sessions:
            parts.append(f"{count(self.expired_sessions, 'session')} past the retention period, with counts only")
        drifted = count(len(self.drifted), "file")
        drift = f" Much of {drifted} is in an unknown format, so work may be missing: update retro."
        return "; ".join(parts) + "." + (drift if self.drifted else "")


def measure_coverage(updated: Updated, sessions: list[Session], *, everywhere: bool) -> Coverage:
    keys = {session.id for session in sessions}
    entries = [entry for entry in updated.entries if entry.session in keys or (is_bundle(entry) and entry.complete)]
    present = {entry.path for entry in entries}
    folders = {os.path.dirname(entry.path) for entry in entries}
    return Coverage(
        updated.roots,
        files=sum(not entry.problem for entry in entries),
        bad_lines=sum(entry.cursor.bad_lines + entry.cursor.unfinished for entry in entries),
        unknown_records=sum(entry.cursor.unknown for entry in entries),
        # An unreadable file does not say whose it is, so it is reported to the projects of its neighbours.
        skipped={
            path: reason
            for path, reason in sorted(updated.skipped.items())
            if everywhere or not folders or os.path.dirname(path) in folders or reason.startswith("folder")
        },
        drifted=[
            entry.path
            for entry in entries
            if (lost := entry.cursor.unknown + entry.cursor.bad_lines) >= _DRIFT_LINES
            and lost >= entry.cursor.line * _DRIFT_SHARE
        ],
        kept_sessions=sum(bool(session.files) and present.isdisjoint(session.files) for session in sessions),
        withheld_files=updated.withheld,
        expired_sessions=sum(session.expired for session in sessions),
    )
