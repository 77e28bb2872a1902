"""Where a session did work twice: five patterns, each with its steps."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro import shell
from agent_retro.base.text import count, one_line
from agent_retro.signals.failures import Failure
from agent_retro.study.conformance import Check
from agent_retro.study.outcomes import Facts
from agent_retro.study.spans import changes_files, opens_turn
from agent_retro.transcripts.model import THREAD_SPAN, Session, Step

Kind = Literal["iteration", "correction", "deviation", "question", "late fix"]

MAX_QUOTE = 200
LEAST_UNDONE = 20
"""An edit corrects an earlier one if it takes out a line of so many characters that the earlier one wrote."""

_DONE = re.compile(
    r"(?i)\b(?:done|completed?|finished|implemented|fixed|all (?:set|green)|ready|tests? pass\w*|conclu[ií]d[oa]|pronto"
    r"|listo|terminé|fertig|готово)\b|完了|完成|しました|완료"
)
_OPENS_REQUEST = ("gh pr create", "glab mr create")
_REQUEST_TOOL = re.compile(r"create_(?:pull|merge)_request")


class Event(msgspec.Struct, omit_defaults=True):
    id: str
    kind: Kind
    steps: list[int]
    text: str
    quote: str = ""
    """Word for word from one of the steps."""
    needs_judgment: bool = False


def find_events(session: Session, threads: dict[int, list[Step]], facts: Facts) -> list[Event]:
    """All but the deviations, which need the skills' rules."""
    events: list[Event] = []
    for steps in threads.values():
        kept = [step for step in steps if not step.abandoned]
        events += [*_retries(kept, facts), *_reactions(session, kept, facts), *_after_pull_request(session, kept)]
        explained = {number for event in events for number in event.steps}
        events += (event for event in _second_edits(session, kept) if not explained.issuperset(event.steps))
    return events


def deviations(skill: str, checks: Sequence[Check]) -> Iterator[Event]:
    for check in checks:
        if check.mark in ("not seen", "broken"):
            text = f"{skill} line {check.rule.line} says “{one_line(check.rule.text, 100)}”, and {check.observed}"
            yield Event(f"d{check.steps[0]}-{check.rule.line}", "deviation", check.steps, text, needs_judgment=True)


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
    """The failures that one success put an end to are one iteration. Slips of the editing tools are none."""
    groups: dict[int, list[Failure]] = {}
    for failure in filter(None, (facts.failures.get(step.number) for step in steps)):
        if failure.recovery and not (failure.routine and failure.action != "shell"):
            # Calls that were sent together fail together, and are mended together.
            alike = (at for at, one in groups.items() if at > failure.step and one[0].signature == failure.signature)
            together = groups.pop(next(alike, failure.recovery.step), [])
            worked = max(one.recovery.step for one in (*together, failure) if one.recovery)
            groups[worked] = [*groups.get(worked, []), *together, failure]
    edits = [step.number for step in steps if changes_files(step)]
    for worked, failures in groups.items():
        first = failures[0]
        fixes = [number for number in edits if first.step < number < worked]
        times = f" {len(failures)} times" * (len(failures) > 1)
        text = (
            f"`{first.command}` failed{times}, and step {worked} got past it"
            + f" after {count(len(fixes), 'edit')}" * bool(fixes)
        )
        numbers = sorted({*(failure.step for failure in failures), *fixes, worked})
        yield Event(f"i{first.step}", "iteration", numbers, text, first.line)


def _second_edits(session: Session, steps: list[Step]) -> Iterator[Event]:
    written: dict[tuple[str, str], int] = {}
    open_events: dict[str, Event] = {}
    for step in steps:
        if opens_turn(step):
            yield from open_events.values()
            written, open_events = {}, {}
        if not changes_files(step) or _is_outside(session.relative(step.path, step.cwd)):
            continue
        path, added = session.relative(step.path, step.cwd), _lines(step.added)
        removed = _lines(step.removed)
        undone = sorted({written[path, line] for line in removed - added if (path, line) in written})
        if undone and path not in open_events:
            text = f"an edit rewrites what step {undone[0]} had just put into {path}"
            open_events[path] = Event(f"e{step.number}", "iteration", [], text, needs_judgment=True)
        if undone:
            open_events[path].steps.append(step.number)
        written |= {(path, line): step.number for line in added - removed}
    yield from open_events.values()


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n") if len(line.strip()) >= LEAST_UNDONE}


def _reactions(session: Session, steps: list[Step], facts: Facts) -> Iterator[Event]:
    """What each message of the person's had the agent do again."""
    edited: set[str] = set()
    last: Step | None = None
    for at, step in enumerate(steps):
        if step.kind == "person" or step.action == "ask":
            again = [one for one in _until_next_message(steps, at) if session.relative(one.path, one.cwd) in edited]
            yield from _reaction(session, step, last, again, facts)
        if changes_files(step):
            edited.add(session.relative(step.path, step.cwd))
        last = step if step.kind in ("agent", "call") else last


def _until_next_message(steps: list[Step], at: int) -> Iterator[Step]:
    for later in range(at + 1, len(steps)):
        if steps[later].action == "ask" or (steps[later].kind == "person" and steps[later].tag != "answer"):
            return
        if changes_files(steps[later]):
            yield steps[later]


def _reaction(session: Session, step: Step, last: Step | None, again: list[Step], facts: Facts) -> Iterator[Event]:
    reaction, quote = facts.reactions.get(step.number), one_line(step.text, MAX_QUOTE)
    steps, files = [step.number, *(one.number for one in again)], _files(session, again)
    if reaction and reaction.pushback:
        said_done = last and last.kind == "agent" and step.tag == "typed" and _DONE.search(last.text[:300])
        what = (
            "the result was reported not to work"
            if reaction.kind == "failure report"
            else f"the agent was corrected ({reaction.kind})"
        )
        yield Event(f"c{step.number}", "correction", steps, what + f"; {files} edited again" * bool(again), quote)
        if last and said_done and again:
            text = f"{files} edited again after step {last.number} called the work done"
            yield Event(f"f{step.number}", "late fix", steps, text)
        if again and reaction.kind == "missed requirement":
            text = "a requirement came up only after the work, and a question at the start might have brought it out"
            yield Event(f"q{step.number}", "question", steps, text, needs_judgment=True)
    elif again and step.action == "ask":
        text = f"the agent asked this after it had begun, and then edited {files} again"
        yield Event(f"q{step.number}", "question", steps, text, quote, needs_judgment=True)


def _after_pull_request(session: Session, steps: list[Step]) -> Iterator[Event]:
    """Edits to the files of a pull request, until it is merged or the agent turns to another branch."""
    edited: set[str] = set()
    opened, fixes = 0, list[Step]()
    for step in [*steps, Step("person", tag="typed")]:
        heads, switches = _heads(step)
        if fixes and (opens_turn(step) or "git push" in heads):
            text = f"{_files(session, fixes)} edited again after the pull request of step {opened}"
            yield Event(f"p{fixes[0].number}", "late fix", [one.number for one in fixes], text)
            fixes = []
        if not heads.isdisjoint(_OPENS_REQUEST) or (step.status == "ok" and _REQUEST_TOOL.search(step.tool)):
            opened = step.number
        elif opened and (switches or "gh pr merge" in heads):
            opened, edited = 0, set()
        elif changes_files(step):
            path = session.relative(step.path, step.cwd)
            if opened and path in edited:
                fixes.append(step)
            elif not opened and not _is_outside(path):
                edited.add(path)


def _heads(step: Step) -> tuple[set[str], bool]:
    """The commands that a call ran, and whether one of them left the branch."""
    relevant = step.action == "shell" and step.status == "ok" and re.search(r"\b(?:git|gh|glab) ", step.text)
    commands = shell.parse(step.text) if relevant else ()
    return {one.head for one in commands}, any(
        one.head in ("git switch", "git checkout") and "--" not in one.words for one in commands
    )


def _is_outside(path: str) -> bool:
    return path.startswith(("/", "~")) or path[1:2] == ":"


def _files(session: Session, edits: list[Step]) -> str:
    paths = list(dict.fromkeys(session.relative(step.path, step.cwd) for step in edits))
    return paths[0] if len(paths) == 1 else count(len(paths), "file")
