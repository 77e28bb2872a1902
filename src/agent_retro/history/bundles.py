"""Taking in a bundle. Each session is stored once, and a bundle never changes one that came from a transcript."""

from __future__ import annotations

import collections
import os
import sqlite3

from agent_retro.agents import bundle
from agent_retro.agents.model import THREAD_SPAN, Session, Step
from agent_retro.agents.recorder import Ledger, page_of
from agent_retro.agents.source import Cursor, Source, UnreadableError
from agent_retro.base.redaction import Redactor
from agent_retro.history.catalog import Entry, save_entry
from agent_retro.history.forgetting import load_forgotten
from agent_retro.history.ingest import Job, Result, Rules, packed_signals, run_job
from agent_retro.history.packing import pack
from agent_retro.history.storage import Stored, load_names, save


def is_bundle(entry: Entry) -> bool:
    return bool(entry.head and entry.head.agent == bundle.AGENT)


def import_bundle(connection: sqlite3.Connection, entry: Entry, stored: dict[str, Stored], rules: Rules) -> set[str]:
    """Add to `stored`, within the caller's transaction. Returns the ids of the sessions that changed."""
    names, forgotten = load_names(connection), load_forgotten()
    entry.cursor = Cursor()
    changed = set()
    try:
        for sent in bundle.read(
            Source(entry.path, entry.cursor), rules.analysis.kinds, Redactor(rules.patterns).redact
        ):
            session = sent.session
            if forgotten.holds([session.id]) or forgotten.predates("", session.started):
                continue
            key = names.get(session.id, session.id)
            known = stored.get(key)
            if known and not _is_superseded(known.session, session):
                _set_files(connection, known, [*known.session.files, entry.path])
                continue
            session.files = list(dict.fromkeys([entry.path, *(known.session.files if known else ())]))
            stored[key] = save(connection, _result(sent, rules), rules)
            changed.add(key)
    except (OSError, UnreadableError) as error:
        entry.problem = f"cannot be read ({getattr(error, 'strerror', None) or error})"
    entry.complete = True
    save_entry(connection, entry)
    return changed


def _is_superseded(known: Session, sent: Session) -> bool:
    """Only by its own author, with as much of it or more."""
    return known.author == sent.author and (sent.ended, not sent.partial) >= (known.ended, not known.partial)


def _set_files(connection: sqlite3.Connection, known: Stored, files: list[str]) -> None:
    known.session.files, known.revision = list(dict.fromkeys(files)), os.urandom(6).hex()
    row = (pack(known.session), known.revision, known.session.id)
    connection.execute("UPDATE sessions SET record = ?, revision = ? WHERE id = ?", row)


def _result(sent: bundle.Bundled, rules: Rules) -> Result:
    session = sent.session
    pages: dict[int, list[Step]] = collections.defaultdict(list)
    for thread in session.threads:
        thread.steps = 0
    for number, step in sorted(sent.steps.items()):
        thread = session.threads[step.thread]
        thread.steps += 1
        session.partial |= number % THREAD_SPAN != thread.steps
        pages[page_of(number)].append(step)
    packed = {page: pack(steps) for page, steps in pages.items()}
    if session.partial:
        signals = collections.defaultdict(list)
        for signal in sent.signals:
            if signal.step in sent.steps:
                signals[page_of(signal.step)].append(signal)
        found = {page: packed_signals(signals[page], steps) for page, steps in pages.items()}
    else:
        found = run_job(Job(session, False, pages=packed, reanalyse=True), Rules(rules.analysis, (), "")).signals
    # With no names, nothing that a bundle says can draw a transcript into this session.
    return Result(session, False, [], pack(Ledger()), [], packed, found, anew=True)
