"""The detectors that run on every session."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agent_retro.agents.model import Session, Step
from agent_retro.base.code import code_mark
from agent_retro.history.signal import Analysis, Detector, Signal
from agent_retro.signals import failures, hooks, pushback, refusals, skills

DETECTORS: list[Detector] = [
    pushback.detect,
    failures.detect,
    refusals.detect,
    hooks.detect,
    skills.detect,
]


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Signal]:
    for detector in DETECTORS:
        yield from detector(session, steps)


def analysis() -> Analysis:
    return Analysis(f"{code_mark('signals', 'language', 'shell')}-{pushback.version()}", detect)
