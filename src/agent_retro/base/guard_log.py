"""What guards did in a session, and the passes that let one call through. On the hook's path.

The log lies beside the session's event log, and is pruned and forgotten with it. An entry's `action` is how the guard
fired (`hint`, `warn`, `ask`, `deny`), `allowed` when the user overrode it, or `marks` for an order to remember.
"""

from __future__ import annotations

import os
import time

from agent_retro.base.events import append_lines, events_folder, is_session_id, parse_events, read_log, session_file
from agent_retro.base.folders import data_folder, make_data_folder
from agent_retro.base.formats import EVENT
from agent_retro.base.quickjson import dumps
from agent_retro.base.snapshot import list_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PASS_SECONDS = 3600
_SUFFIX = ".guards"


def guards_folder() -> str:
    """Holds, for each project, what the user has accepted."""
    return os.path.join(data_folder(), "guards")


def append_entries(session: str, entries: list[dict[str, Any]]) -> None:
    """Their text is already redacted."""
    if entries:
        make_data_folder("events")
        lines = (dumps({"v": EVENT.version, "time": round(time.time(), 3), **entry}) + "\n" for entry in entries)
        append_lines(session_file(session, _SUFFIX), "".join(lines).encode())


def read_entries(session: str) -> list[dict[str, Any]]:
    """Oldest first."""
    return list(parse_events(read_log(session_file(session, _SUFFIX))))


def guarded_sessions() -> list[str]:
    names = (name.removesuffix(_SUFFIX) for name in list_folder(events_folder()) if name.endswith(_SUFFIX))
    return list(filter(is_session_id, names))


def give_pass(project_id: str, name: str) -> None:
    make_data_folder("guards")
    with open(_pass_file(project_id, name), "wb"):
        os.utime(_pass_file(project_id, name))


def has_pass(project_id: str, name: str) -> bool:
    try:
        return time.time() - os.path.getmtime(_pass_file(project_id, name)) < PASS_SECONDS
    except OSError:
        return False


def use_pass(project_id: str, name: str) -> bool:
    """True for exactly one of the calls that try."""
    try:
        os.unlink(_pass_file(project_id, name))
    except FileNotFoundError:
        return False
    return True


def _pass_file(project_id: str, name: str) -> str:
    return os.path.join(guards_folder(), f"{project_id}.{name}.pass")
