"""The hooks' logs taken together: whose they are, and deleting them."""

from __future__ import annotations

import os

from agent_retro.base.events import events_folder, first_event, is_session_id, log_file
from agent_retro.base.folders import data_folder
from agent_retro.base.snapshot import list_folder, read_record, remove
from agent_retro.base.waiting import all_waiting, forget_waiting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


def logged_sessions() -> list[str]:
    return sorted(set(filter(is_session_id, (name.partition(".")[0] for name in list_folder(events_folder())))))


def sessions_started_in(roots: Iterable[str]) -> list[str]:
    """The logged sessions of the project that has had these roots."""
    places = set(roots)
    return [session for session in logged_sessions() if first_event(session).get("root") in places]


def batches_folder() -> str:
    """Each project's open batch lies here, with excerpts of its sessions."""
    return os.path.join(data_folder(), "batches")


def forget_logs(gone: Callable[[str], bool]) -> None:
    for name in list_folder(events_folder()):
        if is_session_id(session := name.partition(".")[0]) and gone(session):
            remove(os.path.join(events_folder(), name))


def forget_batches(gone: Callable[[str], bool]) -> None:
    for name in list_folder(batches_folder()):
        batch = read_record(os.path.join(batches_folder(), name))
        if any(gone(str(work.get("id"))) for work in [batch, *batch.get("sessions", [])]):
            remove(os.path.join(batches_folder(), name))


def prune_logs(before: float, *, even_waiting: bool = False) -> None:
    """Delete the logs that were last written before then, unless they still wait."""
    waiting = set() if even_waiting else all_waiting()
    written = {session: log_file(session) for session in logged_sessions() if session not in waiting}
    old = {name for name, path in written.items() if not os.path.isfile(path) or os.path.getmtime(path) < before}
    for forget in (forget_waiting, forget_batches, forget_logs) if old else ():
        forget(old.__contains__)
