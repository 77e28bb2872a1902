"""Calls that failed, with what each cost and what made it work."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import msgspec

from agent_retro.agents.model import Session, Step
from agent_retro.history.signal import Signal
from agent_retro.shell import CHECKS, parse
from agent_retro.signals.blame import is_guess
from agent_retro.signals.calls import call_form, call_quote, working_folder
from agent_retro.signals.causes import Cause
from agent_retro.signals.diagnostics import Diagnostic
from agent_retro.signals.recovery import WINDOW, Judged, Recovery, find_recovery, placed_path
from agent_retro.signals.variants import as_written, formatting_run
from agent_retro.signals.verdict import Verdict, judge_call

MAX_WASTED_SECONDS = 600.0
"""Of one failure. A longer gap is somebody's break."""
_QUICK_SECONDS = 20.0
"""For each call about a command that is no check. The rest was spent on other work, or waiting for an approval."""
_MENDED_AT_ONCE = frozenset({"shell", "option"})
"""The calls between such a failure and its recovery are about something else."""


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
    folder: str = ""
    """Where the shell stood, unless that was the top of the project or the call went to an absolute path."""
    written: str = ""
    """`form` with the options of its wrappers."""
    formatter: str = ""
    """The command that formatted the code, after a check had found it unformatted."""
    recovery: Recovery | None = None
    calls: int = 1
    """Spent until it worked or failed anew, this one included."""
    seconds: float = 0.0
    tokens: int = 0
    guessed: bool = False
    """The call ran several commands, and nothing shows that `command` was the one that failed."""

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
    calls: list[Judged] = [(step, judge_call(step)) for step in steps if step.kind == "call"]
    for position, (step, verdict) in enumerate(calls):
        if not verdict:
            continue
        later = calls[position + 1 : position + 1 + WINDOW]
        yield _failure(session, step, verdict, later)
        if verdict.hidden:
            yield HiddenFailure(step.number, step.time)


def _failure(session: Session, step: Step, verdict: Verdict, later: Sequence[Judged]) -> Failure:
    recovery = find_recovery(session, step, verdict, later)
    spent, end = [step], step.time + step.seconds
    at_once = any(diagnostic.cause in _MENDED_AT_ONCE for diagnostic in verdict.diagnostics[:1])
    for other, failed in later if recovery and not at_once else ():
        if failed or (recovery and other.number >= recovery.step):
            break
        spent.append(other)
        end = other.time + other.seconds
    slow = verdict.purpose in CHECKS or any(diagnostic.cause == "timeout" for diagnostic in verdict.diagnostics)
    longest = MAX_WASTED_SECONDS if slow and not at_once else min(MAX_WASTED_SECONDS, _QUICK_SECONDS * len(spent))
    commands = parse(step.text) if step.action == "shell" else ()
    placed = step.action != "shell" or re.match(r"""\(?cd +["']?(?:[/~$]|\w:)""", step.text)
    folder = "" if placed else session.relative(working_folder(session, step))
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
        written=as_written(session, step, verdict.blamed) if verdict.blamed else "",
        formatter=formatting_run(session, (other for other, _ in later))
        if "lint: formatting" in verdict.signatures
        else "",
        recovery=recovery,
        guessed=bool(
            verdict.blamed and verdict.diagnostics and is_guess(commands, verdict.blamed, verdict.diagnostics[0])
        ),
        calls=len(spent),
        seconds=round(min(max(end - step.time, 0.0), longest), 1),
        tokens=sum(other.tokens for other in spent),
    )


def _placed(session: Session, step: Step, verdict: Verdict) -> Iterator[Diagnostic]:
    for index, diagnostic in enumerate(verdict.diagnostics):
        is_path = diagnostic.cause in ("path", "size")
        yield diagnostic._replace(subject=placed_path(session, step, verdict, index)) if is_path else diagnostic
