"""The detectors that run on every session."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agent_retro.base.code import code_mark
from agent_retro.history.signal import Analysis, Detector, Signal
from agent_retro.signals import cautions, failures, hooks, loops, pushback, refusals, remarks, skills, subagents
from agent_retro.signals.words import utterances
from agent_retro.transcripts.model import Session, Step

DETECTORS: list[Detector] = [
    pushback.detect,
    utterances.detect,
    failures.detect,
    cautions.detect,
    refusals.detect,
    hooks.detect,
    remarks.detect,
    loops.detect_churn,
    subagents.detect,
    skills.detect,
]


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Signal]:
    for detector in DETECTORS:
        yield from detector(session, steps)


def analysis() -> Analysis:
    return Analysis(f"{code_mark('signals', 'shell')}-{pushback.version()}", detect)
