"""Single events: what a history has to show before anything recurs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import msgspec

from agent_retro.base.text import count
from agent_retro.findings.model import Evidence
from agent_retro.findings.tools.group import is_other_way
from agent_retro.findings.tools.hits import brief, code, failure_hit, result_quote
from agent_retro.findings.tools.loops import churn_hit, loop_hit
from agent_retro.history.history import History
from agent_retro.signals.failures import Failure
from agent_retro.signals.loops import Churn, Loop
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.refusals import Interrupt, Refusal

MAX_QUOTE = 300
_MAX_DEED = 50
_MAX_RULE = 600
_PUSHBACK = {
    "reversal": "You asked to undo something",
    "prohibition": "You told the agent not to do something",
    "wrong result": "You said that the result was wrong",
    "missed requirement": "You pointed out something missed",
    "redirect": "You asked for another way",
    "challenge": "You questioned the agent's work",
    "failure report": "You reported a failure",
}
_REFUSERS = {"person": "You refused", "rule": "A rule denied", "hook": "A hook blocked", "nobody": "Nobody could allow"}
_HELPED = {
    "changed": "; {} worked",
    "unsandboxed": "; it worked outside the sandbox",
    "moved": "; it worked in {}",
    "prepared": "; it worked after {}",
    "path": "; the path is {}",
}


class Event(msgspec.Struct):
    """Something that happened once. It is no finding, and nothing says that it will happen again."""

    kind: Literal["pushback", "rule", "refusal", "interrupt", "loop", "churn", "failure"]
    title: str
    evidence: Evidence
    strength: float
    """From 0 to about 1."""
    group: str = ""
    """The kind of a pushback, who refused, or a failure's signature."""


def list_events(history: History) -> list[Event]:
    """The strongest first, and each step once."""
    events = [*_pushback(history), *_refusals(history), *_circles(history), *_failures(history)]
    events.sort(key=lambda event: (-round(event.strength, 2), -event.evidence.time))
    first: dict[tuple[str, int], Event] = {}
    for event in events:
        first.setdefault((event.evidence.session, event.evidence.step), event)
    return list(first.values())


def _pushback(history: History) -> Iterator[Event]:
    texts = {(session.id, step.number): step.text for session, step in history.messages() if not step.abandoned}
    # A session's first message, like any long one, is the brief for one task, whatever rules it holds.
    openers = dict(sorted(texts, reverse=True))
    for session, one in history.signals(Reaction):
        if not (one.pushback or one.durable) or not (text := texts.get((session.id, one.step))):
            continue
        said = Evidence(session.id, one.step, _opening(text), one.time, "person")
        if one.pushback:
            # What the agent last said is too long for a title, and means nothing when cut.
            did = "" if one.after.startswith("said") else brief(one.after, _MAX_DEED)
            title = _PUSHBACK.get(one.kind, "You pushed back") + f", after the agent {did}" * bool(did)
            yield Event("pushback", title, said, one.strength + 0.3 * one.durable, one.kind)
        elif one.step > openers[session.id] and len(text) <= _MAX_RULE:
            yield Event("rule", "You said what may be a lasting preference", said, one.durability)


def _refusals(history: History) -> Iterator[Event]:
    for session, one in history.signals(Refusal):
        title = f"{_REFUSERS[one.by]} {code(one.form or ' '.join(filter(None, (one.command, one.path))))}"
        if one.reason:
            yield Event(
                "refusal", title, Evidence(session.id, one.reason_step, one.reason, one.time, "person"), 0.7, one.by
            )
        else:
            quote = result_quote(one.call, one.message) or one.command
            yield Event("refusal", title, Evidence(session.id, one.step, quote, one.time), 0.45, one.by)
    for session, stop in history.signals(Interrupt):
        title = f"You interrupted {code(stop.command) if stop.command else 'the agent'}"
        if stop.reason:
            yield Event(
                "interrupt", title, Evidence(session.id, stop.reason_step, stop.reason, stop.time, "person"), 0.5
            )
        elif stop.call:
            yield Event("interrupt", title, Evidence(session.id, stop.call_step, stop.call, stop.time, "agent"), 0.3)


def _circles(history: History) -> Iterator[Event]:
    for session, loop in history.signals(Loop):
        title = f"{code(loop.command)} failed {count(len(loop.steps), 'time')} with nothing changed between"
        yield Event("loop", title, loop_hit(session.id, loop).evidence, min(1.0, 0.5 + len(loop.steps) / 15))
    for session, churn in history.signals(Churn):
        title = f"{count(len(churn.steps), 'edit')} to {code(churn.path)} went back and forth"
        yield Event("churn", title, churn_hit(session.id, churn).evidence, 0.6)


def _failures(history: History) -> Iterator[Event]:
    for session, one in history.signals(Failure):
        if one.routine:
            continue
        helped = _what_helped(one)
        why = helped or f": {brief(one.line, 60)}" * bool(one.line)
        title = f"{code(one.written or one.form or one.command or one.call)} failed{why}"
        if one.cause == "path" and one.action != "shell":
            title = f"The agent looked for {code(one.subject.rpartition('/')[2])}, which was not there{helped}"
        strength = 0.25 + 0.25 * bool(helped) + min(one.calls, 8) / 40
        yield Event("failure", title, failure_hit(session, one).evidence, strength, one.signature)


def _what_helped(failure: Failure) -> str:
    recovery = failure.recovery
    if not recovery:
        return ""
    if recovery.kind == "changed" and (
        recovery.command == failure.form or not is_other_way(failure.form, recovery.command)
    ):
        return ""
    return _HELPED.get(recovery.kind, "").format(code(failure.worked or recovery.command))


def _opening(text: str) -> str:
    line = " ".join(text[: MAX_QUOTE * 4].split())
    return line if len(line) <= MAX_QUOTE else line[:MAX_QUOTE].rstrip() + "…"
