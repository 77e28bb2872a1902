"""What the failures of one cause have in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from agent_retro.findings.hits import Failed, commonest, machine_of, session_count
from agent_retro.signals.failures import Failure


class Wording(NamedTuple):
    title: str
    confidence: float
    lesson: str = ""
    terms: Sequence[str] = ()
    remedy: Literal["instructions", "setting", "machine"] = "instructions"
    advice: str = ""


@dataclass
class Group:
    cause: str
    subject: str
    members: list[Failed]

    @property
    def sessions(self) -> int:
        return session_count(self.members)

    @property
    def command(self) -> str:
        return "".join(self.commonest(lambda failure: failure.command, 1))

    def commonest(self, value: Callable[[Failure], str], limit: int = 3, least: int = 1) -> list[str]:
        """By the number of sessions that show each."""
        return commonest(((session.id, value(failure)) for session, failure in self.members), limit, least)

    def usual(self, value: Callable[[Failure], str], limit: int = 2) -> list[str]:
        """Those that recur, or else the commonest."""
        return self.commonest(value, limit, least=2) or self.commonest(value, limit)

    def keep(self, holds: Callable[[Failure], object]) -> None:
        """A finding cites only the failures that its words are true of."""
        self.members = [member for member in self.members if holds(member[1])]

    def keep_one_machine(self) -> None:
        """That of the most sessions. What one computer lacks says nothing of a teammate's."""
        usual = commonest(((session.id, machine_of(session)) for session, _ in self.members), 1)
        self.members = [member for member in self.members if machine_of(member[0]) in ("", *usual)]

    def sessions_where(self, holds: Callable[[Failure], object]) -> int:
        return session_count(member for member in self.members if holds(member[1]))
