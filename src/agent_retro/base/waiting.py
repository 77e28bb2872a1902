"""The worthy sessions that wait for an interview: a file for each, in a folder for each project."""

from __future__ import annotations

import os
import time

from agent_retro.base.events import is_session_id
from agent_retro.base.folders import data_folder
from agent_retro.base.snapshot import list_folder, read_record, remove, short_key, write_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def _top() -> str:
    return os.path.join(data_folder(), "waiting")


def _folder(root: str) -> str:
    return os.path.join(_top(), short_key(os.path.normcase(root)))


def mark_worthy(root: str, session: str, reasons: list[str]) -> None:
    """Queue the session, or renew its reasons. It keeps the time since which it has waited."""
    path = os.path.join(_folder(root), session)
    entry = read_record(path)
    if entry.get("reasons") != reasons:
        write_record(path, {"root": root, "since": entry.get("since") or time.time(), "reasons": reasons})


def waiting_sessions(root: str) -> dict[str, tuple[float, list[str]]]:
    """Since when each of the project's sessions has waited, and why; the longest waiting first."""
    found = {}
    for session in filter(is_session_id, list_folder(_folder(root))):
        entry = read_record(os.path.join(_folder(root), session))
        if isinstance(entry.get("since"), (int, float)) and isinstance(entry.get("reasons"), list):
            found[session] = (entry["since"], list(map(str, entry["reasons"])))
    return dict(sorted(found.items(), key=lambda item: item[1][0]))


def all_waiting() -> set[str]:
    """The sessions that wait, in any project."""
    return {session for key in list_folder(_top()) for session in list_folder(os.path.join(_top(), key))}


def forget_waiting(gone: Callable[[str], bool]) -> None:
    for key in list_folder(_top()):
        for session in filter(gone, list_folder(os.path.join(_top(), key))):
            remove(os.path.join(_top(), key, session))
