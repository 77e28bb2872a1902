"""The --from of an earlier run, for a later one that finds no session without it."""

from __future__ import annotations

import os
import shlex

from agent_retro.base.text import count
from agent_retro.history.history import History
from agent_retro.history.scope import is_within

_NAME = "sources"


def remember_sources(history: History) -> None:
    sources = history.scope.sources
    if sources and history.sessions() and sources != history.kept(_NAME, tuple[str, ...]):
        history.keep(_NAME, sources)


def missing_sources(history: History) -> str:
    """What to say where the scope is empty, but the index holds sessions that came through --from."""
    if history.scope.sources or history.filtered_out() or any(one.agent != "interview" for one in history.sessions()):
        return ""
    if not (given := history.given_sessions()):
        return ""
    earlier = [path for path in history.kept(_NAME, tuple[str, ...]) or () if os.path.exists(path)]
    there = [one for one in given if any(is_within(file, path) for file in one.files for path in earlier)]
    again = shlex.join(word for path in earlier for word in ("--from", path)) if there else "the same --from"
    return f"No session is read here. To count the {count(len(there or given), 'session')} read earlier, add {again}"
