"""Where history comes from and where it is kept. Nothing here updates the index."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import stat
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator

from agent_retro.agents.source import in_database
from agent_retro.base.folders import data_folder, recording_disabled
from agent_retro.base.projects import Project
from agent_retro.base.repository import is_excluded
from agent_retro.base.settings import settings_file
from agent_retro.base.text import count
from agent_retro.doctor.model import Check
from agent_retro.history.database import Database, index_file
from agent_retro.history.discovery import default_roots, discover, looks_like_transcript
from agent_retro.history.forgetting import damaged_copies
from agent_retro.history.packing import DamagedRecordError
from agent_retro.history.scope import belongs_to, read_from
from agent_retro.history.settings import history_settings
from agent_retro.history.storage import load_sessions


def check_data_folder() -> Iterator[Check]:
    folder = data_folder()
    existing = folder
    while not os.path.exists(existing) and os.path.dirname(existing) != existing:
        existing = os.path.dirname(existing)
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        mend = (
            "In an agent's sandbox, allow that folder: `sandbox.filesystem.allowWrite` in Claude Code's settings, "
            "`--add-dir` for Codex. Elsewhere, mend its permissions or set RETRO_HOME."
        )
        yield Check("data", "problem", f"{folder} cannot be written: {error.strerror}.", mend)
        return
    if existing == folder and sys.platform != "win32" and stat.S_IMODE(os.stat(folder).st_mode) & 0o077:
        yield Check("data", "note", f"Other users can look into {folder}.", f'chmod 700 "{folder}"')
    else:
        yield Check("data", "ok", folder + " (not made yet)" * (existing != folder))
    if recording_disabled():
        yield Check("data", "note", "RETRO_DISABLE is set, so nothing is recorded.", "Unset it to record again.")


def check_roots(project: Project, sources: tuple[str, ...]) -> Iterator[Check]:
    settings = history_settings()
    if is_excluded(str(project.checkout), settings.exclude):
        yield Check("roots", "note", "This project is excluded.", f"See `exclude` in {settings_file()}.")
    chosen = {os.path.realpath(os.path.expanduser(root)) for root in settings.roots}
    roots, total = sources or default_roots(project, settings), 0
    for root in roots:
        found = discover([root])
        sessions = (path for path in found.files if looks_like_transcript(path) or in_database(path))
        if files := [*sessions, *(path for path in found.files if path.endswith(".json"))]:
            total += len(files)
            yield Check("roots", "ok", f"{root}: {count(len(files), 'file')}")
        elif root in chosen and not os.path.exists(root):
            yield Check("roots", "problem", f"{root} is not there.", f"Correct `roots` in {settings_file()}.")
        for path, reason in list(found.skipped.items())[:3]:
            yield Check("roots", "note", f"{path}: {reason}.", "Its sessions are missing until it can be read.")
    if not total:
        mend = f"If they lie elsewhere, set CLAUDE_CONFIG_DIR or CODEX_HOME, or `roots` in {settings_file()}."
        yield Check("roots", "note", f"No transcripts in {', '.join(roots)}.", mend)


def check_index(project: Project, sources: tuple[str, ...], read: Counter[str]) -> Iterator[Check]:
    """Counts the project's sessions, or those under `sources`, into `read`, by agent."""
    path = index_file()
    if not os.path.exists(path):
        yield Check("index", "note", "There is none yet.", "`retro` or `retro index` makes it.")
        return
    updated = time.strftime("%Y-%m-%d %H:%M", time.localtime(os.path.getmtime(path)))
    try:
        with contextlib.closing(Database()) as database:
            verdict = database.connection.execute("PRAGMA quick_check(1)").fetchone()[0]
            stored = load_sessions(database.connection).values()
            copies = damaged_copies(database)
    except (sqlite3.Error, DamagedRecordError) as error:
        verdict = str(error)
    if verdict != "ok":
        mend = "Do not delete it: it may hold the only copy of old sessions. `retro index` saves what it can."
        yield Check("index", "problem", f"{path} is damaged ({verdict}).", mend)
        return
    sessions = [entry.session for entry in stored]
    given = (session for session in sessions if read_from(session, sources))
    own = (session for session in sessions if belongs_to(project, session.project_id, session.project))
    read.update(session.agent for session in (given if sources else own))
    size = f"{os.path.getsize(path) / 1e6:,.1f} MB"
    found = f"{count(len(sessions), 'session')}, {read.total():,} of this project; {size}; written {updated}"
    unasked = not (read or sources or all(entry.found for entry in stored))
    yield Check("index", "ok", found, "Those that were read with --from count when you give it here too." * unasked)
    for copy in copies:
        yield Check("index", "note", f"{copy} was set aside as damaged.", "Delete it when you no longer need it.")
