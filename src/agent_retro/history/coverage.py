"""What was read and what was not, so that silence never looks like a clean run."""

from __future__ import annotations

import os
from collections import Counter

import msgspec

from agent_retro.agents.agent import Lack
from agent_retro.agents.known import AGENTS
from agent_retro.agents.model import Session
from agent_retro.agents.opencode import database
from agent_retro.agents.readers import EMPTY
from agent_retro.base.text import count
from agent_retro.history.bundles import is_bundle
from agent_retro.history.update import Updated

_DRIFT_SHARE = 0.5
_DRIFT_LINES = 5
_LACKS: dict[Lack, str] = {
    "times": "no times of calls",
    "results": "no tool results (so no failures show)",
    "tokens": "no tokens",
}


class Coverage(msgspec.Struct):
    roots: list[str]
    """Where retro looked."""
    files: int = 0
    bad_lines: int = 0
    unknown_records: int = 0
    skipped: dict[str, str] = {}
    """The reason, by path."""
    drifted: list[str] = []
    """Files of which so much is unknown that their client's format has probably changed."""
    kept_sessions: int = 0
    """Sessions whose transcripts are gone."""
    expired_sessions: int = 0
    withheld_files: int = 0
    """Of any project: their sessions were forgotten, or are excluded."""
    lookalikes: dict[str, int] = {}
    """How many sessions look like this project's and are not counted, by the folder that they ran in."""
    lacking: dict[str, list[Lack]] = {}
    """What the transcripts of an agent among these sessions never hold, by its name."""

    @property
    def incomplete(self) -> bool:
        return bool(self.drifted) or any(reason != EMPTY for reason in self.skipped.values())

    def as_json(self) -> dict[str, object]:
        skipped = [{"file": path, "reason": reason} for path, reason in self.skipped.items()]
        return {**msgspec.structs.asdict(self), "skipped_files": len(skipped), "skipped": skipped}

    def describe(self) -> str:
        """One sentence, and more if work may be missing."""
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
        gaps = "".join(f" {sentence}" for sentence in self.gaps())
        return "; ".join(parts) + "." + (drift if self.drifted else "") + gaps + f" {self.offer()}".rstrip()

    def gaps(self) -> list[str]:
        """A sentence for each database that could not be read, and for each agent whose format lacks something."""
        databases = [f"{os.path.basename(path)}: {why}." for path, why in self.skipped.items() if _is_database(path)]
        lacks = {
            AGENTS[agent].title: ", ".join(_LACKS[lack] for lack in lacks) for agent, lacks in self.lacking.items()
        }
        return databases + [f"{agent} records {words}." for agent, words in lacks.items()]

    def offer(self) -> str:
        if not self.lookalikes:
            return ""
        first, *others = self.lookalikes
        where = first + f" and {count(len(others), 'other folder')}" * bool(others)
        sessions = count(sum(self.lookalikes.values()), "session")
        return f"{sessions} from {where} may be this project's: `retro adopt` takes them in."


def measure_coverage(updated: Updated, sessions: list[Session], *, everywhere: bool) -> Coverage:
    keys = {session.id for session in sessions}
    entries = [entry for entry in updated.entries if entry.session in keys or (is_bundle(entry) and entry.complete)]
    present = {entry.path for entry in entries}
    present |= {file for session in sessions for file in session.files if os.path.dirname(file) in updated.skipped}
    agents = {session.agent for session in sessions}
    folders = {_neighbourhood(entry.path) for entry in entries}
    return Coverage(
        updated.roots,
        files=sum(not entry.problem for entry in entries),
        bad_lines=sum(entry.cursor.bad_lines + entry.cursor.unfinished for entry in entries),
        unknown_records=sum(entry.cursor.unknown for entry in entries),
        # An unreadable file does not say whose it is, so it is reported to the projects of its neighbours.
        skipped={
            path: reason
            for path, reason in sorted(updated.skipped.items())
            if everywhere
            or not folders
            or _neighbourhood(path) in folders
            or reason.startswith("folder")
            or _is_database(path)
        },
        drifted=[
            entry.path
            for entry in entries
            if (lost := entry.cursor.unknown + entry.cursor.bad_lines) >= _DRIFT_LINES
            and lost >= entry.cursor.line * _DRIFT_SHARE
        ],
        kept_sessions=sum(bool(session.files) and present.isdisjoint(session.files) for session in sessions),
        lookalikes={} if everywhere else dict(Counter(alike.place.root for alike in updated.lookalikes).most_common()),
        lacking={name: list(agent.lacks) for name, agent in AGENTS.items() if agent.lacks and name in agents},
        withheld_files=updated.withheld,
        expired_sessions=sum(session.expired for session in sessions),
    )


def _neighbourhood(path: str) -> str:
    """The folder in which a file lies with the project's other sessions. Cursor gives each a folder of its own."""
    folder, name = os.path.split(path)
    return os.path.dirname(folder) if name.partition(".")[0] == os.path.basename(folder) else folder


def _is_database(path: str) -> bool:
    return database.is_database(path, named=False)
