"""What made a failed call work. A later success counts only if it is recognisably the same intent."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from agent_retro.agents.model import Session, Step
from agent_retro.base.paths import portable
from agent_retro.shell import CHECKS, Command, parse
from agent_retro.signals.calls import call_form, call_quote, native_path, working_folder
from agent_retro.signals.variants import added_options, as_written
from agent_retro.signals.verdict import Verdict, shows_success

WINDOW = 14
"""How many calls after a failure may hold its recovery."""
_SAME_ARGUMENTS = 0.5
_PREPARING = frozenset({"", "install", "build", "format", "run", "edit"})
_FAULTS = ("test", "lint", "compile", "coverage")

Kind = Literal["changed", "unsandboxed", "moved", "prepared", "edited", "retried", "path", "created"]


class Recovery(msgspec.Struct, array_like=True, gc=False):
    """How the intent succeeded.

    By another command (`changed`), outside the sandbox (`unsandboxed`), in another folder (`moved`), after another
    command (`prepared`), after edits (`edited`), with nothing changed (`retried`), at another path (`path`), or by
    making the file (`created`).
    """

    step: int
    kind: Kind
    call: str
    """Word for word from that step."""
    command: str = ""
    """The form of the command that worked or prepared, or the path or folder that was right."""
    written: str = ""
    """Of a changed command, that form with the options of its wrappers."""
    added: tuple[str, ...] = ()
    """The options that it has and the failed one lacked."""


Judged = tuple[Step, Verdict | None]


def find_recovery(session: Session, step: Step, verdict: Verdict, later: Sequence[Judged]) -> Recovery | None:
    """`later` holds the calls after the failed one."""
    first = verdict.diagnostics[0] if verdict.diagnostics else None
    if (
        first
        and first.cause == "path"
        and (found := _other_path(session, step, placed_path(session, step, verdict), later))
    ):
        return found
    if step.action == "shell":
        return _other_command(session, step, verdict, later) if verdict.blamed else None
    for other, failed in later:
        if other.tool == step.tool and other.status == "ok" and not failed and _same_target(step, other):
            return Recovery(other.number, "retried" if other.text == step.text else "changed", call_quote(other))
    return None


def placed_path(session: Session, step: Step, verdict: Verdict, index: int = 0) -> str:
    """The path that a diagnostic is about, from the top of the project."""
    path = native_path(session, verdict.diagnostics[index].subject)
    return session.relative(path, working_folder(session, step, verdict.blamed))


def _same_target(step: Step, other: Step) -> bool:
    if step.path or step.name:
        return (step.path, step.name) == (other.path, other.name)
    return _overlap(set(re.findall(r"\w+", step.text)), set(re.findall(r"\w+", other.text))) >= _SAME_ARGUMENTS


def _other_path(session: Session, step: Step, wrong: str, later: Sequence[Judged]) -> Recovery | None:
    folder, name = posixpath.split(wrong)
    for other, failed in later:
        if failed or other.status != "ok" or not other.path:
            continue
        path = session.relative(other.path, other.cwd)
        if path == wrong or path.startswith(wrong + "/"):
            return Recovery(other.number, "created", call_quote(other), path)
        same_stem = posixpath.dirname(path) == folder and posixpath.splitext(path)[0] == posixpath.splitext(wrong)[0]
        if other.action != "write" and (same_stem or posixpath.basename(path) == name):
            return Recovery(other.number, "path", call_quote(other), path)
    if meant := re.search(r"Did you mean (\S+)\?", step.output):
        return Recovery(step.number, "path", meant[0], session.relative(posixpath.join(folder, portable(meant[1]))))
    return None


def _other_command(session: Session, step: Step, verdict: Verdict, later: Sequence[Judged]) -> Recovery | None:
    blamed = verdict.blamed
    assert blamed
    edited, prepared = False, None
    for other, failed in later:
        if other.action != "shell" or other.status not in ("ok", "error"):
            edited = edited or (other.action in ("edit", "write") and other.status == "ok")
            continue
        commands = parse(other.text)
        same = next((command for command in commands if _same_intent(verdict, blamed, command)), None)
        # A red test is progress from a test that could not start.
        if same and (failed.routine and not verdict.routine if failed else shows_success(other, same)):
            changed = call_quote(other, same), call_form(same), as_written(session, other, same)
            if other.tag == "unsandboxed" and step.tag != "unsandboxed" and not (edited and verdict.routine):
                return Recovery(other.number, "unsandboxed", *changed)
            folder = session.relative(working_folder(session, other, same))
            elsewhere = folder != session.relative(working_folder(session, step, blamed))
            if elsewhere and _is_about_place(verdict, same):
                return Recovery(other.number, "moved", call_quote(other), folder)
            if edited and (verdict.routine or call_form(same) == call_form(blamed)):
                return Recovery(other.number, "edited", call_quote(other, same))
            reworded = other.text.split() != step.text.split()
            if reworded and not (prepared or edited) and _only_looks_again(step, blamed, commands, same):
                continue
            if reworded and not (prepared and same[:8] == blamed[:8]):
                return Recovery(other.number, "changed", *changed, tuple(added_options(blamed, same)))
            return prepared or Recovery(other.number, "retried", call_quote(other, same))
        if not failed and (acting := next((command for command in commands if command.purpose in _PREPARING), None)):
            prepared = Recovery(other.number, "prepared", call_quote(other, acting), call_form(acting))
    return None


def _is_about_place(verdict: Verdict, again: Command) -> bool:
    cause = verdict.diagnostics[0].cause if verdict.diagnostics else ""
    same_words = bool(verdict.blamed and verdict.blamed.words == again.words)
    return again.purpose != "navigate" and (cause in ("directory", "task") or (same_words and cause == "path"))


def _only_looks_again(step: Step, blamed: Command, commands: Sequence[Command], same: Command) -> bool:
    """The same command with nothing new before it: behind another pipe, or a `cd` from somewhere else."""
    earlier = {command.head for command in parse(step.text)}
    new = (
        command
        for command in commands[: commands.index(same)]
        if command.head not in earlier and command.purpose != "print"
    )
    return same[:8] == blamed[:8] and (same.followed_by == "|" or same.purpose == "navigate") and not any(new)


def _same_intent(verdict: Verdict, failed: Command, other: Command) -> bool:
    before, after = _operands(failed), _operands(other)
    if failed.purpose in CHECKS and any(diagnostic.cause in _FAULTS for diagnostic in verdict.diagnostics[:1]):
        # The check ran and found a fault. Another check, or this one on other files, may not look for it.
        return failed.head == other.head and (not after or _overlap(before, after) == 1)
    if failed.head == other.head:
        return bool(failed.subcommand) or failed.purpose in CHECKS or _overlap(before, after) >= _SAME_ARGUMENTS
    if failed.program.rstrip("0123456789.") == other.program.rstrip("0123456789.") and not failed.subcommand:
        return failed.script == other.script or _overlap(before, after) >= _SAME_ARGUMENTS
    if failed.purpose in CHECKS or failed.purpose == "install":
        return failed.purpose == other.purpose
    return bool(before) and other.purpose == failed.purpose and _overlap(before, after) > _SAME_ARGUMENTS


def _operands(command: Command) -> set[str]:
    return {word for argument in command.arguments for word in re.findall(r"\w+", argument[:400])}


def _overlap(first: set[str], other: set[str]) -> float:
    return len(first & other) / min(len(first), len(other)) if first and other else float(first == other)
