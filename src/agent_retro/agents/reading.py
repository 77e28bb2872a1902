"""What readers have in common: one pass through one file, putting its steps into a thread."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import replace

from agent_retro.agents.authors import Sender, prompt_step
from agent_retro.agents.model import THREAD_SPAN, Head, Step
from agent_retro.agents.recorder import Recorder, Result, part_key
from agent_retro.agents.source import ANY_RECORD, Source

State = TypeVar("State", bound=msgspec.Struct)

LOOK_BACK = 50
"""How many steps back a call can still be waiting when the turn is stopped."""


class NoState(msgspec.Struct):
    pass


def call_key(call: object) -> str:
    return f"call:{call}"


class Reading(Generic[State]):
    """A reader's `take` sets `time`, `cwd` and `thread` as a record says, and adds its steps.

    The key of a step must be the same in every copy and fork of the session.
    """

    STATE: Any = NoState
    """The class of `state`, which is kept between runs. Any text in it must be redacted."""
    CUTS_REWOUND_TURNS = False
    """The client deletes them from its file, so a new prompt abandons the steps that were not met on the way to it."""
    parent: str | None = None
    """Where records form a tree, the parent of this one. A second prompt under one parent is a rewind."""

    def __init__(self, source: Source, head: Head, recorder: Recorder) -> None:
        self.source, self.cursor, self.head, self.recorder = source, source.cursor, head, recorder
        kept = self.cursor.state
        self.state: State = msgspec.msgpack.decode(kept, type=self.STATE) if kept else self.STATE()
        self.own = self.own_thread()
        self.thread, self.time, self.cwd = self.own, head.started, head.cwd
        self._met = self.own * THREAD_SPAN + (recorder.session.threads[self.own].steps if self.cursor.offset else 0)

    @classmethod
    def read(cls, source: Source, head: Head, recorder: Recorder) -> None:
        reading = cls(source, head, recorder)
        for record in reading.records():
            reading.take(record)
        reading.close()
        source.cursor.state = msgspec.msgpack.encode(reading.state)

    def records(self) -> Iterable[Any]:
        return self.source.records(ANY_RECORD)

    def take(self, record: Any) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """This run has read its last record."""

    def own_thread(self) -> int:
        if self.head.kind != "main":
            return self.recorder.thread(f"agent:{self.head.id}", self.head.kind)
        return 0 if self.head.id == self.recorder.session.id else self.recorder.thread(f"fork:{self.head.id}", "fork")

    def add(self, key: str, step: Step) -> bool:
        """False if the step has been recorded before."""
        step.line, step.time, step.cwd = step.line or self.cursor.line, step.time or self.time, step.cwd or self.cwd
        added = self.recorder.add(self.thread, key, step)
        self.meet(key)
        return added

    def meet(self, key: str) -> bool:
        """Note that the file still holds this step. False if it is not known."""
        number = self.recorder.ledger.numbers.get(key, 0)
        if number > self._met and number // THREAD_SPAN == self.own:
            self._met = number
        return bool(number)

    def prompt(self, key: str, text: str, sender: Sender, tag: str = "typed", *, name: str = "") -> bool:
        """What is said to a sub-agent is a program's, whatever `sender` says."""
        in_conversation = self.head.kind == "main" and self.thread == self.own
        step = prompt_step(text, sender if in_conversation else "program", tag)
        if step is None:
            return False
        step.name = name
        if self.parent is not None:
            self.branch(key, self.parent)
        elif self.CUTS_REWOUND_TURNS:
            self.abandon_unmet(key)
        return self.add(key, step)

    def reply(self, key: str, text: str) -> None:
        if text.strip():
            self.add(key, Step("agent", text))

    def notice(self, key: str, tag: str, text: str, *, name: str = "", path: str = "", output: str = "") -> None:
        self.add(key, Step("notice", text, tag=tag, name=name, path=path, output=output))

    def call(self, key: str, steps: list[Step]) -> None:
        for position, step in enumerate(steps):
            self.add(part_key(key, position), step)

    def start_call(self, reply: str, call: object, steps: list[Step]) -> Step | None:
        """Some models use an id again in a later reply. `call_key` leads to the latest call with it."""
        key, numbers = f"{reply}:{call}", self.recorder.ledger.numbers
        self.call(key, steps)
        for position in range(len(steps)):
            numbers[part_key(call_key(call), position)] = numbers[part_key(key, position)]
        return self.recorder.step(key)

    def waiting_call(self, key: str) -> Step | None:
        """The call, if it has no result yet."""
        step = self.recorder.step(key)
        return step if step and step.status == "pending" else None

    def finish(self, key: str, result: Result, at: float = 0.0) -> None:
        """Give a call its result. An exit code is final."""
        position = 0
        while step := self.recorder.step(part_key(key, position)):
            if step.exit_code is None:
                self.recorder.finish(step, replace(result, output="") if position else result, at or self.time)
            position += 1

    def interrupt(self, key: str) -> None:
        """The end of a turn after a refused call is the same event as the refusal."""
        latest = list(self.recorder.latest(self.thread, LOOK_BACK))
        if latest and latest[0].refused_by == "person":
            self.recorder.absorb(key, latest[0])
        elif (
            self.head.kind == "main"
            and self.thread == self.own
            and self.add(key, Step("interrupt", "Turn interrupted"))
        ):
            for step in latest:
                if step.status == "pending":
                    self.recorder.finish(step, Result("interrupted"), self.time)

    def abandon_unmet(self, key: str) -> None:
        if key not in self.recorder.ledger.numbers:
            self.recorder.abandon(self._met + 1)

    def branch(self, key: str, parent: str) -> None:
        """Call it before the step with this key is added."""
        numbers, place = self.recorder.ledger.numbers, f"under:{self.thread}:{parent}"
        if key not in numbers:
            if earlier := numbers.get(place):
                self.recorder.abandon(earlier)
            self.recorder.ledger.numbers[place] = self.recorder.next_number(self.thread)
