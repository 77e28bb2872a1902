"""What the judge has read and seen. One file holds all projects; a scope has the part that cites its sessions."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from agent_retro.base.atomic import locked
from agent_retro.base.folders import make_data_folder
from agent_retro.base.text import each_text
from agent_retro.findings.model import Evidence, Finding, Occurrence, Remedy
from agent_retro.history.history import History
from agent_retro.state.gone import Gone
from agent_retro.state.records import read_record, write_record
from agent_retro.state.stores import OBSERVATIONS

ObservedKind = Literal["preference", "routine", "failure"]
Bearing = Literal["says", "contradicts", "misleads"]


class NamedRule(msgspec.Struct):
    """A line of the instructions, by its text, since its number changes."""

    file: str
    text: str
    bearing: Bearing
    rewrite: str = ""
    """What the line should say instead."""


class Observation(msgspec.Struct, kw_only=True, omit_defaults=True):
    id: str
    """That of the finding which it makes, or of the finding by code that it joins."""
    kind: ObservedKind
    title: str
    lesson: str = ""
    cause: str = ""
    remedy: Remedy = "instructions"
    personal: bool = False
    standing: bool = True
    """A person stated it as a rule, so that once is enough to offer it."""
    minor: bool = False
    """True, and so far not worth a line that every session loads."""
    skill: str = ""
    steps: list[str] = []
    trigger: dict[str, Any] | None = None
    rule: NamedRule | None = None
    absorbs: list[str] = []
    """Findings with the same cause."""
    without: list[str] = []
    """Sessions that the judge took out, which the finding that it joins must not bring back."""
    reverses: str = ""
    time: float = 0.0
    """When the judge last added to it."""
    evidence: list[Evidence] = []
    occurrences: list[Occurrence] = []

    @property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(seen.session for seen in self.occurrences))


class Drop(msgspec.Struct):
    finding: str
    sessions: list[str]
    """Those that it had then. Another one brings it back."""


class Notes(msgspec.Struct):
    version: int = OBSERVATIONS.version
    read: dict[str, list[int]] = {}
    """By session, the messages and failures that stood on a page which was answered."""
    observations: list[Observation] = []
    drops: list[Drop] = []


def read_notes() -> Notes:
    return read_record(OBSERVATIONS.path(), Notes) or Notes()


@contextlib.contextmanager
def changing_notes() -> Iterator[Notes]:
    """Saved at the end, unless an error is raised. Two judges at once both land."""
    with locked(Path(make_data_folder(), "observations.lock")):
        notes = read_notes()
        yield notes
        write_record(OBSERVATIONS.path(), notes)


def in_scope(history: History, observations: Iterable[Observation]) -> list[Observation]:
    """Copies that cite only what the scope holds."""
    sessions = {session.id for session in history.sessions()}
    narrowed = (
        _keeping(observation, lambda seen: seen.session in sessions and history.scope.covers(seen.time))
        for observation in observations
    )
    return [observation for observation in narrowed if observation.occurrences]


def dropped_ids(findings: Iterable[Finding]) -> set[str]:
    """Of those that the judge took off the page, and that have no new evidence."""
    drops = read_notes().drops
    return {
        finding.id
        for finding in findings
        if any(drop.finding == finding.id and set(finding.sessions) <= set(drop.sessions) for drop in drops)
    }


def forget_observations(gone: Gone) -> None:
    if not OBSERVATIONS.path().exists():
        return
    with changing_notes() as notes:
        kept = (_keeping(observation, lambda seen: not gone(seen.session)) for observation in notes.observations)
        notes.observations = [observation for observation in kept if observation.occurrences]
        notes.read = {session: steps for session, steps in notes.read.items() if not gone(session)}


def redact_observations(redact: Callable[[str], str]) -> None:
    if not OBSERVATIONS.path().exists():
        return
    with changing_notes() as notes:
        for observation in notes.observations:
            for name in ("title", "lesson", "cause", "skill", "steps", "trigger"):
                setattr(observation, name, each_text(getattr(observation, name), redact))
            for cited in observation.evidence:
                cited.quote = redact(cited.quote)
            if observation.rule:
                observation.rule.text = redact(observation.rule.text)
                observation.rule.rewrite = redact(observation.rule.rewrite)


def _keeping(observation: Observation, holds: Callable[[Evidence | Occurrence], bool]) -> Observation:
    evidence, occurrences = filter(holds, observation.evidence), filter(holds, observation.occurrences)
    return msgspec.structs.replace(observation, evidence=list(evidence), occurrences=list(occurrences))
