"""Calls that were not allowed to run, and turns that the person cut short."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from agent_retro.agents.model import Refuser, Session, Step
from agent_retro.history.signal import Signal
from agent_retro.shell import Command, parse
from agent_retro.signals.calls import call_form, call_quote
from agent_retro.signals.hooks import hook_message, message_signature, script_name
from agent_retro.signals.verdict import is_retro

MAX_REASON = 240
_REPLY_WITHIN = 4
_HARMLESS = frozenset({"navigate", "print", "read", "list", "search"})
# What people and rules object to, most likely first.
_OBJECTIONABLE = ("deploy", "push", "commit", "install", "test")
_DESTRUCTIVE = re.compile(
    r"(?i)rm|remove-item|p?kill|killall|sudo|chmod|git (?:reset|clean|checkout|restore|stash)\b.*"
)


class Refusal(Signal):
    by: Refuser = "person"
    """`nobody` is a call that needed approval where nobody could be asked."""
    command: str = ""
    """The head of the command that was most likely objected to, or the tool's name."""
    form: str = ""
    call: str = ""
    """Word for word from the step."""
    action: str = ""
    purpose: str = ""
    path: str = ""
    reason: str = ""
    """What the person typed with the refusal, or next."""
    reason_step: int = 0
    message: str = ""
    """What the rule or the hook said."""
    signature: str = ""
    hook: str = ""


class Interrupt(Signal):
    """The person stopped the turn. The marker that follows a refusal is not one."""

    command: str = ""
    """Of the call that was running, if any."""
    purpose: str = ""
    call: str = ""
    call_step: int = 0
    reason: str = ""
    reason_step: int = 0


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Signal]:
    for position, step in enumerate(steps):
        if step.kind == "call" and step.status == "refused":
            if refusal := _refusal(session, step, steps[position + 1 : position + 1 + _REPLY_WITHIN]):
                yield refusal
        elif step.kind == "interrupt":
            yield _interrupt(step, steps[max(0, position - 3) : position], steps[position + 1 : position + 3])


def _refusal(session: Session, step: Step, following: Sequence[Step]) -> Refusal | None:
    commands = parse(step.text) if step.action == "shell" else ()
    message = "" if step.refused_by == "person" else hook_message(step.output)
    if any(map(is_retro, commands)) or re.match(r"retro\b", message):
        return None
    blamed = _objected_to(commands, message if step.refused_by != "hook" else "")
    reason, reason_step = _reason(following) if step.refused_by == "person" else ("", 0)
    hook = re.search(r"hook error: \[([^\]\n]+)\]", step.output[:400])
    return Refusal(
        step.number,
        step.time,
        by=step.refused_by or "rule",
        command=blamed.head if blamed else step.tool,
        form=_with_danger(blamed) if blamed else "",
        call=call_quote(step, blamed),
        action=step.action,
        purpose=blamed.purpose if blamed else "",
        path=session.relative(step.path, step.cwd),
        reason=reason,
        reason_step=reason_step,
        message=message,
        signature=message_signature(message),
        hook=script_name(hook[1]) if hook else "",
    )


def _interrupt(step: Step, before: Sequence[Step], following: Sequence[Step]) -> Interrupt:
    reason, reason_step = _reason(following)
    interrupt = Interrupt(step.number, step.time, reason=reason, reason_step=reason_step)
    if running := next((step for step in reversed(before) if step.status in ("interrupted", "pending")), None):
        blamed = _objected_to(parse(running.text), "") if running.action == "shell" else None
        interrupt.command, interrupt.purpose = (blamed.head, blamed.purpose) if blamed else (running.tool, "")
        interrupt.call, interrupt.call_step = call_quote(running, blamed), running.number
    return interrupt


def _reason(following: Sequence[Step]) -> tuple[str, int]:
    for step in following:
        if step.kind == "person":
            text = " ".join(step.text[: MAX_REASON * 4].split())
            return (text if len(text) <= MAX_REASON else text[:MAX_REASON] + "…"), step.number
        if step.kind == "agent" or (step.kind == "call" and step.status == "ok"):
            break
    return "", 0


def _objected_to(commands: Sequence[Command], message: str) -> Command | None:
    acting = [
        command
        for command in commands
        if command.purpose not in _HARMLESS and command.program not in ("true", "source")
    ]
    opening = message[:30].split()
    ranked = [command for command in acting if command.program in opening]
    ranked += [command for command in acting if _DESTRUCTIVE.fullmatch(command.head)]
    ranked += [command for purpose in _OBJECTIONABLE for command in acting if command.purpose == purpose]
    return next(
        iter(ranked or acting or [command for command in commands if command.purpose != "navigate"] or commands), None
    )


def _with_danger(command: Command) -> str:
    """The form, with the flags that make a command a different request."""
    flags = [flag for flag in command.flags if re.fullmatch(r"-[rf]{1,2}|-D|--(?:force\S*|hard|no-verify|admin)", flag)]
    return " ".join((call_form(command), *flags))
