"""Messages typed while the agent works.

One may come back as a user record, as an attachment, or never; in the last case the queue's own record is the message.
"""

from __future__ import annotations

import msgspec


class Waiting(msgspec.Struct):
    text: str
    line: int
    time: float
    taken: bool = False
    """The client has removed it from the queue."""
    delivered: bool = False
    """Another record has brought it."""
    recorded: bool = False


class Queue(msgspec.Struct):
    waiting: list[Waiting] = []

    def operate(self, operation: str, text: str, line: int, time: float) -> None:
        queued = [item for item in self.waiting if not item.taken]
        if operation == "enqueue":
            self.waiting = [*self.waiting[-50:], Waiting(text, line, time)]
        elif operation == "popAll":  # back into the editor, unsent
            self.waiting = [item for item in self.waiting if item.taken]
        elif item := next((item for item in queued if item.text == text), queued[0] if queued else None):
            item.taken = True
            item.delivered |= operation == "dequeue" and not item.recorded

    def deliver(self, text: str) -> bool:
        """Note that a record brings this text. True if the queue's own record has already stood in for it."""
        for item in self.waiting:
            if item.recorded and item.text == text.strip():
                item.delivered, item.recorded = True, False
                return True
            if not item.recorded and item.text in text:
                item.delivered = True
        return False

    def undelivered(self, *, at_end: bool) -> list[Waiting]:
        """The messages that no other record is going to bring, each handed out once."""
        due = [item for item in self.waiting if (item.taken or at_end) and not (item.delivered or item.recorded)]
        for item in due:
            item.recorded = True
        self.waiting = [item for item in self.waiting if not item.taken or (at_end and item.recorded)]
        return due
