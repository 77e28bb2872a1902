"""Bringing the index up to date with the transcripts in scope, and with the user's settings."""

from __future__ import annotations

import collections
import os
import time
import zlib
from dataclasses import dataclass, field
from typing import Protocol

import msgspec

from agent_retro.agents import pasted
from agent_retro.agents.authors import newly_scripted
from agent_retro.agents.known import AGENTS
from agent_retro.agents.model import Session
from agent_retro.agents.readers import VERSION
from agent_retro.agents.source import Cursor
from agent_retro.base.code import code_mark
from agent_retro.base.privacy import load_redactor
from agent_retro.base.projects import Project, note_folders
from agent_retro.base.redaction import Redactor
from agent_retro.base.text import each_text
from agent_retro.history.bundles import import_bundle, is_bundle
from agent_retro.history.catalog import Entry, load_entries, resumed_cursor, save_entry
from agent_retro.history.database import Database
from agent_retro.history.discovery import default_roots, discover, looks_like_transcript
from agent_retro.history.exclusion import Exclusion
from agent_retro.history.forgetting import erase, gone_from, load_forgotten
from agent_retro.history.ingest import Job, Rules
from agent_retro.history.packing import pack, unpack
from agent_retro.history.scope import Scope, belongs_to, is_within, read_from
from agent_retro.history.settings import HistorySettings
from agent_retro.history.signal import Analysis
from agent_retro.history.storage import Stored, load_names, load_sessions, resume, save
from agent_retro.history.strays import Conversation, Move, conversations, move, parted, weigh
from agent_retro.history.survey import assign_sessions, reading_order, survey
from agent_retro.history.workers import run_jobs
from agent_retro.state.stores import expire_in_stores, forget_in_stores, redact_in_stores, session_stem

_JUDGED_WORDING = "judged wording"
"""What 0.1.0 kept in the cache, and cannot be computed again."""


class Progress(Protocol):
    def waiting(self) -> None:
        """Another process is updating the index."""

    def meanwhile(self) -> None:
        """Workers are busy, and this process has time to spare."""

    def advance(self, done: int, total: int) -> None: ...


@dataclass
class Updated:
    """The index after an update."""

    roots: list[str]
    sessions: dict[str, Stored]
    entries: list[Entry] = field(default_factory=list)
    """Of the files that are on disk now."""
    skipped: dict[str, str] = field(default_factory=dict)
    changed: set[str] = field(default_factory=set)
    conversations: list[Conversation] = field(default_factory=list)
    lookalikes: list[Conversation] = field(default_factory=list)
    """They may be this project's, and nothing proves it."""
    exclusion: Exclusion = field(init=False)
    withheld: int = 0
    """How many files hold sessions that were forgotten or are excluded."""


def current_rules(analysis: Analysis, settings: HistorySettings) -> Rules:
    patterns = tuple(load_redactor().patterns)
    redaction = f"{code_mark('base/secrets', 'base/redaction.py')}-{zlib.crc32(repr(sorted(patterns)).encode()):x}"
    expiry = time.time() - settings.retention_days * 86400 if settings.retention_days else 0.0
    return Rules(analysis, patterns, redaction, expiry, settings.exclude)


def in_place(stored: Stored, project: Project, scope: Scope) -> bool:
    """Whether the session comes from where the scope looks."""
    session = stored.session
    if session.agent == pasted.AGENT:  # an edited text is another session
        return any(file in scope.sources and pasted.is_in(file, session.id) for file in session.files)
    if scope.sources:
        return read_from(session, scope.sources)
    return stored.found and (scope.all_projects or belongs_to(project, session.project_id, session.project))


class Update:
    def __init__(
        self,
        database: Database,
        project: Project,
        scope: Scope,
        settings: HistorySettings,
        rules: Rules,
        progress: Progress,
    ) -> None:
        self.database, self.project, self.scope = database, project, scope
        self.settings, self.rules, self.progress = settings, rules, progress
        self.state = Updated(list(scope.sources) or default_roots(project, settings), {})
        self._found = discover(self.state.roots)
        self._fresh: list[Entry] = []
        self._vanished: list[str] = []
        self._lingering: list[str] = []
        self._moves: list[Move] = []

    def run(self) -> Updated:
        """Takes the writer's lock only when there is something to write."""
        version = self._data_version()
        self._look()
        if not self.database.unsaved:
            self._tend_stores()
        found = self._fresh or self._vanished or self._lingering or self._moves
        if found or self._unread() or self._bundles() or self._outdated():
            with self.database.writing(self.progress.waiting):
                if self._data_version() != version:
                    self._look()
                self._write()
        named = self.scope.sources
        self.state.skipped = self._found.skipped | {
            entry.path: entry.problem
            for entry in self.state.entries
            if entry.problem and (entry.head or entry.path in named or looks_like_transcript(entry.path))
        }
        return self.state

    def _tend_stores(self) -> None:
        """Before the index, whose state says what is still to do if this is killed; and not under its lock."""
        rules, stored = self.rules, self.state.sessions.values()
        reredacting = any(known.redaction != rules.redaction for known in stored)
        if self._lingering or reredacting:
            forgotten = load_forgotten()
            forget_in_stores(gone_from(self.database, lambda session: forgotten.holds([session])))
        old = [known.session for known in stored if 0 < known.session.ended < rules.expiry]
        if old and (reredacting or not all(session.expired for session in old)):
            names = {name for session in old for name in (session.id, session_stem(session.id), *session.aliases)}
            expire_in_stores(gone_from(self.database, names.__contains__))
        if reredacting:
            redact_in_stores(Redactor(rules.patterns).redact)

    def _data_version(self) -> int:
        return int(self.database.connection.execute("PRAGMA data_version").fetchone()[0])

    def _look(self) -> None:
        state, forgotten = self.state, load_forgotten()
        catalog = load_entries(self.database.connection)
        state.sessions = load_sessions(self.database.connection)
        state.entries, self._fresh, state.exclusion = survey(
            self._found,
            catalog,
            named=self.scope.sources,
            project=self.project,
            excluded=self.settings.exclude,
            forgotten=forgotten,
        )
        state.withheld = len(self._found.files) - len(state.entries)
        unreadable = self._found.skipped  # a database that is locked has not lost its sessions
        absent = (path for path in catalog if path not in self._found.files and os.path.dirname(path) not in unreadable)
        self._vanished = [path for path in absent if any(is_within(path, root) for root in state.roots)]
        self._lingering = [key for key in state.sessions if forgotten.holds([key])]
        if not self.scope.sources:
            known = conversations(state.entries, state.sessions)
            proved, state.lookalikes = weigh(self.database, self.project, known)
            state.conversations, self._moves = list(known.values()), parted(known) + proved

    def _unread(self) -> list[Entry]:
        """Also the files of a session that came through --from, when they turn up in the agents' own folders."""
        scope, sessions, unread = self.scope, self.state.sessions, []
        for entry in self.state.entries:
            stored = sessions.get(entry.session)
            if entry.head is None or is_bundle(entry):
                continue
            if entry.complete and stored and (stored.found or scope.sources):
                continue
            everywhere = scope.sources or scope.all_projects
            if everywhere or belongs_to(self.project, entry.place.project_id, entry.place.project):
                unread.append(entry)
        return sorted(unread, key=reading_order)

    def _bundles(self) -> list[Entry]:
        return [entry for entry in self.state.entries if self.scope.sources and is_bundle(entry) and not entry.complete]

    def _outdated(self) -> list[Stored]:
        rules = self.rules
        return [
            stored
            for stored in self.state.sessions.values()
            if stored.redaction != rules.redaction
            or (0 < stored.session.ended < rules.expiry and not stored.session.expired)
            or (
                (stored.analysis != rules.analysis.version or _read_by_older(stored.session))
                and in_place(stored, self.project, self.scope)
            )
        ]

    def _write(self) -> None:
        database, rules = self.database, self.rules
        if self._lingering:
            erase(database, self._lingering)
            self._look()
        sessions = self.state.sessions
        with database.transaction() as connection:
            connection.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in self._vanished])
            for entry in self._fresh:
                save_entry(connection, entry)
        if self._moves:
            ours = [stray.folder for stray, place in self._moves if place.project_id == self.project.id]
            note_folders(self.project, former=ours)
            move(database, self._moves)
            self._look()  # what the user forgot or excluded of this project covers the newcomers too
            sessions = self.state.sessions
        for entry in self._bundles():
            with database.transaction() as connection:
                self.state.changed |= import_bundle(connection, entry, sessions, rules)
        outdated = self._outdated()
        reredacting = any(stored.redaction != rules.redaction for stored in outdated)
        if reredacting:
            self._redact_leftovers()
        expired = sum(stored.session.expired for stored in sessions.values())
        while True:
            unread = self._unread()
            # A fork that starts at a compaction can only be matched once the other files have been read.
            names = load_names(database.connection) if unread else {}
            late = {entry.head.id for entry in unread if entry.head and entry.head.midway and not entry.session}
            ready = [entry for entry in unread if entry.head and entry.head.id not in late]
            if not ready and unread:
                ready = _matched_or_first(unread, names)
            assign_sessions(ready, names)
            jobs = self._jobs(ready, outdated)
            if not jobs:
                break
            self._run(jobs)
            scripted = newly_scripted(stored.session for stored in sessions.values())
            outdated = [sessions[session.id] for session in scripted]
        if sum(stored.session.expired for stored in sessions.values()) > expired:
            database.scrub()
        elif reredacting:
            database.scrub(keeping=_JUDGED_WORDING)

    def _jobs(self, entries: list[Entry], outdated: list[Stored]) -> list[Job]:
        connection, sessions = self.database.connection, self.state.sessions
        groups: dict[str, list[Entry]] = collections.defaultdict(list, {stored.session.id: [] for stored in outdated})
        for entry in entries:
            if entry.cursor.offset:
                entry.cursor = resumed_cursor(connection, entry)
            groups[entry.session].append(entry)
        files = collections.defaultdict(list)
        if any(_read_by_older(sessions[key].session) for key in groups.keys() & sessions.keys()):
            for entry in sorted((entry for entry in self.state.entries if entry.head), key=reading_order):
                files[entry.session].append(entry)
        jobs = []
        for key, group in groups.items():
            known = sessions.get(key)
            if known and not (group and known.session.author):
                job = resume(connection, known, self.rules)
            else:  # a transcript also replaces what a bundle said of its session
                job = Job(_new(key, group[0]), False)
                job.session.files = known.session.files if known else []
            job.entries = group
            if _read_by_older(job.session) and (group or (known and in_place(known, self.project, self.scope))):
                job.reread = job.reanalyse = True
                job.entries = [msgspec.structs.replace(entry, cursor=Cursor()) for entry in files[key]]
            job.found |= bool(group) and not self.scope.sources
            jobs.append(job)
        return jobs

    def _run(self, jobs: list[Job]) -> None:
        state, done, total = self.state, 0, sum(job.size for job in jobs)
        entries = {entry.path: entry for entry in state.entries}
        self.progress.advance(0, total)
        for size, results in run_jobs(jobs, self.rules, self.progress.meanwhile):
            with self.database.transaction() as connection:
                for result in results:
                    state.sessions[result.session.id] = save(connection, result, self.rules)
                    state.changed.add(result.session.id)
                    entries.update((entry.path, entry) for entry in result.entries)
            done += size
            self.progress.advance(done, total)
        state.entries = list(entries.values())

    def _redact_leftovers(self) -> None:
        """What is not made again from the steps: a message in a reader's queue, and the signals from a bundle."""
        redact = Redactor(self.rules.patterns).redact
        with self.database.transaction() as connection:
            for path, state in connection.execute("SELECT path, state FROM files WHERE length(state)").fetchall():
                clean = msgspec.msgpack.encode(each_text(msgspec.msgpack.decode(state), redact))
                connection.execute("UPDATE files SET state = ? WHERE path = ?", (clean, path))
            partial = [key for key, stored in self.state.sessions.items() if stored.session.partial]
            places = [("signals", "signals", "session", key) for key in partial]
            for table, column, chosen, key in [("cache", "value", "name", _JUDGED_WORDING), *places]:
                query = f"SELECT rowid, {column} FROM {table} WHERE {chosen} = ? AND {column} NOT NULL"
                for row, blob in connection.execute(query, (key,)).fetchall():
                    clean = pack(each_text(unpack(blob, object), redact))
                    connection.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (clean, row))


def _matched_or_first(unread: list[Entry], names: dict[str, str]) -> list[Entry]:
    matched = {entry.head.id for entry in unread if entry.head and entry.head.anchor in names}
    chosen = matched or {entry.head.id for entry in unread[:1] if entry.head}
    return [entry for entry in unread if entry.head and entry.head.id in chosen]


def _new(key: str, entry: Entry) -> Session:
    assert entry.head
    place = entry.place
    return Session(key, entry.head.agent, entry.head.cwd, place.root, place.project, place.project_id, reading=VERSION)


def _read_by_older(session: Session) -> bool:
    return session.reading < VERSION and session.agent in AGENTS and not (session.author or session.expired)
