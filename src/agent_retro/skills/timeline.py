"""Where a session did work twice: retries, corrections, late questions and departures from a skill.

Code is sure of one thing: a linter or a build failed, files were edited, and it passed. The rest it only suspects.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro import shell
from agent_retro.agents.model import THREAD_SPAN, Session, Step
from agent_retro.base.text import count, one_line
from agent_retro.signals.failures import Failure
from agent_retro.signals.verdict import judge_call
from agent_retro.skills.conformance import Check
from agent_retro.skills.outcomes import Facts
from agent_retro.skills.spans import changes_files

EventKind = Literal["iteration", "correction", "deviation", "question", "late fix"]
"""Only a note can tell a late fix."""

MAX_QUOTE = 200
MAX_CALL = 70


class Event(msgspec.Struct, omit_defaults=True):
    id: str
    kind: EventKind
    steps: list[int]
    text: str
    quote: str = ""
    """Word for word from one of the steps."""
    needs_judgment: bool = True
    """Code only suspects it, so it stays out of the report, and no fix can rest on it."""


def find_events(session: Session, threads: dict[int, list[Step]], facts: Facts) -> list[Event]:
    """All but the deviations, which need the skills' rules."""
    events: list[Event] = []
    for steps in threads.values():
        kept = [step for step in steps if not step.abandoned]
        events += [*_retries(kept, facts), *_reactions(session, kept, facts)]
    return events


def deviations(skill: str, checks: Sequence[Check]) -> Iterator[Event]:
    for check in checks:
        if check.mark in ("not seen", "broken"):
            text = f"{skill} line {check.rule.line} says “{one_line(check.rule.text, 100)}”, and {check.observed}"
            yield Event(f"d{check.steps[0]}-{check.rule.line}", "deviation", check.steps, text)


def position(session: Session, number: int) -> tuple[int, ...]:
    """Sorts steps of any threads: a sub-agent's come straight after the call that started it."""
    path = [number]
    while len(path) <= len(session.threads) and (thread := path[0] // THREAD_SPAN):
        parent = session.threads[thread].parent_step if thread < len(session.threads) else 0
        if not parent:
            break
        path.insert(0, parent)
    return tuple(path)


def _retries(steps: list[Step], facts: Facts) -> Iterator[Event]:
    """Failures with one cause, or those of one check until it passed. Slips of the editing tools are none."""
    groups: dict[object, list[Failure]] = {}
    for failure in filter(None, (facts.failures.get(step.number) for step in steps)):
        if failure.recovery and failure.recovery.kind == "edited":
            groups.setdefault((failure.command, failure.recovery.step), []).append(failure)
        elif failure.action == "shell" and not failure.routine and (failure.strayed or not _is_a_look(failure)):
            groups.setdefault("folder" if failure.strayed else failure.signature, []).append(failure)
    for cause, failures in groups.items():
        first = failures[0]
        event = Event(f"i{first.step}", "iteration", [failure.step for failure in failures], "", first.line)
        if isinstance(cause, tuple):
            yield _mended(event, first, [step for step in steps if first.step <= step.number <= cause[1]])
        elif cause == "folder":
            yield msgspec.structs.replace(event, text=f"{count(len(failures), 'call')} ran in the wrong folder")
        else:
            more = f", and {count(len(failures) - 1, 'more call')} in the same way" * (len(failures) > 1)
            yield msgspec.structs.replace(event, text=f"`{one_line(first.call, MAX_CALL)}` failed{more}")


def _is_a_look(failure: Failure) -> bool:
    """To find that a file is not there is an answer."""
    return failure.cause == "path" and failure.purpose in ("list", "read", "search")


def _mended(event: Event, first: Failure, steps: list[Step]) -> Event:
    """`steps` go from the first failure to the call that worked."""
    edits, worked = [step.number for step in steps if changes_files(step)], steps[-1]
    checks = [command for command in shell.parse(steps[0].text) if command.purpose in shell.CHECKS - {"format"}]
    again = [step.number for step in steps if len(checks) == 1 and _runs(step, checks[0])]
    # A run in between that is not among the failures may have passed already.
    passed = worked.number in again and set(again[:-1]) <= set(event.steps) and not judge_call(worked)
    what = "one of several checks" if len(checks) > 1 else f"`{first.command}`"
    text = f"{what} failed at step {first.step}; after {count(len(edits), 'edit')} it "
    text += f"{'passed' if passed else 'ran again'} at step {worked.number}"
    # A red test may have been the plan.
    sure = passed and bool(first.line) and first.command == checks[0].head and first.purpose != "test"
    return Event(event.id, "iteration", sorted({*event.steps, *edits, worked.number}), text, first.line, not sure)


def _runs(step: Step, check: shell.Command) -> bool:
    commands = shell.parse(step.text) if step.action == "shell" else ()
    return any((command.head, command.words) == (check.head, check.words) for command in commands)


def _reactions(session: Session, steps: list[Step], facts: Facts) -> Iterator[Event]:
    """Pushback, and questions after the work had begun. Which edits answer them takes judgment."""
    edited: set[str] = set()
    for at, step in enumerate(steps):
        reaction = facts.reactions.get(step.number)
        if changes_files(step):
            edited.add(session.relative(step.path, step.cwd))
        elif step.action == "ask" or (reaction and reaction.pushback):
            again = any(session.relative(edit.path, edit.cwd) in edited for edit in _edits_after(steps, at))
            number, quote = step.number, one_line(step.text, MAX_QUOTE)
            then = ", and files were then edited again" * again
            if step.action != "ask":
                yield Event(f"c{number}", "correction", [number], f"this reads as pushback{then}", quote)
            elif again:
                yield Event(f"q{number}", "question", [number], f"the agent asked this after it had begun{then}", quote)


def _edits_after(steps: list[Step], at: int) -> Iterator[Step]:
    """Up to the next message or question."""
    for step in itertools.islice(steps, at + 1, None):
        if step.action == "ask" or (step.kind == "person" and step.tag != "answer"):
            return
        if changes_files(step):
            yield step
