"""Finding the files that may be transcripts."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from pathlib import Path

import msgspec

from agent_retro.agents.known import AGENTS
from agent_retro.agents.opencode import database
from agent_retro.agents.source import UnreadableError
from agent_retro.base.folders import data_folder
from agent_retro.base.projects import Project
from agent_retro.history.catalog import problem_of
from agent_retro.history.settings import HistorySettings

_PASSED_FOLDERS = frozenset({".git", "node_modules", ".venv", "__pycache__", "tool-results", "model-calls"})
_CLIENTS_NOTES = ("history.jsonl", "session_index.jsonl", "usage_record.jsonl", "prompt-history.jsonl")
_POSSIBLE_ENDINGS = ("", ".json", ".txt", ".log", ".bak", ".old", ".dat", ".zst")


class Found(msgspec.Struct):
    files: dict[str, tuple[int, int]] = {}
    """The size and time of change, by path. Each session in a database counts as a file."""
    skipped: dict[str, str] = {}
    """The reason, by path."""


def default_roots(project: Project, settings: HistorySettings) -> list[str]:
    own = [folder / ".claude" / "projects" for folder in (project.root, project.checkout)]
    extra = [Path(root).expanduser() for root in settings.roots]
    roots = [*(root for agent in AGENTS.values() for root in agent.history()), *own, *extra]
    return list(dict.fromkeys(os.path.realpath(root) for root in roots))


def looks_like_transcript(path: str) -> bool:
    """Whether the name promises one, so that failing to read it is worth a report."""
    name = os.path.basename(path).lower()
    return (".jsonl" in name or name.endswith(".ndjson")) and name not in _CLIENTS_NOTES


def discover(roots: Iterable[str]) -> Found:
    """Walk the roots. Links are followed, each folder is entered once, and only regular files are offered."""
    found = Found()
    roots = list(roots)
    entered = {os.path.realpath(data_folder())} - set(roots)
    pending = [root for root in reversed(roots) if os.path.isdir(root)]
    for root in roots:
        if os.path.lexists(root) and not os.path.isdir(root):
            _offer(found, root, named=True, is_root=True)
    while pending:
        folder = pending.pop()
        if folder in entered:
            continue
        entered.add(folder)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            found.skipped[_printable(folder)] = f"folder cannot be read ({error.strerror})"
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and os.path.isdir(entry.path)):
                real = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                # A link to a folder above would lead through the whole disk.
                if entry.name not in _PASSED_FOLDERS and not folder.startswith(real.rstrip(os.sep) + os.sep):
                    pending.append(real)
            elif looks_like_transcript(entry.name) or database.is_database(entry.name, named=False):
                _offer(found, entry.path, named=True)
            elif os.path.splitext(entry.name)[1].lower() in _POSSIBLE_ENDINGS and not entry.name.endswith(".meta.json"):
                _offer(found, entry.path, named=False)
    return found


def _offer(found: Found, path: str, *, named: bool, is_root: bool = False) -> None:
    try:
        status = os.stat(path)
        problem = "" if stat.S_ISREG(status.st_mode) else "not a regular file"
    except OSError as error:
        problem = problem_of(error)
    if not problem and not path.isascii() and _printable(path) != path:
        problem = "its name is not valid Unicode"
    if problem and named:
        found.skipped[_printable(path)] = problem
    elif not problem and named and database.is_database(path, named=is_root):
        try:
            found.files |= {os.path.join(path, name): mark for name, mark in database.sessions(path).items()}
        except (OSError, UnreadableError) as error:
            found.skipped[path] = problem_of(error)
    elif not problem and (status.st_size or named):
        found.files[path] = status.st_size, status.st_mtime_ns


def _printable(path: str) -> str:
    return path.encode("utf-8", "replace").decode()
