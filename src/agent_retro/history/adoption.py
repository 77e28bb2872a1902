"""The user's word on which project a conversation was for."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from agent_retro.base.errors import RetroError
from agent_retro.base.paths import is_rooted, portable
from agent_retro.base.projects import Project, note_folders
from agent_retro.base.repository import find_checkout, project_root
from agent_retro.history.history import History
from agent_retro.history.places import Place
from agent_retro.history.scope import is_within
from agent_retro.history.strays import Conversation, Move, move, place_in


def adopt(history: History, folders: Sequence[str]) -> Counter[str]:
    """Those that ran in the folders, or with none the lookalikes. Returns how many, by folder."""
    project = history.project
    chosen = _ran_in(history, folders, ours=False) if folders else history.lookalikes
    moved = _move(history, [(conversation, place_in(project, conversation)) for conversation in chosen])
    note_folders(project, former=list(moved))
    return moved


def release(history: History, folders: Sequence[str]) -> Counter[str]:
    """The reverse. From then on no evidence brings those folders' sessions back."""
    chosen = _ran_in(history, folders, ours=True)
    moved = _move(history, [(given, Place(given.folder, given.folder)) for given in chosen])
    note_folders(history.project, disowned=list(moved))
    return moved


def _ran_in(history: History, folders: Sequence[str], *, ours: bool) -> list[Conversation]:
    project, chosen = history.project, []
    for folder in map(os.path.expanduser, folders):
        top = portable(folder if is_rooted(portable(folder)) else os.path.abspath(folder)).rstrip("/")
        there = [
            conversation
            for conversation in history.conversations
            if is_within(conversation.folder, top, "/")
            and (conversation.place.project_id == project.id) == ours
            and _may_move(project, conversation.folder, top, ours=ours)
        ]
        if not there:
            raise RetroError(f"No {'adopted' if ours else 'other'} session ran in {folder}.")
        chosen += there
    return chosen


def _may_move(project: Project, folder: str, named: str, *, ours: bool) -> bool:
    """The project's own checkouts are never given up, and a folder does not stand for the repositories below it."""
    checkout = find_checkout(folder) if os.path.isdir(folder) else None
    if checkout is None:
        return True
    if ours:
        return project_root(checkout) not in project.roots
    return is_within(os.path.realpath(named), checkout)


def _move(history: History, moves: list[Move]) -> Counter[str]:
    if history.database.unsaved:
        raise RetroError(f"Nothing was changed: {history.database.unsaved}.")
    moved = Counter(conversation.folder for conversation, _ in moves)
    with history.database.writing():
        move(history.database, moves)
    return moved
