"""Calls that failed, with what each cost and what made it work."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence

import msgspec

from agent_retro.base.paths import portable
from agent_retro.history.signal import Signal
from agent_retro.shell import CHECKS
from agent_retro.signals.calls import call_form, call_quote, working_folder
from agent_retro.signals.causes import Cause
from agent_retro.signals.diagnostics import Diagnostic
from agent_retro.signals.hooks import rewriting_hooks
from agent_retro.signals.loops import find_loops
from agent_retro.signals.recovery import WINDOW, Judged, Recovery, find_recovery, placed_path
from agent_retro.signals.variants import added_options, as_written, formatting_run, long_options, working_run
from agent_retro.signals.verdict import Verdict, judge_call
from agent_retro.transcripts.model import Session, Step

MAX_WASTED_SECONDS = 600.0
"""Of one failure. A longer gap is somebody's break."""
_QUICK_SECONDS = 20.0
"""For each call about a command that is no check. The rest was spent on other work, or waiting for an approval."""
_MENDED_AT_ONCE = frozenset({"shell", "option"})
"""The calls between such a failure and its recovery are about something else."""
_SCRATCH = re.compile(r"(?:te?mp|scratch|worktrees)[/\\]")
_SOURCE = re.compile(r"(?<![\w.-])([\w.-]+\.\w+)[:(]\d")
_LEFTOVER = re.compile(r"(?:\.?te?mp|scratch|\.?worktrees|\.\w+/worktrees)/(?:[A-Za-z_-]+/(?=.*/.*/))?")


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
    answered_by: str = ""
    """The program whose usage came back, where the call does not name it."""
    leftover: str = ""
    """The scratch folder of the project that a check strayed into."""
    written: str = ""
    """`form` with the options of its wrappers. `worked` is the same for the command of its recovery."""
    worked: str = ""
    options: list[str] = msgspec.field(default_factory=list)
    added: list[str] = msgspec.field(default_factory=list)
    """The options that it lacked, and that runs which went well soon after had."""
    recovery: Recovery | None = None
    calls: int = 1
    """Spent until it worked or failed anew, this one included."""
    seconds: float = 0.0
    tokens: int = 0
    inherited: list[str] = msgspec.field(default_factory=list)
    """The lint rules that it reports in files which the agent, in all this thread, did not change."""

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
    def detail(self) -> str:
        return self.diagnostics[0].detail if self.diagnostics else ""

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
    edited: set[str] = set()
    for position, (step, verdict) in enumerate(calls):
        if step.action in ("edit", "write"):
            edited.add(step.path)
        if not verdict:
            continue
        later = calls[position + 1 : position + 1 + WINDOW]
        failure = _failure(session, step, verdict, later)
        failure.rewritten_by = rewriters.get(step.number, "")
        _describe_command(failure, session, step, verdict, later)
        source, named, _ = failure.subject.partition(": ")
        if failure.cause == "compile" and named:
            failure.foreign = all(posixpath.basename(portable(path)) != source for path in edited if source in path)
        failure.inherited = _inherited(failure, steps)
        yield failure
        if verdict.hidden:
            yield HiddenFailure(step.number, step.time)
    yield from find_loops(steps, calls)


def _inherited(failure: Failure, steps: Sequence[Step]) -> list[str]:
    places = ((one.subject, _SOURCE.search(one.line)) for one in failure.diagnostics if one.cause == "lint")
    files = {rule: place[1] for rule, place in places if place and rule != "formatting"}
    if not files or any(step.action == "agent" for step in steps):
        return []
    edited = " ".join(step.path for step in steps if step.action in ("edit", "write"))
    # Without an edit, the thread may be checking what another one wrote.
    return [rule for rule, name in files.items() if edited and name not in edited]


def _failure(session: Session, step: Step, verdict: Verdict, later: Sequence[Judged]) -> Failure:
    recovery = find_recovery(session, step, verdict, later)
    spent, end = [step], step.time + step.seconds
    at_once = any(one.cause in _MENDED_AT_ONCE for one in verdict.diagnostics[:1])
    for other, failed in later if recovery and not at_once else ():
        if failed or (recovery and other.number >= recovery.step):
            break
        spent.append(other)
        end = other.time + other.seconds
    slow = verdict.purpose in CHECKS or any(one.cause == "timeout" for one in verdict.diagnostics)
    longest = MAX_WASTED_SECONDS if slow and not at_once else min(MAX_WASTED_SECONDS, _QUICK_SECONDS * len(spent))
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
        seconds=round(min(max(end - step.time, 0.0), longest), 1),
        tokens=sum(one.tokens for one in spent),
    )


def _describe_command(
    failure: Failure, session: Session, step: Step, verdict: Verdict, later: Sequence[Judged]
) -> None:
    command, recovery = verdict.blamed, failure.recovery
    if not command or failure.cause in ("slip", "compile", "path"):
        return
    failure.written, failure.options = as_written(session, step, command), long_options(command)
    if failure.cause in ("other", "coverage", "crash", "timeout"):
        failure.added = added_options(command, later)
    if any(one.subject == "formatting" for one in verdict.diagnostics):
        failure.worked = formatting_run(session, later)
    elif recovery and recovery.kind in ("changed", "unsandboxed") and recovery.command != failure.form:
        other = next(one for one, _ in later if one.number == recovery.step)
        if (run := working_run(other, command)) and call_form(run) == recovery.command:
            failure.worked = as_written(session, other, run)
    speaker = failure.detail.partition(" ")[0] if failure.cause == "option" else ""
    # A runner passes its options on, and so gets another program's answer by design.
    if speaker and command.purpose in ("search", "read", "list", "vcs") and speaker not in step.text:
        failure.answered_by = speaker
    if command.purpose in CHECKS or command.purpose == "commit":
        failure.leftover = _leftover(session, step, verdict)


def _leftover(session: Session, step: Step, verdict: Verdict) -> str:
    for one in verdict.diagnostics:
        for path in filter(_SCRATCH.search, re.findall(r"[\w./\\:-]+", one.line)) if _SCRATCH.search(one.line) else ():
            folder = _LEFTOVER.match(session.relative(path, step.cwd))
            if folder and folder[0] not in f"{step.text} {portable(step.cwd)}/":
                return folder[0]
    return ""


def _placed(session: Session, step: Step, verdict: Verdict) -> Iterator[Diagnostic]:
    for index, one in enumerate(verdict.diagnostics):
        is_path = one.cause in ("path", "size")
        yield one._replace(subject=placed_path(session, step, verdict, index)) if is_path else one
