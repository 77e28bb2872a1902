"""What the history says of memory entries: when each was last read, and who tripped before finding it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agent_retro.agents.model import Step
from agent_retro.findings.model import Evidence
from agent_retro.history.history import History
from agent_retro.instructions.memory import entry_body, entry_summary
from agent_retro.instructions.model import InstructionFile
from agent_retro.language.wording import key_words
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction

# A trip lies at most this many steps before the reading, and shares this many key words with the entry.
_TRIP_REACH = 40
_SHARED_WORDS = 2
_QUOTE_CHARACTERS = 160
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]+\.md\b")


@dataclass
class Use:
    last_read: float = 0.0
    trips: dict[str, Evidence] = field(default_factory=dict)
    """By session: the failure or the correction that came before the entry was found."""


def entry_uses(history: History, entries: Sequence[InstructionFile]) -> dict[InstructionFile, Use]:
    uses = {entry: Use() for entry in entries}
    by_name: dict[str, list[InstructionFile]] = {}
    for entry in entries:
        by_name.setdefault(entry.path.name, []).append(entry)
    for session in history.sessions() if entries else ():
        found: dict[InstructionFile, Step] = {}
        for step in history.steps(session):
            if step.action in ("read", "shell", "search") and step.status == "ok" and ".md" in step.path + step.text:
                for name in _FILE_NAME.findall(f"{step.path} {step.text}"):
                    for entry in by_name.get(name, ()):
                        uses[entry].last_read = max(uses[entry].last_read, step.time)
                        found.setdefault(entry, step)
        if not found:
            continue
        mishaps = [failure.step for _, failure in history.signals(Failure, session)]
        mishaps += [reaction.step for _, reaction in history.signals(Reaction, session) if reaction.pushback]
        for entry, reading in found.items():
            earlier = (history.step(session, at) for at in mishaps if 0 < reading.number - at <= _TRIP_REACH)
            if trip := next((step for step in earlier if step and _is_about(entry, step)), None):
                uses[entry].trips[session.id] = Evidence(
                    session.id, trip.number, (trip.text or trip.output)[:_QUOTE_CHARACTERS]
                )
    return uses


def _is_about(entry: InstructionFile, step: Step) -> bool:
    words = key_words(" ".join([entry_summary(entry), *entry_body(entry)])[:4000])
    happened = key_words(f"{step.text[:500]} {step.output[:500]}")
    return len({word for word in words & happened if not word.isdigit()}) >= _SHARED_WORDS
