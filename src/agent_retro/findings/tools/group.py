"""What the failures of one cause have in common."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent_retro.findings.tools.hits import Failed, by_sessions, code, commonest, listing, session_count
from agent_retro.shell import parse
from agent_retro.signals.failures import Failure

_FIX_SHARE = 1 / 3
_OPTION_SHARE = 1 / 5
_OTHERWISE = ("changed", "unsandboxed")


class Wording(NamedTuple):
    title: str
    confidence: float
    lesson: str = ""
    terms: Sequence[str] = ()
    remedy: Literal["instructions", "setting", "hook", "machine"] = "instructions"
    advice: str = ""
    """What the user would change, beside the lesson or in its place."""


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
    checks: Mapping[str, str] = field(default_factory=dict)
    """By cause, the command with which this project checks for it."""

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

    def usual_commands(self, limit: int = 2) -> list[str]:
        """Those that recur, or else the commonest."""
        return self.commonest(lambda failure: failure.command, limit, least=2) or self.commands(limit)

    def named_commands(self, limit: int = 2) -> str:
        return listing([code(command) for command in self.usual_commands(limit)]) or "commands"

    @property
    def written(self) -> str:
        """The commonest command as it is usually started."""
        command = self.command
        return "".join(self.commonest(lambda one: one.written if one.command == command else "", 1)) or command

    @functools.cached_property
    def rewriter(self) -> str:
        """The hook or program that stood between these commands and their failure."""
        if self.cause not in ("option", "task", "other"):
            return ""
        names = self.commonest(lambda failure: failure.rewritten_by or failure.answered_by, 1)
        often = self.share(lambda one: one.rewritten_by or one.answered_by) >= _FIX_SHARE
        # Where the program that was typed always answers itself, the mistake may be the agent's own.
        stranger = self.share(lambda one: not one.line.startswith(one.command.partition(" ")[0] + ":"))
        return names[0] if often and stranger else ""

    @property
    def option(self) -> str:
        """An option that no failing run had, and that good runs had in several sessions."""
        failing = {re.split("[ =]", option)[0] for _, one in self.members for option in one.options}
        added = ((session.id, option) for session, one in self.members for option in one.added)
        least = max(2, round(self.sessions * _OPTION_SHARE))
        return "".join(commonest((pair for pair in added if re.split("[ =]", pair[1])[0] not in failing), 1, least))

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
            (session.id, _way(failure) or recovery.command, failure, recovery)
            for session, failure in self.members
            if (recovery := failure.recovery) and failure.form and recovery.command not in ("", failure.form)
            if recovery.kind == "prepared"
            or (recovery.kind in _OTHERWISE and is_other_way(failure.form, recovery.command))
        ]
        way, sessions = next(iter(by_sessions((session, way) for session, way, _, _ in mended)), ("", 0))
        if sessions < max(least, self.sessions * _FIX_SHARE):
            return None
        mended = [one for one in mended if one[1] == way]
        form = commonest((session, failure.form) for session, _, failure, _ in mended)[0]
        # Of the times that it was mended so, the one that can be told whole, and in the fewest words.
        failure, recovery = min(
            ((failure, recovery) for _, _, failure, recovery in reversed(mended) if failure.form == form),
            key=lambda pair: (not pair[0].worked or "…" in pair[0].worked, len(pair[0].worked)),
        )
        prepares = recovery.kind == "prepared"
        fix = Fix(failure.written or form, failure.worked or recovery.command, prepares)
        return fix if sessions > 1 or not prepares else None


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
        recovery.kind not in _OTHERWISE
        or len({words[-1].rpartition("/")[2].rstrip("0123456789.") for words in (before, after)}) > 1
    ):
        return ""
    added = [word for word in after if word not in before]
    # Sessions agree on the variable that matters, and differ in those that they set beside it.
    added = added[:1] if all(word.isupper() for word in added) else added
    return " ".join([f"-{word}" for word in before if word not in after] + [f"+{word}" for word in added])


def is_other_way(failing: str, working: str) -> bool:
    """The same tool or task, started another way; `sed` is no fix for `cat`."""
    words = [set(re.findall("[a-z]{2,}", form.lower())) - {"run", "exec"} for form in (failing, working)]
    return bool(words[0] & words[1]) or all(one & {"install", "add", "ci", "sync"} for one in words)
