"""Holding the files on disk against the catalog: which are new, grown or rewritten, and whose session each is."""

from __future__ import annotations

from collections.abc import Collection

from agent_retro.agents.model import Head
from agent_retro.agents.readers import sniff
from agent_retro.agents.source import UnreadableError
from agent_retro.base.code import code_mark
from agent_retro.base.projects import Project, remote_name
from agent_retro.base.withheld import hashed
from agent_retro.history.catalog import Entry, checksum, may_pass, own_fault, problem_of
from agent_retro.history.discovery import Found
from agent_retro.history.exclusion import Exclusion
from agent_retro.history.forgetting import Forgotten
from agent_retro.history.places import Places


def survey(
    found: Found,
    catalog: dict[str, Entry],
    *,
    named: Collection[str],
    project: Project,
    excluded: tuple[str, ...],
    forgotten: Forgotten,
) -> tuple[list[Entry], list[Entry], Exclusion]:
    """An entry for every file that may be recorded, those of them that are new to the catalog, and the exclusion."""
    entries, fresh = [], []
    for path, stamp in found.files.items():
        entry = catalog.get(path)
        if entry is None or not _continues(entry, stamp, named=path in named):
            entry = _first_look(path, stamp, named=path in named)
            fresh.append(entry)
        entries.append(entry)
    heads = [entry.head for entry in entries if entry.head]
    exclusion, places = Exclusion(excluded, heads), Places(project, {head.cwd for head in heads})
    exclusion.remember_worktrees()
    for entry in fresh:
        if entry.head and not exclusion.holds_folder(entry.head.cwd):
            entry.place = places.of(entry.head, entry.stamp[1] / 1e9)

    def allowed(entry: Entry) -> bool:
        head = entry.head
        if head is None:
            return True
        if exclusion.bars(head, entry.place):
            return False
        dropped = forgotten.holds((head.id, head.parent, head.anchor))
        return not dropped and (bool(entry.session) or not forgotten.predates(entry.place.project_id, head.started))

    return list(filter(allowed, entries)), list(filter(allowed, fresh)), exclusion


def _continues(entry: Entry, stamp: tuple[int, int], *, named: bool) -> bool:
    """Whether the file is as it was, or has only grown; the entry is brought up to date."""
    if may_pass(entry.problem) or (named and entry.head is None):
        return False
    if entry.readers != _readers() and (entry.problem or entry.cursor.unknown):
        return False  # newer readers may know what the old ones did not
    if entry.head and "://" in entry.head.remote and "@" in entry.head.remote:
        return False  # 0.1.0 kept an address with its password
    if entry.stamp == stamp:
        return True
    length, total = entry.mark
    try:
        grown = stamp[0] > length > 0 and not entry.problem and checksum(entry.path, length) == total
    except OSError:
        return False
    entry.stamp, entry.complete = stamp, False
    return grown


def _first_look(path: str, stamp: tuple[int, int], *, named: bool) -> Entry:
    entry = Entry(path, stamp, readers=_readers())
    try:
        entry.head = head = sniff(path, named=named)
        head.remote, head.branch = remote_name(head.remote), hashed(head.branch)  # either may hold a secret
    except (OSError, UnreadableError) as error:
        entry.problem = problem_of(error)
    except Exception as error:
        entry.problem = own_fault(error, 1)
    return entry


def _readers() -> str:
    return code_mark("agents")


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
