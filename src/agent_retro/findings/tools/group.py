"""What the failures of one cause have in common."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from agent_retro.findings.tools.hits import Failed, by_sessions, commonest, session_count
from agent_retro.signals.failures import Failure

_FIX_SHARE = 1 / 3


class Fix(NamedTuple):
    """What worked in several sessions: `command` in place of `failing`, or, if it `prepares`, before it."""

    failing: str
    command: str
    prepares: bool

    @property
    def dropped(self) -> str:
        """The wrapper whose absence is the whole difference, if so."""
        return self.failing.removesuffix(self.command).strip() if self.failing.endswith(" " + self.command) else ""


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

    @functools.cached_property
    def fix(self) -> Fix | None:
        """One session's way out may be luck, so it takes two that agree, unless something was plainly missing."""
        least = 1 if self.cause in ("command", "module") else 2
        ways = [
            (session.id, failure.form, recovery)
            for session, failure in self.members
            if (recovery := failure.recovery) and recovery.kind in ("changed", "prepared")
            if failure.form and recovery.command and recovery.command != failure.form
            if recovery.kind == "prepared" or _is_other_way(failure.form, recovery.command)
        ]
        for command, sessions in by_sessions((session, recovery.command) for session, _, recovery in ways)[:1]:
            if sessions >= max(least, self.sessions * _FIX_SHARE):
                agreeing = [way for way in ways if way[2].command == command]
                failing = commonest((session, form) for session, form, _ in agreeing)[0]
                prepares = sum(way[2].kind == "prepared" for way in agreeing) * 2 > len(agreeing)
                return Fix(failing, command, prepares) if sessions > 1 or not prepares else None
        return None


def _is_other_way(failing: str, working: str) -> bool:
    """The same tool or task, started another way; `sed` is no fix for `cat`."""
    words = [set(re.findall("[a-z]{2,}", form.lower())) - {"run", "exec"} for form in (failing, working)]
    return bool(words[0] & words[1])
