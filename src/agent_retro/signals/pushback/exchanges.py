"""Each message of a person's, with what the agent did before it and after it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agent_retro.agents.model import Step


@dataclass(slots=True)
class Turn:
    """What happened between two messages."""

    words: list[Step] = field(default_factory=list)
    calls: list[Step] = field(default_factory=list)
    edits: list[Step] = field(default_factory=list)
    """Those of the calls that write to a file."""
    last: Step | None = None
    """The agent's last words or call."""
    interrupted: bool = False
    """The person cut it short."""


@dataclass(slots=True)
class Exchange:
    message: Step
    before: Turn
    after: Turn
    earlier_edits: Sequence[Step] = ()
    """The agent's latest edits, in any turn up to the message."""
    follows_message: bool = False
    """The person wrote again before the agent had done anything."""
    has_calls: bool = False
    """Tool calls are on record so far, which they are not in a pasted conversation."""


_EDITS_REMEMBERED = 40


def exchanges(steps: Sequence[Step]) -> Iterator[Exchange]:
    """Messages that come in a row share the turn before them. The turn after answers the last of them."""
    before, turn = Turn(), Turn()
    messages: list[Step] = []
    edits: list[Step] = []
    has_calls = False

    def close() -> Iterator[Exchange]:
        for position, message in enumerate(messages):
            after = turn if message is messages[-1] else Turn()
            yield Exchange(message, before, after, edits, position > 0, has_calls or bool(turn.calls))

    for step in steps:
        if step.kind == "call":
            turn.calls.append(step)
            turn.last = step
            turn.interrupted = step.status == "interrupted" or step.refused_by == "person"
            if step.action in ("edit", "write"):
                turn.edits.append(step)
        elif step.kind == "agent":
            turn.words.append(step)
            turn.last, turn.interrupted = step, False
        elif step.kind == "interrupt":
            turn.interrupted = True
        elif step.kind == "person":
            if turn.last:
                yield from close()
                edits = (edits + turn.edits)[-_EDITS_REMEMBERED:]
                has_calls = has_calls or bool(turn.calls)
                before, turn, messages = turn, Turn(), []
            messages.append(step)
    yield from close()
