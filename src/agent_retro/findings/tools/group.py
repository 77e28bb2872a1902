"""What the failures of one cause have in common."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from agent_retro.findings.tools.hits import Failed, by_sessions, commonest, session_count
from agent_retro.shell import parse
from agent_retro.signals.failures import Failure

_FIX_SHARE = 1 / 3


class Fix(NamedTuple):
    """What worked in several sessions: `command` in place of `failing`, or, if it `prepares`, before it."""

    failing: str
    command: str
    prepares: bool


@dataclass
class Group:
    cause: str
    subject: str
    members: Sequence[Failed]

    @property
    def sessions(self) -> int:
        return session_count(self.members)

    @property
    def command(self) -> str:
        return next(iter(self.commands(1)), "")

    @property
    def signatures(self) -> list[str]:
        return self.commonest(lambda failure: failure.signature, len(self.members))

    def commands(self, limit: int = 3) -> list[str]:
        return self.commonest(lambda failure: failure.command, limit)

    def commonest(self, value: Callable[[Failure], str], limit: int = 3, least: int = 1) -> list[str]:
        """By the number of sessions that show each."""
        return commonest(((session.id, value(failure)) for session, failure in self.members), limit, least)

    def share(self, holds: Callable[[Failure], object]) -> float:
        """Of the sessions, those with such a failure."""
        return session_count(member for member in self.members if holds(member[1])) / self.sessions

    @property
    def way(self) -> str:
        """The change in how the program is started, or the step before it, that mostly mended these failures."""
        ways = by_sessions((session.id, _way(failure)) for session, failure in self.members)
        return ways[0][0] if ways and ways[0][1] >= self.sessions * _FIX_SHARE else ""

    @functools.cached_property
    def fix(self) -> Fix | None:
        """One session's way out may be luck, so it takes two that agree, unless something was plainly missing."""
        least = 1 if self.cause in ("command", "module") else 2
        mended = [
            (session.id, _way(failure) or recovery.command, failure.form, recovery)
            for session, failure in self.members
            if (recovery := failure.recovery) and failure.form and recovery.command not in ("", failure.form)
            if recovery.kind == "prepared"
            or (recovery.kind == "changed" and is_other_way(failure.form, recovery.command))
        ]
        way, sessions = next(iter(by_sessions((session, way) for session, way, _, _ in mended)), ("", 0))
        if sessions < max(least, self.sessions * _FIX_SHARE):
            return None
        failing = commonest((session, form) for session, other, form, _ in mended if other == way)[0]
        recovery = next(recovery for _, other, form, recovery in reversed(mended) if (other, form) == (way, failing))
        prepares = recovery.kind == "prepared"
        return Fix(failing, recovery.command, prepares) if sessions > 1 or not prepares else None


def _way(failure: Failure) -> str:
    """`+uv +run` both for `pytest` and for `python`, once `uv run` before them has helped."""
    recovery = failure.recovery
    if not recovery or not failure.form or not recovery.command:
        return ""
    if recovery.kind == "prepared":
        prepares = any(one.purpose in ("install", "build") for one in parse(recovery.command))
        return f"after {recovery.command}" if prepares else ""
    before, after = ([word.partition("=")[0] for word in form.split()] for form in (failure.form, recovery.command))
    if (
        recovery.kind != "changed"
        or len({words[-1].rpartition("/")[2].rstrip("0123456789.") for words in (before, after)}) > 1
    ):
        return ""
    return " ".join(
        [f"-{word}" for word in before if word not in after] + [f"+{word}" for word in after if word not in before]
    )


def is_other_way(failing: str, working: str) -> bool:
    """The same tool or task, started another way; `sed` is no fix for `cat`."""
    words = [set(re.findall("[a-z]{2,}", form.lower())) - {"run", "exec"} for form in (failing, working)]
    return bool(words[0] & words[1]) or all(one & {"install", "add", "ci", "sync"} for one in words)
