"""Calls that failed, with what each cost and what made it work."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

import msgspec

from agent_retro.history.signal import Signal
from agent_retro.signals.calls import call_form, call_quote, working_folder
from agent_retro.signals.causes import Cause
from agent_retro.signals.diagnostics import Diagnostic
from agent_retro.signals.hooks import rewriting_hooks
from agent_retro.signals.loops import find_loops
from agent_retro.signals.recovery import WINDOW, Judged, Recovery, find_recovery, placed_path
from agent_retro.signals.verdict import Verdict, judge_call
from agent_retro.transcripts.model import Session, Step, portable

MAX_WASTED_SECONDS = 600.0
"""Of one call with the thinking before it. A longer gap is somebody's break."""


class Failure(Signal):
    """A call that failed. Paths in its diagnostics' subjects are from the top of the project."""

    command: str = ""
    """The head of the command that failed, or the tool's name."""
    form: str = ""
    """How that command was started, with its wrappers and variables."""
    call: str = ""
    """Word for word from the step."""
    action: str = ""
    purpose: str = ""
    signature: str = "other"
    diagnostics: list[Diagnostic] = msgspec.field(default_factory=list)
    hidden: bool = False
    routine: bool = False
    foreign: bool = False
    """It is about a source file that the agent had not touched."""
    folder: str = ""
    """Where the shell stood, if not at the top of the project."""
    rewritten_by: str = ""
    """The hook that changed the command before it ran."""
    recovery: Recovery | None = None
    calls: int = 1
    """Spent until it worked or failed anew, this one included."""
    seconds: float = 0.0
    tokens: int = 0

    @property
    def cause(self) -> Cause:
        return self.diagnostics[0].cause if self.diagnostics else "other"

    @property
    def subject(self) -> str:
        return self.diagnostics[0].subject if self.diagnostics else ""

    @property
    def line(self) -> str:
        return self.diagnostics[0].line if self.diagnostics else ""

    @property
    def strayed(self) -> bool:
        """Whether the command was right and the folder that it ran in was wrong."""
        if self.cause == "directory" or (self.recovery and self.recovery.kind == "moved"):
            return True
        if self.cause != "path" or self.action != "shell":
            return False
        inside = self.subject.removeprefix(self.folder + "/")
        if self.recovery and self.recovery.kind == "path" and f"/{self.recovery.command}".endswith("/" + inside):
            return True
        return inside != self.subject and inside.partition("/")[0] == self.folder.partition("/")[0]


class HiddenFailure(Signal):
    """Marks a failure that the client reported as a success, so that they can be counted without being read."""


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Signal]:
    """Each failure, and the loops among them."""
    calls: list[Judged] = [(step, judge_call(step)) for step in steps if step.kind == "call"]
    rewriters = rewriting_hooks(steps)
    touched: set[str] = set()
    for position, (step, verdict) in enumerate(calls):
        if step.action in ("edit", "write"):
            touched.add(posixpath.basename(portable(step.path)))
        if not verdict:
            continue
        later = calls[position + 1 : position + 1 + WINDOW]
        failure = _failure(session, step, verdict, later)
        failure.rewritten_by = rewriters.get(step.number, "")
        source, named, _ = failure.subject.partition(": ")
        failure.foreign = failure.cause == "compile" and bool(named) and source not in touched
        yield failure
        if verdict.hidden:
            yield HiddenFailure(step.number, step.time)
    yield from find_loops(steps, calls)


def _failure(session: Session, step: Step, verdict: Verdict, later: Sequence[Judged]) -> Failure:
    recovery = find_recovery(session, step, verdict, later)
    spent, end = [step], step.time + step.seconds
    for other, failed in later if recovery else ():
        if failed or (recovery and other.number >= recovery.step):
            break
        spent.append(other)
        end = other.time + other.seconds
    folder = session.relative(working_folder(session, step)) if step.action == "shell" else ""
    return Failure(
        step.number,
        step.time,
        command=verdict.command,
        form=call_form(verdict.blamed) if verdict.blamed else "",
        call=call_quote(step, verdict.blamed),
        action=step.action,
        purpose=verdict.purpose,
        signature=verdict.signature,
        diagnostics=list(_placed(session, step, verdict)),
        hidden=verdict.hidden,
        routine=verdict.routine,
        folder="" if folder == "." else folder,
        recovery=recovery,
        calls=len(spent),
        seconds=round(min(max(end - step.time, 0.0), MAX_WASTED_SECONDS), 1),
        tokens=sum(one.tokens for one in spent),
    )


def _placed(session: Session, step: Step, verdict: Verdict) -> Iterator[Diagnostic]:
    for index, one in enumerate(verdict.diagnostics):
        is_path = one.cause in ("path", "size")
        yield Diagnostic(one.cause, placed_path(session, step, verdict, index), one.line) if is_path else one
