"""Warnings of builds and checks. They fail nothing, and agents read them again in every session."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import msgspec

from agent_retro.history.signal import Signal
from agent_retro.shell import CHECKS, parse
from agent_retro.signals.diagnostics import MAX_LINE
from agent_retro.transcripts.model import Session, Step

_MAX_PER_CALL = 6
# As compilers write them, with or without a place and a code before the message.
_WARNING = re.compile(r"(?:\S+[:(]\d+[\d:,)]* )?warning(?: [A-Z]+\d+)?: (\S.{8,})")
_TALLY = re.compile(r"generated \d+ warn|warnings? emitted|build failed|will be replaced by|\bunused\b|never used|:$")


class Caution(Signal):
    """The first time in a thread that a check printed this warning."""

    commands: list[str] = msgspec.field(default_factory=list)
    """The checks of that call. Nothing says which of them printed it."""
    message: str = ""
    """Word for word, without the place."""


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Caution]:
    told: set[str] = set()
    for step in steps:
        if step.action != "shell" or not ("warning: " in step.output or ": warning " in step.output):
            continue
        lines = (_WARNING.match(line) for line in step.output.split("\n") if "warning" in line)
        messages = dict.fromkeys(" ".join(line[1][:MAX_LINE].split()) for line in lines if line)
        new = [message for message in messages if message not in told and not _TALLY.search(message)]
        checks = [one for one in parse(step.text) if one.purpose in CHECKS or "doc" in one.subcommand] if new else []
        for message in new[:_MAX_PER_CALL] if checks else ():
            told.add(message)
            yield Caution(step.number, step.time, list(dict.fromkeys(one.head for one in checks)), message)
