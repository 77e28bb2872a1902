"""What guards did, from the hook's logs, and which of them people keep overriding."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from agent_retro.base.guard_log import guarded_sessions, read_entries
from agent_retro.base.projects import Project

OVERRIDES = 3
"""So many, if they are also half of the latest times that the guard stood in the way."""
_LATEST = 10


class Firing(msgspec.Struct):
    guard: str
    action: str
    """`hint`, `warn`, `ask` or `deny`; `allowed` when the user let the call through."""
    time: float
    session: str
    command: str = ""


def list_firings(project: Project) -> list[Firing]:
    """Oldest first, for as long as the hooks' logs are kept."""
    firings = [
        Firing(str(entry.get("guard")), entry["action"], entry["time"], session, entry.get("command", ""))
        for session in guarded_sessions()
        for entry in read_entries(session)
        if entry.get("project") == project.id
    ]
    return sorted(firings, key=lambda firing: firing.time)


def is_overridden(firings: Sequence[Firing]) -> bool:
    """For one guard's firings. An override answers the firing before it, so the two are one occasion."""
    occasions: list[bool] = []
    for firing in firings:
        if firing.action == "allowed" and occasions and not occasions[-1]:
            occasions.pop()
        occasions.append(firing.action == "allowed")
    latest = occasions[-_LATEST:]
    return sum(latest) >= max(OVERRIDES, len(latest) / 2)
