"""How a run ended, from its tool results and the person's reaction together, and the score that follows."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from agent_retro import shell
from agent_retro.agents.model import Step
from agent_retro.language.wording import key_words
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.skills import short_name
from agent_retro.signals.verdict import in_background, shows_success
from agent_retro.skills.replies import reception
from agent_retro.skills.spans import Span, changes_files

Outcome = Literal["success", "partial", "failed", "corrected", "interrupted", "unknown"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

SCORES: dict[Outcome, float] = {
    "success": 0.9,
    "partial": 0.5,
    "unknown": 0.5,
    "corrected": 0.3,
    "interrupted": 0.3,
    "failed": 0.0,
}
PRAISE_BONUS = 0.1
FURTHER_CORRECTION = 0.1
DELIVERING = frozenset({"commit", "push", "deploy"})

_TOLERATED = shell.CHECKS - {"test"}
_INSPECTING = ("git diff", "git log", "git show", "git status")
_WATCHING_CI = ("gh pr checks", "gh run watch")
_UNSETTLED = re.compile(r"(?i)\t(?:pending|fail)\b|no checks reported")
_PUBLISHING = ("gh pr create", "glab mr create", "gh pr merge", "gh release create", "gh issue create")
_NOT_CODE = (".md", ".mdx", ".txt", ".rst", ".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Facts:
    """A session's signals, by step."""

    reactions: Mapping[int, Reaction]
    failures: Mapping[int, Failure]


class Ending(NamedTuple):
    outcome: Outcome
    reason: str
    step: int
    """The step that decided it."""
    praised: bool = False


def judge_run(span: Span, facts: Facts) -> Ending:
    """The first that fits: what the person objected to, how the run stopped, what it left, what confirms it."""
    for step in (objections := pushbacks(span, facts)):
        if facts.reactions[step.number].kind != "failure report":
            return Ending("corrected", "the person corrected it", step.number)
    if objections:
        return Ending("failed", "the person reported that it does not work", objections[0].number)
    return _cut_short(span) or _left_broken(span, facts) or _confirmed(span, facts)


def score(ending: Ending, corrections: int) -> float:
    value = SCORES[ending.outcome] + PRAISE_BONUS * ending.praised - FURTHER_CORRECTION * max(0, corrections - 1)
    return round(max(0.0, value), 2)


def pushbacks(span: Span, facts: Facts) -> list[Step]:
    """The person's objections during the run and straight after it."""
    messages = [step for step in span.steps[1:] if step.kind == "person"]
    if span.reply and span.reply.tag != "command" and _is_about(span, span.reply):
        messages.append(span.reply)
    return [step for step in messages if (reaction := facts.reactions.get(step.number)) and reaction.pushback]


def unresolved(span: Span, facts: Facts) -> list[Failure]:
    """Checks and deliveries whose last try failed."""
    last: dict[str, Failure] = {}
    for step in span.steps:
        failure = facts.failures.get(step.number)
        if failure and (failure.purpose in shell.CHECKS or failure.purpose in DELIVERING):
            last[failure.purpose] = failure
            if failure.recovery and failure.recovery.step in span.numbers:
                del last[failure.purpose]
        elif not failure and step.action == "shell" and step.status == "ok":
            purposes = {command.purpose for command in shell.parse(step.text)}
            # Linters and builds also complain of old code. Work that passes or is committed after that has moved on.
            moved_on = _TOLERATED if purposes & (shell.CHECKS | DELIVERING) else frozenset()
            last = {purpose: fault for purpose, fault in last.items() if purpose not in purposes | moved_on}
    return list(last.values())


def _is_about(span: Span, reply: Step) -> bool:
    """A skill that only wraps up a turn, as by committing, is not to blame for the edits before it."""
    if any(map(changes_files, span.all_steps)) or not any(map(changes_files, span.lead_in)):
        return True
    if span.steps[-1].kind == "interrupt" or reply.tag == "refusal":
        return True
    return bool(key_words(short_name(span.start.name).replace("-", " ")) & key_words(reply.text[:600]))


def _cut_short(span: Span) -> Ending | None:
    first = span.first
    if first.action == "skill" and first.status == "error":
        return Ending("failed", "the skill did not load", first.number)
    last = next((step for step in reversed(span.steps) if step.kind in ("agent", "call", "interrupt")), first)
    if last.kind == "interrupt" or last.status == "interrupted" or last.refused_by == "person":
        return Ending("interrupted", "the person stopped it", last.number)
    if last is first and last.status == "refused":
        return Ending("failed", "the skill was not allowed to run", last.number)
    if span.steps[-1].tag == "error":
        return Ending("unknown", "the model's API stopped it", span.steps[-1].number)
    if span.reply and not span.forked and not any(step.kind in ("agent", "call") for step in span.steps[1:]):
        return Ending("interrupted", "the person went on before it began", span.reply.number)
    if not span.closing and not span.forked and not span.reply and not span.plan_approved:
        return Ending("unknown", "the transcript stops before it ends", last.number)
    if not span.reply and (waiting := _waiting(span)):
        return Ending("unknown", "it ends while a background job is running", waiting.number)
    return None


def _waiting(span: Span) -> Step | None:
    """Its last call, if that started a job of which nothing more was heard."""
    last = next((step for step in reversed(span.steps) if step.kind == "call" or step.tag == "task"), None)
    return last if last and in_background(last) else None


def _left_broken(span: Span, facts: Facts) -> Ending | None:
    left = unresolved(span, facts)
    changed = any(map(changes_files, span.all_steps))
    calls = [step for step in span.steps[1:] if step.kind == "call"]
    # A red check in a run that changes nothing may be the very finding that was asked for.
    broken = [failure.step for failure in left if changed or failure.purpose in DELIVERING]
    if calls and _is_blocked(calls[-1], facts):
        broken.append(calls[-1].number)
    if not broken:
        return None
    if changed or any(_delivers(step, facts) for step in calls):
        return Ending("partial", "it left a failure behind", broken[-1])
    return Ending("failed", "it ended on a failure, with nothing delivered", broken[-1])


def _is_blocked(call: Step, facts: Facts) -> bool:
    """Whether it tried to do something, and could not. A failed look at something blocks nothing."""
    failure = facts.failures.get(call.number)
    if call.status != "refused" and (not failure or failure.hidden or call.action != "shell"):
        return False
    if call.action != "shell":
        return call.action not in ("read", "search")
    return any(
        command.purpose not in shell.LOOKING and command.head not in _INSPECTING for command in shell.parse(call.text)
    )


def _confirmed(span: Span, facts: Facts) -> Ending:
    said = "\n".join(step.text for step in (span.closing, span.intent) if step)
    messages = [step for step in (*span.steps[1:], span.reply) if step and step.kind == "person"]
    received = [(step, reception(step, said)) for step in messages if step.tag != "queued"]
    if received and received[-1][1] == "praise":
        return Ending("success", "the person approved", received[-1][0].number, praised=True)
    edits = [step for step in span.steps if changes_files(step) and not step.path.lower().endswith(_NOT_CODE)]
    since = edits[-1].number if edits else 0
    for step in reversed(span.steps):
        if step.number > since and _delivers(step, facts):
            return Ending("success", "its work was committed or published", step.number)
        if step.number > since and _passes(step, facts):
            return Ending("success", "a check passed" + " after its last change" * bool(edits), step.number)
    if span.plan_approved:
        return Ending("success", "its plan was approved", span.steps[-1].number)
    if span.forked or (span.subtask and span.closing):
        return Ending("success", "it handed its result back", span.steps[-1].number)
    taken_up = [step for step, how in received if how != "moves on" and step.tag != "answer"]
    if span.closing and taken_up and (span.reply in taken_up or span.reply is None):
        return Ending("success", "the person built on it", taken_up[-1].number)
    return Ending("unknown", "nothing confirms the result", span.steps[-1].number)


def _commands(step: Step, facts: Facts) -> list[shell.Command]:
    worked = step.action == "shell" and step.status == "ok" and step.number not in facts.failures
    return [command for command in shell.parse(step.text) if shows_success(step, command)] if worked else []


def _delivers(step: Step, facts: Facts) -> bool:
    commands = _commands(step, facts)
    if any(command.head == "git init" for command in commands):
        return False  # an experiment in a repository of its own
    return any(command.purpose in DELIVERING or command.head in _PUBLISHING for command in commands)


def _passes(step: Step, facts: Facts) -> bool:
    settled = not _UNSETTLED.search(step.output)
    return any(
        command.purpose in shell.CHECKS or (command.head in _WATCHING_CI and settled)
        for command in _commands(step, facts)
    )
