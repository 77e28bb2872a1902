"""Where every reader puts what it reads: the one place that numbers, deduplicates, redacts and cuts."""

from __future__ import annotations

import functools
import time
import zlib
from collections.abc import Callable, Iterator

import msgspec

from agent_retro.agents import excerpt
from agent_retro.agents.model import THREAD_SPAN, Refuser, Session, Status, Step, Thread, ThreadKind, Usage
from agent_retro.base.redaction import CUT_MARGIN, LONGEST_END
from agent_retro.base.text import strip_escapes

PAGE_STEPS = 2_000
IDLE_SECONDS = 300.0
"""A longer gap between two steps counts as this much active time."""
SAME_CALL = "same-call"
"""The tag of a step that stands for one more file of the call before it."""

_SECRET_REACH = 600
"""Every built-in kind but a private key is recognised within so many characters of its start."""
_SHORT = 100
_QUARTER_HOUR = 900
_BRIEF_OUTPUT = {"read": 0, "edit": 0, "write": 0, "search": 200, "fetch": 300, "other": 600}


class Ledger(msgspec.Struct):
    """What a recorder must remember to go on with a session later."""

    numbers: dict[str, int] = {}
    replies: dict[str, int] = {}
    """The output tokens counted so far for each reply of the model."""
    anchors: list[str] = []
    """Points from which a fork may start its copy."""
    doubtful: bool = False
    """Some prompt's author is in doubt."""


class Result(msgspec.Struct, gc=False):
    status: Status
    output: str = ""
    exit_code: int | None = None
    refused_by: Refuser = ""
    running: str = ""
    """The handle by which later calls wait for more of this output."""


def page_of(number: int) -> int:
    return (number - 1) // PAGE_STEPS


def text_key(prefix: str, text: str) -> str:
    """A key for a step that is known by its words."""
    return f"{prefix}:{zlib.crc32(text.encode()):x}"


def part_key(call: str, position: int) -> str:
    """The key of one file's step in a call that patches several. The first stands for the call itself."""
    return f"{call}+{position}" if position else call


class Recorder:
    """Grows one session. A step's key says which step it is, in whichever file or fork it is met again."""

    def __init__(
        self, session: Session, ledger: Ledger, load_page: Callable[[int], list[Step]], redact: Callable[[str], str]
    ) -> None:
        self.session = session
        self.ledger = ledger
        self.redact = redact
        self._redact_short = functools.lru_cache(maxsize=4096)(redact)  # paths and commands repeat
        self.changed: dict[int, int] = {}
        """The pages that need storing, each with the first step that changed."""
        self.file = 0
        self.displaced: Callable[[int], bool] | None = None
        """Says which files no longer hold what was read from them. Their steps cite this one if they are met again."""
        self._load_page = load_page
        self._pages: dict[int, list[Step]] = {}
        self._threads = {thread.key: index for index, thread in enumerate(session.threads)}
        self._usage = {(usage.day, usage.model): usage for usage in session.usage}
        self._uncharged = 0
        self.thread("", "main")

    def thread(self, key: str, kind: ThreadKind, *, agent_type: str = "", task: str = "", call: str = "") -> int:
        """The index of a thread, made if new. `call` is the key of the step that started it."""
        index = self._threads.get(key)
        if index is None:
            index = self._threads[key] = len(self.session.threads)
            self.session.threads.append(Thread(key, kind))
        thread = self.session.threads[index]
        if call and not thread.parent_step and (parent := self.step(call)):
            thread.parent_step = parent.number
            thread.agent_type = thread.agent_type or parent.name
            thread.task = thread.task or parent.text[:200]
        if agent_type and not thread.agent_type:
            thread.agent_type = self.redact(agent_type)[:100]
        if task and not thread.task:
            thread.task = self.redact(task)[:200]
        return index

    def add(self, thread: int, key: str, step: Step) -> bool:
        """Append a step to a thread, unless it has been recorded before."""
        if key in self.ledger.numbers:
            if self.displaced and (known := self.step(key)) and self.displaced(known.file):
                known.file, known.line = self.file, step.line
                self.touch(known)
            return False
        session, owner = self.session, self.session.threads[thread]
        if owner.steps >= THREAD_SPAN - 1:
            return self.add(self.thread(owner.key + "+", "fork" if thread == 0 else owner.kind), key, step)
        owner.steps += 1
        step.number = self.ledger.numbers[key] = thread * THREAD_SPAN + owner.steps
        step.file = self.file
        self._clean(step)
        if step.kind == "call":
            owner.calls += step.tag != SAME_CALL
            owner.errors += step.status == "error"
            step.status = step.status or "pending"
        elif step.kind == "person":
            session.attended = True
            session.messages += 1
        elif step.doubt:
            self.ledger.doubtful = True
        page = page_of(step.number)
        self.page(page).append(step)
        self.changed.setdefault(page, step.number)
        self._clock(step.time)
        return True

    def absorb(self, key: str, step: Step) -> None:
        """Let a step stand for another record too, so that a copy of that record adds nothing later."""
        self.ledger.numbers.setdefault(key, step.number)

    def step(self, key: str) -> Step | None:
        number = self.ledger.numbers.get(key)
        if number is None:
            return None
        page, position = divmod(number - 1, PAGE_STEPS)
        steps = self.page(page)
        return steps[position] if position < len(steps) else None

    def replace(self, step: Step) -> None:
        """Put a step in the place of the one with its number."""
        self.page(page_of(step.number))[(step.number - 1) % PAGE_STEPS] = step
        self.touch(step)

    def next_number(self, thread: int) -> int:
        return thread * THREAD_SPAN + self.session.threads[thread].steps + 1

    def pages(self, kinds: tuple[ThreadKind, ...] = ()) -> list[int]:
        """Thread by thread; with `kinds`, only those of such threads."""
        threads = (pair for pair in enumerate(self.session.threads) if not kinds or pair[1].kind in kinds)
        return [page_of(at * THREAD_SPAN + n) for at, thread in threads for n in range(1, thread.steps + 1, PAGE_STEPS)]

    def steps(self, kinds: tuple[ThreadKind, ...] = ()) -> Iterator[Step]:
        return (step for page in self.pages(kinds) for step in self.page(page))

    def conversation(self) -> Iterator[Step]:
        return self.steps(("main", "fork"))

    def last(self, thread: int) -> Step | None:
        return next(self.latest(thread, 1), None)

    def latest(self, thread: int, count: int) -> Iterator[Step]:
        """A thread's last steps, the newest first."""
        steps = self.session.threads[thread].steps
        for position in range(steps, max(0, steps - count), -1):
            yield self.page(page_of(thread * THREAD_SPAN + position))[(position - 1) % PAGE_STEPS]

    def finish(self, call: Step, result: Result, at: float) -> None:
        """Give a call its result, or a later one."""
        status, output, exit_code = result.status, result.output, result.exit_code
        if call.tag != SAME_CALL:
            self.session.threads[call.thread].errors += (status == "error") - (call.status == "error")
        call.status, call.refused_by = status, result.refused_by
        call.exit_code = exit_code if exit_code is None or abs(exit_code) < 1 << 33 else None
        brief = _BRIEF_OUTPUT.get(call.action) if status == "ok" else None
        if brief == 0 or not output:
            call.output = ""
        elif brief is None:
            call.output = self._excerpt(strip_escapes(output))
        else:
            call.output = self._opening(strip_escapes(output), brief)
        if at and call.time:
            call.seconds = round(max(0.0, at - call.time), 2)
        self.touch(call)
        self._clock(at)

    @staticmethod
    def keeps_output(call: Step) -> bool:
        """Whether the output of this call matters if it succeeds. A reader can save itself decoding it."""
        return _BRIEF_OUTPUT.get(call.action) != 0

    def has_counted(self, reply: str, output_tokens: int) -> bool:
        """Whether `usage` would change nothing. A reader can save itself the work."""
        return not self._uncharged and self.ledger.replies.get(reply, -1) >= output_tokens

    def usage(self, reply: str, at: float, model: str, tokens: tuple[int, int, int], step: Step | None) -> None:
        """Count a reply's fresh input, cached input and output once, however often they are repeated."""
        counted = self.ledger.replies.get(reply)
        more = max(tokens[2] - (counted or 0), 0)
        self.ledger.replies[reply] = (counted or 0) + more
        key = (_quarter_hour(at // _QUARTER_HOUR), model)
        usage = self._usage.get(key)
        if usage is None:
            usage = self._usage[key] = Usage(key[0], self.redact(model)[:100])
            self.session.usage.append(usage)
        if counted is None:
            usage.input_tokens += tokens[0]
            usage.cached_tokens += tokens[1]
        usage.output_tokens += more
        self._uncharged += more  # a reply may open with thinking, which is no step
        if step is not None:
            step.tokens, self._uncharged = step.tokens + self._uncharged, 0
            self.touch(step)

    def attribute(self, prompt: Step, *, person: bool) -> None:
        """Say who wrote a prompt, where a client only tells afterwards."""
        if person == (prompt.kind == "person"):
            return
        self.session.messages += 1 if person else -1
        self.session.attended = self.session.messages > 0
        prompt.kind = "person" if person else "program"
        self.touch(prompt)

    def abandon(self, first: int) -> None:
        """Mark a thread's steps from this number on as left behind by a rewind."""
        thread = first // THREAD_SPAN
        for step in self.latest(thread, self.next_number(thread) - first):
            step.abandoned = True
            self.touch(step)

    def describe(self, *, title: str = "", branch: str = "", version: str = "") -> None:
        session = self.session
        if title:
            session.title = self.redact(title)[:200]
        if version:
            session.version = self.redact(version)[:40]
        if branch and (branch := self.redact(branch)[:200]) not in session.branches:
            session.branches.append(branch)

    def touch(self, step: Step) -> None:
        page = page_of(step.number)
        if self.changed.setdefault(page, step.number) > step.number:
            self.changed[page] = step.number

    def page(self, page: int) -> list[Step]:
        steps = self._pages.get(page)
        if steps is None:
            steps = self._pages[page] = self._load_page(page)
        return steps

    def _clean(self, step: Step) -> None:
        redact = self.redact
        if len(step.text) <= _SHORT:
            step.text = step.text and self._redact_short(step.text)
        else:
            if step.action == "shell":
                limit = excerpt.MAX_COMMAND
            else:
                limit = excerpt.MAX_DOCUMENT if step.tag in excerpt.DOCUMENT_TAGS else excerpt.MAX_TEXT[step.kind]
            step.text = excerpt.shorten(redact(step.text), limit)
        if step.added:
            step.added = excerpt.shorten(redact(step.added), excerpt.MAX_ADDED)
        if step.removed:
            step.removed = excerpt.shorten(redact(step.removed), excerpt.MAX_REMOVED)
        if step.output:
            step.output = excerpt.output_excerpt(redact(strip_escapes(step.output)))
        if step.path:
            step.path = self._redact_short(step.path)[:1000]
        if step.name:
            step.name = self._redact_short(step.name)[:300]

    def _excerpt(self, output: str) -> str:
        """Of a huge output, the redactor keeps the ends. The first diagnostic between them is kept too."""
        clean = self.redact(output)
        start = LONGEST_END - CUT_MARGIN
        if len(output) > 2 * LONGEST_END and (found := excerpt.first_diagnostic(output, start, -start)) is not None:
            near = self.redact(output[found - 2 * CUT_MARGIN : found + 2 * CUT_MARGIN])[CUT_MARGIN:-CUT_MARGIN]
            half = len(clean) // 2
            clean = excerpt.GAP.join([clean[:half], near, clean[half:]])
        return excerpt.output_excerpt(clean)

    def _opening(self, text: str, length: int) -> str:
        """The redacted start of a text. The rest is read only if there is a secret near it, or a key may reach it."""
        near = text[: length + _SECRET_REACH]
        clean = self.redact(near)
        if len(near) < len(text) and (clean != near or "PRIVATE KEY" in text):
            clean = self.redact(text)
        return clean[:length]

    def _clock(self, at: float) -> None:
        session = self.session
        if at > session.ended:
            if session.ended:
                active, day = min(at - session.ended, IDLE_SECONDS), _quarter_hour(at // _QUARTER_HOUR)
                session.active_seconds += active
                session.active_days[day] = session.active_days.get(day, 0.0) + active
            session.ended = at
        if at and (at < session.started or not session.started):
            session.started = at


@functools.lru_cache(maxsize=64)
def _quarter_hour(number: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M", time.gmtime(number * _QUARTER_HOUR)) if number else "undated"
