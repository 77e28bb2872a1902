"""The --from of an earlier run: for a later one that finds no session without it, and by a tag that hides its path."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shlex
from pathlib import Path

from agent_retro.base.errors import NoTranscriptsError
from agent_retro.base.text import count
from agent_retro.history.database import Database
from agent_retro.history.history import History
from agent_retro.history.scope import read_from
from agent_retro.history.storage import load_sessions

STDIN_NAME = "stdin"
_NAME = "sources"


def remember_sources(history: History) -> None:
    sources = history.scope.sources
    if sources and history.sessions() and sources != history.kept(_NAME, tuple[str, ...]):
        history.keep(_NAME, sources)


def missing_sources(history: History) -> str:
    """What to say where the scope is empty, but the index holds sessions that came through --from."""
    if (
        history.scope.sources
        or history.filtered_out()
        or any(session.agent != "interview" for session in history.sessions())
    ):
        return ""
    if not (given := history.given_sessions()):
        return ""
    earlier = [path for path in history.kept(_NAME, tuple[str, ...]) or () if os.path.exists(path)]
    there = [session for session in given if read_from(session, earlier)]
    again = shlex.join(word for path in earlier for word in ("--from", path)) if there else "the same --from"
    return f"No session is read here. To count the {count(len(there or given), 'session')} read earlier, add {again}"


def source_tags(history: History) -> list[str]:
    """A word for each --from that gave sessions, which `tagged_source` reads back. Stdin has to be given again."""
    sessions = history.sessions()
    used = (path for path in history.scope.sources if any(read_from(session, [path]) for session in sessions))
    return [_tag(path) if os.path.basename(path) != STDIN_NAME else "-" for path in used]


def tagged_source(tag: str) -> str:
    with contextlib.closing(Database()) as database:
        files = [Path(file) for stored in load_sessions(database.connection).values() for file in stored.session.files]
    for path in {os.fspath(path) for file in files for path in (file, *file.parents)}:
        if _tag(path) == tag:
            return path
    raise NoTranscriptsError(f"--from {tag} stands for a path that was not read on this machine. Give the path itself.")


def _tag(path: str) -> str:
    return "tag:" + hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
