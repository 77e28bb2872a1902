"""Whether the subject of a lesson or of a guard has gone."""

from __future__ import annotations

import os
from typing import Any

from agent_retro.base.errors import RetroError
from agent_retro.base.git import git
from agent_retro.base.paths import is_rooted
from agent_retro.history.history import History
from agent_retro.triggers.model import Pattern
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.wildcards import path_fits

IDLE_SESSIONS = 30
IDLE_DAYS = 60
"""Both must pass without a chance. Time alone proves nothing in a project that rests."""
IDLE_SESSIONS_WITHOUT_FILES = 3

_LATEST_DELETIONS = (
    *("log", "--diff-filter=D", "--no-renames", "--name-only", "--format="),
    *("--no-show-signature", "-n", "500", "-z"),
)


def gone_subject(history: History, written: dict[str, Any] | None, since: float, last_chance: float) -> str:
    """Why it looks gone, or nothing. A mistake that is no longer made has not gone: the chance to make it must have."""
    try:
        trigger = parse_trigger(written)
    except RetroError:
        return ""
    start = max(since, last_chance)
    idle = [session for session in history.sessions() if session.started > start]
    if len(idle) >= IDLE_SESSIONS and (days := (idle[-1].started - start) / 86400) >= IDLE_DAYS:
        return f"there has been no chance to break it in {len(idle)} sessions over {days:.0f} days"
    globs = [glob for pattern in (trigger.mistake, *trigger.chance) for glob in _globs(pattern)]
    touched = last_chance if all(map(_globs, trigger.chance)) else 0.0
    quiet = sum(session.started > max(since, touched) for session in history.sessions())
    if globs and quiet >= IDLE_SESSIONS_WITHOUT_FILES and _were_deleted(history, globs):
        return f"the project no longer has {' or '.join(dict.fromkeys(globs))}"
    return ""


def _globs(pattern: Pattern) -> tuple[str, ...]:
    return pattern.read + pattern.edit + pattern.path


def _were_deleted(history: History, globs: list[str]) -> bool:
    """A file that git never knew may be an ignored one, or one that the lesson says not to create."""
    checkout = history.project.checkout
    if any(is_rooted(glob) or ("*" not in glob and os.path.exists(checkout / glob)) for glob in globs):
        return False

    def any_fits(listing: str) -> bool:
        return any(path_fits(glob, path.strip()) for path in listing.split("\0") if path for glob in globs)

    present = git(checkout, "ls-files", "--cached", "--others", "--exclude-standard", "-z")
    if present is None or any_fits(present):  # that git gave no answer does not show that they have gone
        return False
    return any_fits(git(checkout, *_LATEST_DELETIONS) or "")
