"""Single events: what a history has to show before anything recurs."""

from __future__ import annotations

import collections
from collections.abc import Iterator
from typing import Literal

import msgspec

from agent_retro.base.text import one_line
from agent_retro.findings.hits import brief, code, failure_hit, refusal_hit
from agent_retro.findings.model import Evidence
from agent_retro.findings.tools.cures import cures_of
from agent_retro.history.history import History
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.refusals import Interrupt, Refusal

MAX_QUOTE = 300
_MAX_DEED = 50
_MAX_RULE = 600
_LOOP = 3
"""One more try is a fair check for a passing fault."""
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
    "instead": "; {} worked",
    "then": "; {} worked",
    "before": "; it worked after {}",
    "option": "; it worked with {}",
    "unsandboxed": "; it worked outside the sandbox",
    "moved": "; it worked in {}",
    "path": "; the path is {}",
}


class Event(msgspec.Struct):
    """Something that happened once. It is no finding, and nothing says that it will happen again."""

    kind: Literal["pushback", "rule", "refusal", "interrupt", "loop", "failure"]
    title: str
    evidence: Evidence
    strength: float
    """From 0 to about 1."""
    group: str = ""
    """The kind of a pushback, who refused, or a failure's signature."""


def list_events(history: History) -> list[Event]:
    """The strongest first, and each step once."""
    events = [*_pushback(history), *_refusals(history), *_failures(history)]
    events.sort(key=lambda event: (-round(event.strength, 2), -event.evidence.time))
    first: dict[tuple[str, int], Event] = {}
    for event in events:
        first.setdefault((event.evidence.session, event.evidence.step), event)
    return list(first.values())


def _pushback(history: History) -> Iterator[Event]:
    texts = {(session.id, step.number): step.text for session, step in history.messages() if not step.abandoned}
    for session, reaction in history.signals(Reaction):
        if not (reaction.pushback or reaction.durable) or not (text := texts.get((session.id, reaction.step))):
            continue
        said = Evidence(session.id, reaction.step, one_line(text, MAX_QUOTE), reaction.time, "person")
        if reaction.pushback:
            # What the agent last said is too long for a title, and means nothing when cut.
            did = "" if reaction.after.startswith("said") else brief(reaction.after, _MAX_DEED)
            title = _PUSHBACK.get(reaction.kind, "You pushed back") + f", after the agent {did}" * bool(did)
            yield Event("pushback", title, said, reaction.strength + 0.3 * reaction.durable, reaction.kind)
        # A session's first message, like any long one, is the brief for one task, whatever rules it holds.
        elif reaction.after_step and len(text) <= _MAX_RULE:
            yield Event("rule", "You said what may be a lasting preference", said, reaction.durability)


def _refusals(history: History) -> Iterator[Event]:
    for session, refusal in history.signals(Refusal):
        title = f"{_REFUSERS[refusal.by]} {code(refusal.form or f'{refusal.command} {refusal.path}')}"
        yield Event(
            "refusal", title, refusal_hit(session, refusal).evidence, 0.7 if refusal.reason else 0.45, refusal.by
        )
    for session, stop in history.signals(Interrupt):
        title = f"You interrupted {code(stop.command) if stop.command else 'the agent'}"
        if stop.reason:
            yield Event(
                "interrupt", title, Evidence(session.id, stop.reason_step, stop.reason, stop.time, "person"), 0.5
            )
        elif stop.call:
            yield Event("interrupt", title, Evidence(session.id, stop.call_step, stop.call, stop.time, "agent"), 0.3)


def _failures(history: History) -> Iterator[Event]:
    failures = history.signals(Failure)
    times = collections.Counter((session.id, failure.call, failure.line) for session, failure in failures)
    for session, failure in failures:
        if (again := times.pop((session.id, failure.call, failure.line), 0)) >= _LOOP and not failure.routine:
            title = f"{code(failure.command)} failed {again} times in one session with the same error"
            yield Event("loop", title, failure_hit(session, failure).evidence, min(1.0, 0.5 + again / 15))
        if failure.routine:
            continue
        helped = _what_helped(failure)
        why = helped or f": {brief(failure.line, 60)}" * bool(failure.line)
        title = f"{code(failure.written or failure.form or failure.command or failure.call)} failed{why}"
        if failure.cause == "path" and failure.action != "shell":
            title = f"The agent looked for {code(failure.subject.rpartition('/')[2])}, which was not there{helped}"
        strength = 0.25 + 0.25 * bool(helped) + min(failure.calls, 8) / 40
        yield Event("failure", title, failure_hit(session, failure).evidence, strength, failure.signature)


def _what_helped(failure: Failure) -> str:
    if cure := next(cures_of(failure), None):
        return _HELPED[cure.how].format(code(cure.working))
    return _HELPED.get(failure.recovery.kind, "").format(code(failure.recovery.command)) if failure.recovery else ""
