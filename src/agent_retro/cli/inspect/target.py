"""Which session `retro inspect` is about: an id, a transcript's path, `last`, or a description in words."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from dataclasses import dataclass

from agent_retro.agents.model import Session
from agent_retro.base.errors import RetroError
from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import MAX_TEXT_FILE_BYTES, decode_text
from agent_retro.cli.open_history import open_history
from agent_retro.history.catalog import load_entries
from agent_retro.history.history import History
from agent_retro.history.scope import Scope

_ID = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4,12})*\b|\b(?=[a-f]*\d)[0-9a-f]{6,7}\b", re.A)
_LAST = re.compile(r"(?i)\b(?:last|latest|previous) session\b")


@dataclass(frozen=True)
class Target:
    name: str
    """An id, its beginning, or `last`. Empty for a file that holds no session."""
    description: str = ""


def read_target(text: str) -> Target:
    """A file or a description goes into the index here, so that the scope can stay the project's history."""
    path = os.path.expanduser(text)
    if text != "last" and os.path.isfile(path):
        return Target(_index(os.path.realpath(path)))
    described = decode_text(sys.stdin.buffer.read(MAX_TEXT_FILE_BYTES)) if text == "-" else text
    if text != "-" and len(text.split()) == 1 and (text.isascii() or "/" in text):
        if os.path.isdir(path) and "/" in text:
            raise RetroError(f"{text} is a folder. Give one transcript, or a session's id with --from {text}.")
        if re.search(r"[/\\]|\.\w+$", text):
            raise RetroError(f"There is no file {text}.")
        return Target(re.sub(r":\d+(?:-\d+)?$", "", text))  # a citation names its session too
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(os.path.realpath(folder), "description")
        with open(path, "w", encoding="utf-8", errors="replace") as file:
            file.write(described)
        return Target(_index(path), load_redactor().redact(described))


def find_session(history: History, target: Target) -> Session:
    """A description that names a session stands for that session."""
    # Words may hold a commit's hash, which looks like an id.
    named = [history.session(name) for name in _ID.findall(target.description) if _matching(history, name)]
    if len(shorts := {session.id: session.short for session in named}) > 1:
        raise RetroError(f"The description names several sessions: {', '.join(shorts.values())}. Study one at a time.")
    if named:
        return named[0]
    if target.name == "last" or (_LAST.search(target.description) and history.sessions()):
        if not history.sessions():
            raise RetroError("This project has no earlier session. Give the path of a transcript.")
        return max(history.sessions(), key=lambda session: session.ended)
    if not _matching(history, target.name):
        raise RetroError(
            f"There is no session {target.name!r}. Give the path of its transcript; `retro sessions` lists those known."
        )
    return history.session(target.name)


def _matching(history: History, start: str) -> bool:
    names = (name for session in history.stored_sessions() for name in (session.id, *session.aliases))
    return any(name.startswith(start) for name in names)


def _index(path: str) -> str:
    with open_history(Scope(sources=(path,)), required=False) as history:
        entry = load_entries(history.database.connection).get(path)
        reason = history.coverage.skipped.get(path, "")
        if reason and os.path.getsize(path) and "empty" not in reason:
            raise RetroError(f"{path} cannot be studied: {reason}.")
        ids = [session.id for session in history.sessions()]
        return entry.session if entry and entry.session in ids else next(iter(ids), "")
