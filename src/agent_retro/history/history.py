"""The history as the rest of retro sees it: the sessions in scope, their steps, and their signals."""

from __future__ import annotations

import bisect
import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec

from agent_retro.agents.model import Session, Step
from agent_retro.agents.recorder import page_of
from agent_retro.base.errors import RetroError
from agent_retro.base.paths import portable
from agent_retro.base.projects import Project
from agent_retro.history.cache import Cache
from agent_retro.history.coverage import measure_coverage
from agent_retro.history.database import Database
from agent_retro.history.forgetting import load_forgotten
from agent_retro.history.ingest import Job, run_job
from agent_retro.history.packing import unpack, unpack_steps
from agent_retro.history.scope import Scope
from agent_retro.history.settings import history_settings
from agent_retro.history.signal import MESSAGES, Analysis, Signal
from agent_retro.history.storage import StoredPages, load_sessions, resume, save
from agent_retro.history.update import Progress, Update, current_rules, in_place

SignalT = TypeVar("SignalT", bound=Signal)
Value = TypeVar("Value")


class History:
    """Making one updates the index."""

    def __init__(
        self, database: Database, project: Project, scope: Scope, analysis: Analysis, progress: Progress
    ) -> None:
        self.database, self.project, self.scope = database, project, scope
        self._cache = Cache(database, (project.id, scope.since, scope.until))
        self._settings = history_settings()
        self._rules = current_rules(analysis, self._settings)
        updated = Update(database, project, scope, self._settings, self._rules, progress).run()
        self._stored, self._exclusion = updated.sessions, updated.exclusion
        self.conversations, self.lookalikes = updated.conversations, updated.lookalikes
        self.updated_sessions = len(updated.changed)
        self._page = functools.lru_cache(maxsize=32)(self._load_page)
        self._select()
        asked = [session for session in self._placed if not scope.agents or session.agent in scope.agents]
        self.coverage = measure_coverage(updated, asked, everywhere=bool(scope.sources or scope.all_projects))

    def sessions(self) -> list[Session]:
        """Those in scope, oldest first."""
        return list(self._in_scope.values())

    def stored_sessions(self) -> list[Session]:
        """All that the index holds, of any project and from any source."""
        return [stored.session for stored in self._stored.values()]

    def given_sessions(self) -> list[Session]:
        """Those that the index holds only because --from once named them."""
        return [stored.session for stored in self._stored.values() if not stored.found]

    def elsewhere(self, limit: int) -> History:
        """The latest sessions that the index holds of other projects, as far as their signals are up to date."""
        other = copy.copy(self)
        other.scope = msgspec.structs.replace(self.scope, all_projects=True)
        other._select()
        here, version = {session.id for session in self._placed}, self._rules.analysis.version
        names = [name for name in other._in_scope if name not in here and self._stored[name].analysis == version]
        other._in_scope = {name: other._in_scope[name] for name in names[-limit:]}
        return other

    def filtered_out(self) -> int:
        """How many sessions the scope's dates, agents and exclusions leave out."""
        return sum(not self.scope.admits(session) for session in self._placed)

    def session(self, name: str) -> Session:
        """A stored session by its id, the id of a fork, or the beginning of either. One in scope comes first."""
        if name in self._stored:
            return self._stored[name].session
        for sessions in (self.sessions(), self.stored_sessions()) if name else ():
            matches = [held for held in sessions if any(other.startswith(name) for other in (held.id, *held.aliases))]
            if len(matches) == 1:
                return matches[0]
            if matches:
                listed = ", ".join(match.id for match in matches[:8])
                raise RetroError(f"{name!r} fits {len(matches)} sessions: {listed}. Give more of the id.")
        raise RetroError(f"There is no session {name!r}. `retro sessions` lists them; --from PATH reads a transcript.")

    def steps(self, session: Session) -> list[Step]:
        """In order of number: the main conversation, then each fork and sub-agent."""
        pages = StoredPages(self.database.connection, session.id)
        return [step for page in pages for step in unpack_steps(pages[page])]

    def step(self, session: Session, number: int) -> Step | None:
        steps = self._page(session.id, page_of(number)) if 0 < number < 1 << 60 else []
        position = bisect.bisect_left(steps, number, key=lambda step: step.number)
        return steps[position] if position < len(steps) and steps[position].number == number else None

    def messages(self, session: Session | None = None) -> list[tuple[Session, Step]]:
        """What people wrote, in scope or in one session."""
        return self._listed(MESSAGES, Step, session)

    def signals(self, kind: type[SignalT], session: Session | None = None) -> list[tuple[Session, SignalT]]:
        """The signals of one class, in scope or in one session."""
        if session and self._stored[session.id].analysis != self._rules.analysis.version:
            self.reanalyse(session)  # an update does so only for those in scope
        return self._listed(kind.__name__, kind, session)

    def all_signals(self, session: Session) -> list[Signal]:
        """Of every class, in the order of their steps."""
        found = [signal for kind in self._rules.analysis.kinds.values() for _, signal in self.signals(kind, session)]
        return sorted(found, key=lambda signal: signal.step)

    def signal_counts(self, kind: type[Signal]) -> dict[str, int]:
        """By session id. These outlast the retention period."""
        query = "SELECT session, sum(count) FROM signals WHERE kind = ? GROUP BY session"
        return dict(self.database.connection.execute(query, (kind.__name__,)))

    def cached(self, name: str, key: str, kind: Any, build: Callable[[], Value]) -> Value:
        """What `build` returns, remembered until `key`, retro itself or the sessions in scope change."""
        revisions = [self._stored[session].revision for session in self._in_scope]
        digest = self._cache.key(key, revisions)
        remembered: Value | None = self._cache.recall(name, digest, kind)
        if remembered is not None:
            return remembered
        value = build()
        self._cache.remember(name, digest, value, revisions)
        return value

    def keep(self, name: str, value: object) -> None:
        """Keep a value for this project in the cache, where `forget` reaches it, until it is replaced."""
        revisions = [self._stored[session].revision for session in self._in_scope]
        self._cache.remember(name, self._cache.key("", ()), value, revisions)

    def kept(self, name: str, kind: Any) -> Any:
        """None unless the cache still holds it."""
        return self._cache.recall(name, self._cache.key("", ()), kind)

    def cached_by_session(
        self, name: str, key: str, kind: Any, build: Callable[[Session], Value]
    ) -> list[tuple[Session, Value]]:
        """As `cached`, for each session in scope, so that a new or grown session costs only itself."""
        revisions = {session.id: self._stored[session.id].revision for session in self.sessions()}
        digest = self._cache.key(key, self.scope.sources)
        known = self._cache.recall(name, digest, dict[str, kind]) or {}
        slots = {session: f"{session} {revision}" for session, revision in revisions.items()}
        values = {slot: known[slot] if slot in known else build(self._in_scope[key]) for key, slot in slots.items()}
        if not values.keys() <= known.keys():
            self._cache.remember(name, digest, values, list(revisions.values()))
        return list(zip(self.sessions(), values.values(), strict=True))

    def store(self, session: Session, steps: Sequence[Step], *, found: bool = True) -> Session:
        """Keep a session that has no transcript, in this project unless it names another. Returns it as stored.

        Steps are numbered in order. Storing it again with more steps adds those, and the old ones keep their numbers.
        A session that is not `found` counts only where --from names one of its files.
        """
        if not session.project:
            session.project = session.root = session.cwd = portable(str(self.project.root))
            session.project_id = self.project.id
        if self._exclusion.hides(session) or load_forgotten().holds([session.id]):
            raise RetroError(f"Session {session.short} was not stored: it was forgotten, or its project is excluded.")
        with self.database.writing(), self.database.transaction() as connection:
            known = load_sessions(connection, session.id).get(session.id)
            job = resume(connection, known, self._rules) if known else Job(session, found)
            job.steps = list(steps)
            self._stored[session.id] = save(connection, run_job(job, self._rules), self._rules)
        self._page.cache_clear()
        self._select()
        return self._stored[session.id].session

    def reanalyse(self, session: Session) -> None:
        """Run the detectors on one session again, after something that they go by has changed for it alone."""
        with self.database.writing(), self.database.transaction() as connection:
            for known in load_sessions(connection, session.id).values():
                job = resume(connection, known, self._rules)
                job.reanalyse = True
                self._stored[session.id] = save(connection, run_job(job, self._rules), self._rules)

    def _select(self) -> None:
        placed = [stored.session for stored in self._stored.values() if in_place(stored, self.project, self.scope)]
        self._placed = sorted(
            (session for session in placed if not self._exclusion.hides(session)),
            key=lambda session: (session.started, session.id),
        )
        self._in_scope = {
            session.id: session
            for session in self._placed
            if self.scope.admits(session) and (session.partial or any(thread.steps for thread in session.threads))
        }

    def _listed(self, name: str, kind: Any, only: Session | None) -> list[tuple[Session, Any]]:
        query = "SELECT signals FROM signals WHERE session = ? AND kind = ? AND signals NOT NULL ORDER BY page"
        scope, as_list = self.scope, list[kind]
        listed = [
            (session, item)
            for session in ([only] if only else self._in_scope.values())
            for (blob,) in self.database.connection.execute(query, (session.id, name))
            for item in unpack(blob, as_list)
        ]
        if only or not (scope.since or scope.until):
            return listed
        return [(session, item) for session, item in listed if scope.covers(item.time)]

    def _load_page(self, session: str, page: int) -> list[Step]:
        return unpack_steps(StoredPages(self.database.connection, session).get(page))
