"""Holding the files on disk against the catalog: which are new, grown or rewritten, and whose session each is."""

from __future__ import annotations

import os
from collections.abc import Collection

from agent_retro.base.code import code_mark
from agent_retro.base.projects import Project
from agent_retro.base.repository import is_excluded
from agent_retro.history.catalog import Entry, checksum, may_pass, own_fault, problem_of, stamp
from agent_retro.history.discovery import Found
from agent_retro.history.forgetting import Forgotten
from agent_retro.history.places import Places
from agent_retro.transcripts.model import Head
from agent_retro.transcripts.readers import sniff
from agent_retro.transcripts.source import UnreadableError


def survey(
    found: Found,
    catalog: dict[str, Entry],
    *,
    named: Collection[str],
    project: Project,
    excluded: tuple[str, ...],
    forgotten: Forgotten,
) -> tuple[list[Entry], list[Entry]]:
    """An entry for every file that may be recorded, and those of them that are new to the catalog."""
    entries, fresh = [], []
    for path, status in found.files.items():
        entry = catalog.get(path)
        if entry is None or not _continues(entry, status, named=path in named):
            entry = _first_look(path, status, named=path in named)
            fresh.append(entry)
        entries.append(entry)
    folders = {entry.head.cwd for entry in entries if entry.head}
    barred = {folder for folder in folders if is_excluded(folder, excluded)} if excluded else set()
    places = Places(project, folders)
    for entry in fresh:
        if entry.head and entry.head.cwd not in barred:
            entry.place = places.of(entry.head.cwd, entry.head.remote)
    if excluded:  # by its project too, since a worktree that is gone no longer says whose it was
        projects = {entry.place.project for entry in entries}
        barred |= {folder for folder in projects if is_excluded(folder, excluded)}

    def allowed(entry: Entry) -> bool:
        head = entry.head
        if head is None:
            return True
        if head.cwd in barred or entry.place.project in barred:
            return False
        dropped = forgotten.holds((head.id, head.parent, head.anchor))
        return not dropped and (bool(entry.session) or not forgotten.predates(entry.place.project_id, head.started))

    return list(filter(allowed, entries)), list(filter(allowed, fresh))


def _continues(entry: Entry, status: os.stat_result, *, named: bool) -> bool:
    """Whether the file is as it was, or has only grown; the entry is brought up to date."""
    if may_pass(entry.problem) or (named and entry.head is None):
        return False
    if entry.readers != _readers() and (entry.problem or entry.cursor.unknown):
        return False  # newer readers may know what the old ones did not
    if entry.stamp == stamp(status):
        return True
    length, total = entry.mark
    try:
        grown = status.st_size > length > 0 and not entry.problem and checksum(entry.path, length) == total
    except OSError:
        return False
    entry.stamp, entry.complete = stamp(status), False
    return grown


def _first_look(path: str, status: os.stat_result, *, named: bool) -> Entry:
    entry = Entry(path, stamp(status), readers=_readers())
    try:
        entry.head = sniff(path, named=named)
    except (OSError, UnreadableError) as error:
        entry.problem = problem_of(error)
    except Exception as error:
        entry.problem = own_fault(error, 1)
    return entry


def _readers() -> str:
    return code_mark("transcripts")


def reading_order(entry: Entry) -> tuple[bool, bool, float, int, str]:
    """A conversation before its forks and sub-agents, so that a step belongs to the file that had it first."""
    head = entry.head
    assert head
    return head.kind != "main", bool(head.parent) or head.midway, head.started, entry.stamp[1], entry.path


def assign_sessions(entries: list[Entry], names: dict[str, str]) -> None:
    """Give each entry its session. `names` leads from ids and anchors to sessions, and is added to."""
    heads = {entry.head.id: entry.head for entry in reversed(entries) if entry.head}

    def session_of(head: Head) -> str:
        for _ in range(100):
            known = names.get(head.id) or names.get(head.anchor) or names.get(head.parent)
            if known or head.parent not in heads:
                return known or head.id
            head = heads[head.parent]
        return head.id

    for entry in entries:
        head = entry.head
        assert head
        entry.session = entry.session or session_of(head)
        for name in filter(None, (head.id, head.anchor, head.parent)):
            names.setdefault(name, entry.session)
