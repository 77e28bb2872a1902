"""What the audit says of a rule."""

from __future__ import annotations

import hashlib
from typing import Any, Literal

import msgspec

from agent_retro.findings.model import Evidence

Verdict = Literal["stale", "never loaded", "ignored", "followed", "too early", "no chance", "not measurable"]
_WORST_FIRST: tuple[Verdict, ...] = ("never loaded", "ignored", "stale", "no chance")


class Audited(msgspec.Struct, kw_only=True):
    id: str
    """The same for as long as the file and the wording are."""
    file: str
    line: int
    end_line: int
    text: str
    tokens: int
    team: bool
    """Its file is the repository's."""
    ban: str = ""
    """The heading or lead, such as "Never:", without which its text would say the opposite."""
    opening: int = 0
    """The line that opens the list of checks which it belongs to."""
    verdict: Verdict = "not measurable"
    reason: str = "Nothing in a transcript shows whether it is kept."
    sessions: list[str] = []
    """Those that the verdict rests on, the latest first."""
    evidence: list[Evidence] = []
    trigger: dict[str, Any] | None = None
    since: float = 0.0
    lesson: str = ""
    """The id of the lesson that follows this line."""
    finding: str = ""
    """The id of the finding that says the same."""
    idle: list[float] = []
    """Where it has had no chance: when each session began that was told it."""
    fix: str = ""
    """What could be proposed, in a sentence. Empty where there is nothing to do."""
    dismissed: bool = False
    renamed: dict[str, str] = {}
    """What a stale rule names, each with its new name, or "" if it has none."""

    @property
    def quote(self) -> str:
        return f"{self.ban}: {self.text}" if self.ban else self.text

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"


class Pair(msgspec.Struct):
    """Two rules that one agent is told together."""

    relation: Literal["repeats", "contradicts"]
    rules: tuple[str, str]


class Load(msgspec.Struct):
    """What an agent is told at the start of each session."""

    agent: str
    sessions: int
    files: dict[str, int]
    """Each with its tokens, which include what it imports."""


class Audit(msgspec.Struct):
    rules: list[Audited]
    """In the order of their files."""
    pairs: list[Pair] = []
    loads: list[Load] = []

    @property
    def in_need(self) -> list[list[Audited]]:
        """The rules that need attention, worst first. A file that never loads is one matter, as is a checklist."""
        matters: dict[object, list[Audited]] = {}
        for rule in self.rules:
            if rule.fix and not rule.dismissed:
                checklist = rule.verdict == "ignored" and rule.opening
                key = rule.file if rule.verdict == "never loaded" else (rule.file, checklist or rule.line)
                matters.setdefault(key, []).append(rule)
        return sorted(
            matters.values(), key=lambda rules: (_WORST_FIRST.index(rules[0].verdict), -len(rules[0].sessions))
        )


def short_hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:6]
