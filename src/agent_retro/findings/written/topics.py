"""The usual wordings of the usual lessons."""

from __future__ import annotations

import functools
import re
import tomllib
from pathlib import Path

import msgspec

from agent_retro.findings.model import Finding, finding_id
from agent_retro.instructions.statements import Statement


class Topic(msgspec.Struct, forbid_unknown_fields=True):
    """topics.toml explains the fields."""

    says: list[str] = []
    against: list[str] = []
    shares: str = ""
    skill: str = ""
    purpose: str = ""
    steps: list[str] = []
    command: str = ""
    guard: str = ""


@functools.cache
def topics() -> dict[str, Topic]:
    written = tomllib.loads(Path(__file__).with_name("topics.toml").read_text(encoding="utf-8"))
    words = written.pop("words")

    def spelled(patterns: list[str]) -> list[str]:
        return [re.sub(r"\{([a-z-]+)\}", lambda name: f"(?:{words[name[1]]})", pattern) for pattern in patterns]

    listed = msgspec.convert(written, dict[str, Topic])
    return {
        name: msgspec.structs.replace(
            topic, says=spelled(topic.says), against=spelled(topic.against), steps=spelled(topic.steps)
        )
        for name, topic in listed.items()
    }


def topic_of(finding: Finding) -> Topic | None:
    if finding.kind == "refusal" and finding.subject.get("command") in ("git commit", "git push"):
        return topics()["commit-unasked"] if finding.subject.get("by") == "person" else None
    return _by_finding().get(finding.id) or topics().get(finding.subject.get("category", ""))


def fits(alternatives: list[str], statement: Statement) -> bool:
    text = f"{statement.heading}: {statement.text}" if statement.line.code else statement.text.replace("*", "")
    return any(
        all(bool(_compiled(part).search(text)) != part.startswith("!") for part in alternative.split(" & "))
        for alternative in alternatives
    )


@functools.cache
def _compiled(part: str) -> re.Pattern[str]:
    return re.compile(part.strip().removeprefix("!"))


@functools.cache
def _by_finding() -> dict[str, Topic]:
    return {finding_id("preference", name): topic for name, topic in topics().items()}
