"""Where a session did work twice: five patterns, each with its steps.

Code is sure of one thing: a linter or a build failed, files were edited, and it passed. The rest it only suspects.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro import shell
from agent_retro.base.paths import is_rooted
from agent_retro.base.text import count, one_line
from agent_retro.signals.failures import Failure
from agent_retro.signals.verdict import judge_call
from agent_retro.study.conformance import Check
from agent_retro.study.outcomes import OPENS_PULL_REQUEST, Facts
from agent_retro.study.spans import changes_files, opens_turn
from agent_retro.transcripts.model import THREAD_SPAN, Session, Step

EventKind = Literal["iteration", "correction", "deviation", "question", "late fix"]

MAX_QUOTE = 200
MAX_CALL = 70
LEAST_UNDONE = 20
"""An edit corrects an earlier one if it takes out a line of so many characters that the earlier one wrote."""

_DONE = re.compile(
    r"(?i)\b(?:done|completed?|finished|implemented|fixed|all (?:set|green)|ready|tests? pass\w*|conclu[ií]d[oa]|pronto"
    r"|listo|terminé|fertig|готово)\b|完了|完成|しました|완료"
)
_REQUEST_TOOL = re.compile(r"create_(?:pull|merge)_request")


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
        events += [*_retries(kept, facts), *_reactions(session, kept, facts), *_after_pull_request(session, kept)]
        explained = {number for event in events for number in event.steps}
        events += (event for event in _second_edits(session, kept) if not explained.issuperset(event.steps))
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
        event = Event(f"i{first.step}", "iteration", [one.step for one in failures], "", first.line)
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
    checks = [one for one in shell.parse(steps[0].text) if one.purpose in shell.CHECKS - {"format"}]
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
    return any((one.head, one.words) == (check.head, check.words) for one in commands)


def _second_edits(session: Session, steps: list[Step]) -> Iterator[Event]:
    written: dict[tuple[str, str], int] = {}
    open_events: dict[str, Event] = {}
    for step in steps:
        if opens_turn(step):
            yield from open_events.values()
            written, open_events = {}, {}
        if not changes_files(step) or is_rooted(path := session.relative(step.path, step.cwd)):
            continue
        added, removed = _lines(step.added), _lines(step.removed)
        undone = sorted({written[path, line] for line in removed - added if (path, line) in written})
        if undone and path not in open_events:
            text = f"an edit rewrites what step {undone[0]} had just put into {path}"
            open_events[path] = Event(f"e{step.number}", "iteration", [], text)
        if undone:
            open_events[path].steps.append(step.number)
        written |= {(path, line): step.number for line in added - removed}
    yield from open_events.values()


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n") if len(line.strip()) >= LEAST_UNDONE}


def _reactions(session: Session, steps: list[Step], facts: Facts) -> Iterator[Event]:
    """Pushback, and questions after the work had begun. Which edits answer them takes judgment."""
    edited: set[str] = set()
    last: Step | None = None
    for at, step in enumerate(steps):
        reaction = facts.reactions.get(step.number)
        if step.action == "ask" or (reaction and reaction.pushback):
            again = any(session.relative(one.path, one.cwd) in edited for one in _until_next_message(steps, at))
            yield from _reaction(step, last, again=again)
        if changes_files(step):
            edited.add(session.relative(step.path, step.cwd))
        last = step if step.kind in ("agent", "call") else last


def _until_next_message(steps: list[Step], at: int) -> Iterator[Step]:
    for later in range(at + 1, len(steps)):
        if steps[later].action == "ask" or (steps[later].kind == "person" and steps[later].tag != "answer"):
            return
        if changes_files(steps[later]):
            yield steps[later]


def _reaction(step: Step, last: Step | None, *, again: bool) -> Iterator[Event]:
    number, quote = step.number, one_line(step.text, MAX_QUOTE)
    then = ", and files were then edited again" * again
    if step.action == "ask":
        if again:
            yield Event(f"q{number}", "question", [number], f"the agent asked this after it had begun{then}", quote)
    elif again and last and last.kind == "agent" and step.tag == "typed" and _DONE.search(last.text[:300]):
        text = f"this reads as pushback after step {last.number} called the work done{then}"
        yield Event(f"c{number}", "late fix", [number], text, quote)
    else:
        yield Event(f"c{number}", "correction", [number], f"this reads as pushback{then}", quote)


def _after_pull_request(session: Session, steps: list[Step]) -> Iterator[Event]:
    """Each round of edits to an open pull request, with the agent's words before it, which tend to say why."""
    opened, fixes, said = 0, list[Step](), list[Step]()
    for step in [*steps, Step("person", tag="typed")]:
        heads, switches = _heads(step)
        if fixes and (step.kind in ("person", "program") or "git push" in heads):
            text = f"{_files(session, fixes)} edited after the pull request of step {opened}"
            quote = "".join(one_line(one.text, MAX_QUOTE) for one in said)
            yield Event(f"p{fixes[0].number}", "late fix", [one.number for one in (*said, *fixes)], text, quote)
            fixes, said = [], []
        if not heads.isdisjoint(OPENS_PULL_REQUEST) or (step.status == "ok" and _REQUEST_TOOL.search(step.tool)):
            opened, said = step.number, said if fixes else []
        elif switches or "gh pr merge" in heads:
            opened = 0
        elif opened and changes_files(step) and not is_rooted(session.relative(step.path, step.cwd)):
            fixes.append(step)
        elif step.kind == "agent" and not fixes:
            said = [step]


def _heads(step: Step) -> tuple[set[str], bool]:
    """The commands that a call ran, and whether one of them left the branch."""
    relevant = step.action == "shell" and step.status == "ok" and re.search(r"\b(?:git|gh|glab) ", step.text)
    commands = shell.parse(step.text) if relevant else ()
    switches = any(one.head in ("git switch", "git checkout") and "--" not in one.words for one in commands)
    return {one.head for one in commands}, switches


def _files(session: Session, edits: list[Step]) -> str:
    paths = list(dict.fromkeys(session.relative(step.path, step.cwd) for step in edits))
    return paths[0] if len(paths) == 1 else count(len(paths), "file")
