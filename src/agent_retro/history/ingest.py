"""The work on one session: read what is new, then detect its signals. It touches no database, so any core can do it."""

from __future__ import annotations

import collections
import functools
import posixpath
import sys
from collections.abc import Callable, Iterable, Mapping

import msgspec

from agent_retro.agents.authors import settle_authors
from agent_retro.agents.model import THREAD_SPAN, Session, Step
from agent_retro.agents.readers import VERSION, read
from agent_retro.agents.recorder import PAGE_STEPS, Ledger, Recorder
from agent_retro.agents.source import Source, UnreadableError, in_database, is_there
from agent_retro.base.paths import is_rooted, portable
from agent_retro.base.redaction import Redactor
from agent_retro.base.repository import is_excluded
from agent_retro.history.catalog import Entry, checksum, own_fault, problem_of
from agent_retro.history.packing import pack, unpack, unpack_steps
from agent_retro.history.signal import MESSAGES, REACH, Analysis, Signal

SLICE_BYTES = 96 * 1024 * 1024
"""A job reads this much at most, and is then stored and continued. That bounds memory, whatever the session's size."""


class Rules(msgspec.Struct, frozen=True):
    """What every job of one update goes by."""

    analysis: Analysis
    patterns: tuple[str, ...]
    redaction: str
    """The version of the patterns, the built-in ones included."""
    expiry: float = 0.0
    """Sessions that ended before this lose their text."""
    excluded: tuple[str, ...] = ()


class Job(msgspec.Struct):
    session: Session
    found: bool
    entries: list[Entry] = []
    """The files that have something new."""
    ledger: bytes = b""
    pages: Mapping[int, bytes] = {}
    steps: list[Step] = []
    """Of a session that has no transcript."""
    reanalyse: bool = False
    reredact: bool = False
    reread: bool = False
    """Older readers stored it. `entries` are all of its files that are left, each from its start."""

    @property
    def size(self) -> int:
        """About as many bytes of transcript as would take the same time."""
        again = sum(thread.steps for thread in self.session.threads) * 2000 * (self.reanalyse or self.reredact)
        return again + sum(max(0, entry.stamp[0] - entry.cursor.offset) for entry in self.entries)


class Result(msgspec.Struct):
    session: Session
    found: bool
    entries: list[Entry]
    ledger: bytes
    names: list[str]
    pages: dict[int, bytes]
    signals: dict[int, dict[str, tuple[int, bytes | None]]]
    """For each page that was analysed: the count and the signals, by kind."""
    anew: bool = False
    """It replaces whatever was stored of the session."""


def run_job(job: Job, rules: Rules) -> Result:
    session = job.session
    ledger: Ledger = unpack(job.ledger, Ledger) if job.ledger else Ledger()
    redact = Redactor(rules.patterns).redact_ends
    recorder = Recorder(session, ledger, lambda page: unpack_steps(job.pages.get(page)), redact)
    known_steps = len(ledger.numbers)
    entries = _read_again(job.entries, recorder) if job.reread else _read_files(job.entries, recorder, SLICE_BYTES)
    settle_authors(recorder)
    for position, step in enumerate(job.steps):
        recorder.add(max(0, min(step.thread, len(session.threads) - 1)), f"given:{step.number or position + 1}", step)
    if rules.excluded:
        _blank_visits(recorder, rules.excluded)
    if job.reredact:
        _rewrite(job, recorder, redact)
    was_expired = session.expired and len(ledger.numbers) == known_steps
    session.expired = was_expired or 0 < session.ended < rules.expiry
    if was_expired or session.partial:  # its steps could no longer give the signals that it has
        analysed = []
    else:
        analysed = recorder.pages() if job.reanalyse else _with_neighbours(recorder)
    signals = {page: _signals(recorder, page, rules.analysis) for page in analysed}
    if session.expired and not was_expired:
        _rewrite(job, recorder, lambda text: "")
    return Result(
        session,
        job.found,
        entries,
        pack(ledger),
        [] if session.author else [session.id, *session.aliases, *ledger.anchors],
        {page: pack(recorder.page(page)) for page in recorder.changed},
        signals,
        anew=not job.ledger,
    )


def _read_again(entries: list[Entry], recorder: Recorder) -> list[Entry]:
    from agent_retro.agents.revision import revise, second_reading

    fresh = second_reading(recorder)
    entries = _read_files(entries, fresh, sys.maxsize)
    revise(recorder, fresh)
    recorder.session.reading = VERSION
    return entries


def _read_files(entries: list[Entry], recorder: Recorder, budget: int) -> list[Entry]:
    session = recorder.session
    for count, entry in enumerate(entries):
        head = entry.head
        if budget <= 0 or head is None:
            return entries[:count]
        recorder.displaced = None if entry.cursor.offset else _displaced(session, entry.path)
        if entry.path not in session.files:
            session.files.append(entry.path)
        if head.id != session.id and head.id not in session.aliases:
            session.aliases.append(head.id)
        if head.anchor and head.anchor not in recorder.ledger.anchors:
            recorder.ledger.anchors.append(head.anchor)
        recorder.file = session.files.index(entry.path)
        source, start = Source(entry.path, entry.cursor, budget), entry.cursor.offset
        try:
            if not in_database(entry.path):  # where a session changes in place, and never just grows
                entry.mark = (entry.stamp[0], checksum(entry.path, entry.stamp[0]))
            read(source, head, recorder)
            entry.complete, entry.problem = source.at_end, ""
        except (OSError, UnreadableError) as error:
            entry.complete, entry.problem = True, problem_of(error)
        except Exception as error:
            entry.complete, entry.problem = True, own_fault(error, entry.cursor.line)
        entry.session = session.id
        budget -= entry.cursor.offset - start
    return entries


def _blank_visits(recorder: Recorder, excluded: tuple[str, ...]) -> None:
    """A session that started elsewhere keeps no text of its steps in an excluded project."""
    session = recorder.session
    holds = functools.cache(lambda folder: is_excluded(folder, excluded))
    for step in [step for page in recorder.changed for step in recorder.page(page)]:
        folders = (step.cwd, posixpath.dirname(portable(step.path)))
        # A name in `exclude` means a project, and not a folder of this one.
        away = (folder for folder in folders if not session.project_id or is_rooted(session.relative(folder, step.cwd)))
        if any(map(holds, away)):
            step.text = step.output = step.path = step.added = step.removed = ""
            recorder.touch(step)


def _displaced(session: Session, path: str) -> Callable[[int], bool]:
    """A file that is read from its start displaces its own old content, and any file that has moved away."""
    return functools.cache(lambda file: session.files[file] == path or not is_there(session.files[file]))


def _with_neighbours(recorder: Recorder) -> list[int]:
    """The changed pages, and those whose signals may have looked into one."""
    before = {page - 1 for page, first in recorder.changed.items() if (first - 1) % PAGE_STEPS < REACH}
    return [page for page in recorder.pages() if page in before or {page, page - 1} & recorder.changed.keys()]


def _signals(recorder: Recorder, page: int, analysis: Analysis) -> dict[str, tuple[int, bytes | None]]:
    steps = recorder.page(page)
    before = recorder.page(page - 1)[-REACH:] if steps[0].number % THREAD_SPAN > 1 else []
    after = recorder.page(page + 1)[:REACH] if len(steps) == PAGE_STEPS else []
    found = analysis.detect(recorder.session, before + steps + after)
    return packed_signals((signal for signal in found if steps[0].number <= signal.step <= steps[-1].number), steps)


def packed_signals(signals: Iterable[Signal], steps: list[Step]) -> dict[str, tuple[int, bytes | None]]:
    """The signals of one page, and its messages, as they are stored."""
    by_kind: dict[str, list[Signal | Step]] = collections.defaultdict(list)
    for signal in signals:
        by_kind[type(signal).__name__].append(signal)
    by_kind[MESSAGES] += (step for step in steps if step.kind == "person" and step.text)
    return {kind: (len(found), pack(found)) for kind, found in by_kind.items() if found}


def _rewrite(job: Job, recorder: Recorder, change: Callable[[str], str]) -> None:
    """Put all stored text of the session through a function."""
    session = recorder.session
    session.title = change(session.title)
    session.branches = list(filter(None, map(change, session.branches)))
    session.threads = [msgspec.structs.replace(thread, task=change(thread.task)) for thread in session.threads]
    for page in {*job.pages, *recorder.changed}:
        for step in recorder.page(page):
            step.text, step.output, step.path = change(step.text), change(step.output), change(step.path)
            step.added, step.removed = change(step.added), change(step.removed)
            step.name, step.skill = recorder.redact(step.name), recorder.redact(step.skill)  # counts need names
            recorder.touch(step)
