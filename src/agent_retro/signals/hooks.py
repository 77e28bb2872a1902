"""The user's own hooks, when they fail or send the agent back. One that blocks a call is a refusal."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from agent_retro.agents.model import Session, Step
from agent_retro.history.signal import Signal
from agent_retro.shell import parse
from agent_retro.signals.calls import call_form
from agent_retro.signals.diagnostics import MAX_LINE, generalise, known_diagnostics, unknown_diagnostic

_FRAMING = re.compile(
    r"(?:Failed with non-blocking status code: |Operation stopped by hook: |\w+ hook feedback:\s*|Error: "
    r"|\w+:\S+ hook (?:blocking )?error: |Command blocked by \w+ hook: |\[[^\]\n]*\]: )*"
)


class HookEvent(Signal):
    event: str = ""
    """Such as `Stop` or `PostToolUse`; empty where the client does not say."""
    script: str = ""
    outcome: Literal["failed", "blocked"] = "failed"
    line: str = ""
    """Word for word: the start of what it said."""
    signature: str = ""


def detect(session: Session, steps: Sequence[Step]) -> Iterator[HookEvent]:
    told: dict[str, HookEvent] = {}
    events = []
    for step in steps:
        if step.kind == "call":
            told.clear()
        if step.kind != "notice" or step.tag != "hook" or step.status == "ok":
            continue
        line, script = hook_message(step.text), script_name(step.path)
        if not line or re.match(r"retro\b", line) or "agent-retro" in step.path:
            continue
        if step.status == "error" and "\n" in step.text.strip():
            complaint = next(iter(known_diagnostics(step.text)), None) or unknown_diagnostic(step.text)
            line = hook_message(complaint.line) if complaint else line
        if line in told:  # The client records it twice: as told to the model, and as an attachment.
            told[line].script = told[line].script or script
            continue
        event = step.name.partition(":")[0]
        told[line] = HookEvent(
            step.number,
            step.time,
            event=event,
            script=script,
            outcome="failed" if step.status == "error" else "blocked",
            line=line,
            signature=message_signature(line),
        )
        events.append(told[line])
    yield from events


def hook_message(text: str) -> str:
    """The first line that the hook or the rule itself wrote, without the advice to the model that may follow."""
    text = re.sub(r"(?s)^(Permission to use \w+) with command .* (has been denied)", r"\1 … \2", text.strip())
    framing = _FRAMING.match(text)
    line = " ".join(text[framing.end() if framing else 0 :].strip().partition("\n")[0].split())
    line = re.split(r"(?<=\.) (?=To wait|If you have|Try a diff|The tool use was)", line)[0]
    return line if len(line) <= MAX_LINE else line[:MAX_LINE].rstrip() + "…"


def message_signature(line: str) -> str:
    """The opening words, which a hook's or a rule's messages share."""
    return " ".join(generalise(line).split()[:6])


def script_name(command_line: str) -> str:
    """A short name for a hook: its script, or the last program that it runs."""
    commands = [
        command
        for command in parse(command_line)
        if command.purpose != "print" and command.program not in ("exit", "true")
    ]
    if not commands:
        return ""
    last = commands[-1]
    return (last.script or (last.program if "." in last.program else call_form(last)))[:60]
