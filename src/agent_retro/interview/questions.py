"""Questions about things that visibly happened, whose reasons no transcript holds."""

from __future__ import annotations

import collections
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from agent_retro.base.text import one_line
from agent_retro.interview.course import Course, Event
from agent_retro.interview.model import Question
from agent_retro.shell import parse
from agent_retro.shell.command import CHECKS, Command
from agent_retro.signals.failures import Failure
from agent_retro.transcripts.model import Step

MOST_QUESTIONS = 4
"""Besides the open one."""
FEWEST_QUESTIONS = 3
"""Questions under `_STRONG` are asked only to reach this many."""
OPEN_QUESTION = "Did anything matter in this work that does not show here: a decision, a surprise, a dead end?"

_STRONG = 30
_MOST_OF_A_KIND = 2
_MANY_EDITS = 4
_MANY_RED_CHECKS = 3
_LONG = 300
"""A longer message is mostly pasted, or gives its own reasons; a longer command cannot be recognised from its start."""
_LOOKS = ("search", "read", "list", "navigate", "print", "wait")
_TURNS = re.compile(r"\b(revert|work.?around|hack|instead|switch|replace|drop|disable|pin|downgrade|roll.?back)", re.I)


class _Candidate(NamedTuple):
    """`seen` is what happened, without its date; `subject` is what two questions must not share."""

    weight: float
    kind: str
    subject: str
    time: float
    seen: str
    asked: str
    step: int = 0


def choose_questions(courses: list[Course], now: float) -> list[Question]:
    """Strongest first, then the open one."""
    finders = (_refusals, _corrections, _interrupts, _failures, _commands, _files, _commits)
    found = [(candidate, course) for course in courses for finder in finders for candidate in finder(course)]
    chosen: list[Question] = []
    subjects: set[str] = set()
    for candidate, course in sorted(found, key=lambda pair: (-pair[0].weight, -pair[0].time)):
        if len(chosen) >= (MOST_QUESTIONS if candidate.weight >= _STRONG else FEWEST_QUESTIONS):
            break
        if candidate.subject in subjects or sum(one.kind == candidate.kind for one in chosen) >= _MOST_OF_A_KIND:
            continue
        subjects.add(candidate.subject)
        text = f"{_dated(candidate.seen, candidate.time, now)}. {candidate.asked}"
        chosen.append(Question(candidate.kind, text, course.id, candidate.step))
    return [*chosen, Question("open", OPEN_QUESTION)]


def _dated(seen: str, moment: float, now: float) -> str:
    day = time.localtime(moment)
    if day[:3] == time.localtime(now)[:3]:
        return seen[0].upper() + seen[1:]
    return f"On {time.strftime('%A %Y-%m-%d', day)}, {seen}"


def _code(text: str) -> str:
    return f"`{one_line(text, 90)}`"


def _call(step: Step) -> str:
    if step.action in ("edit", "write"):
        return f"a change to {_code(step.path.replace(chr(92), '/').rpartition('/')[2])}"
    return _code(step.text) if step.action == "shell" else f"a call of {_code(step.tool)}"


def _refusals(course: Course) -> Iterator[_Candidate]:
    reasons = {step.number - 1: step for step in course.steps if step.tag == "refusal"}
    for step in course.refusals:
        if step.action in ("plan", "ask"):  # turning down a plan or a question is how those tools are used
            continue
        seen, asked = f"you refused {_call(step)}", "What was wrong with it, and what should the agent do instead?"
        if reason := reasons.get(step.number):
            seen += f' with "{one_line(reason.text, 140)}"'
            asked = "Does that hold beyond this task, and why?"
        weight = 60.0 if step.action != "shell" else 75.0 if len(step.text) < _LONG else 40.0
        if reason and reason.number in course.reactions:
            weight += 25 * course.reactions[reason.number].durability - 25 * (len(reason.text) > _LONG)
        yield _Candidate(weight, "refusal", reason.text if reason else _call(step), step.time, seen, asked, step.number)


def _corrections(course: Course) -> Iterator[_Candidate]:
    for step in course.corrections:
        reaction = course.reactions[step.number]
        seen = f'you wrote "{one_line(step.text, 160)}"'
        if reaction.kind == "failure report":
            weight, asked = 35.0, "What was the cause, and how could the agent have caught it first?"
        else:
            weight, asked = 50.0, "What did the agent not know, and would it matter again?"
        weight += 20 * reaction.strength + 25 * reaction.durability - 25 * (len(step.text) > _LONG)
        yield _Candidate(weight, "correction", step.text, step.time, seen, asked, step.number)


def _interrupts(course: Course) -> Iterator[_Candidate]:
    asked = "What did you see going wrong?"
    for event in course.events:
        if "interrupted" in event and event.get("command"):
            call = _code(event["command"])
            yield _Candidate(45, "interrupt", call, event["time"], f"you stopped {call} while it ran", asked)
    for before, step in zip(course.steps, course.steps[1:], strict=False):
        if step.kind == "interrupt" and before.action in ("shell", "edit", "write") and not before.refused_by:
            seen = f"you stopped the agent at {_call(before)}"
            yield _Candidate(45, "interrupt", _call(before), step.time, seen, asked, step.number)


def _main_command(line: str) -> Command | None:
    """The only command that does something. Of a line with several, nothing tells which one failed."""
    doing = [command for command in parse(line) if command.purpose not in _LOOKS and not command.within]
    return doing[0] if len({command.head for command in doing}) == 1 else None


def _failures(course: Course) -> Iterator[_Candidate]:
    """The index also knows failures behind a pipe, and which are routine."""
    return _indexed_failures(course) if course.failures else _logged_failures(course)


def _indexed_failures(course: Course) -> Iterator[_Candidate]:
    failed: dict[tuple[str, str], list[Failure]] = collections.defaultdict(list)
    for failure in course.failures:
        if failure.action == "shell" and failure.purpose not in _LOOKS:
            failed[failure.command, failure.signature].append(failure)
    for (head, _), same in failed.items():
        last = same[-1]
        if candidate := _failure(head, len(same), last.line, last.routine, last.time):
            fix = last.recovery.call if last.recovery and not last.routine else last.call
            # Behind a pipe, it may only have looked as if it worked.
            worked = f" before {_code(fix)} worked" if fix != last.call and "|" not in fix else ""
            yield candidate._replace(step=last.step, seen=candidate.seen + worked)


def _logged_failures(course: Course) -> Iterator[_Candidate]:
    failed: dict[tuple[str, bool], list[Event]] = collections.defaultdict(list)
    for event in course.events:
        if "failed" in event and (command := _main_command(event.get("command", ""))):
            failed[command.head, command.purpose in CHECKS].append(event)
    for (head, is_check), events in failed.items():
        if candidate := _failure(head, len(events), events[-1].get("error", ""), is_check, events[-1]["time"]):
            yield candidate


def _failure(head: str, times: int, error: str, routine: bool, moment: float) -> _Candidate | None:
    if routine and times < _MANY_RED_CHECKS:  # a red test on the way to a green one
        return None
    seen = f"{_code(head)} failed" + f" {times} times" * (times > 1) + f' ("{one_line(error, 120)}")' * bool(error)
    weight = min(40 + 8 * times, 80) - 20 * routine if times > 1 else 25
    asked = "What was really behind it, and what would have saved the detour?"
    return _Candidate(weight, "failure", head, moment, seen, asked)


def _commands(course: Course) -> Iterator[_Candidate]:
    for event in course.events:
        for command in parse(event.get("command", "")) if "failed" not in event else ():
            written = _code(" ".join((command.program, *command.words)))
            if command.head == "git revert" or (command.head == "git reset" and command.has_flag("--hard")):
                weight, kind, seen = 55, "reversal", f"work was thrown away with {written}"
                asked = "Why was it the wrong way, so that nobody tries it again?"
            elif command.purpose == "install" and _names_packages(command):
                weight, kind, seen = 32, "dependency", f"{written} brought in a dependency"
                asked = "Why this one, and was another turned down?"
            else:
                continue
            yield _Candidate(weight, kind, written, event["time"], seen, asked, event.get("step", 0))


def _names_packages(command: Command) -> bool:
    from_file = any(map(command.has_flag, ("-r", "-e")))
    return not from_file and any(name[:1].isalpha() or name[:1] == "@" for name in command.arguments)


def _files(course: Course) -> Iterator[_Candidate]:
    by_path: dict[str, list[Event]] = collections.defaultdict(list)
    for event in course.changes:
        by_path[event["path"]].append(event)
    for path, events in by_path.items():
        if path.startswith(("/", "~")) or path[1:2] == ":":  # plans, memory and scratch files are not the work
            continue
        if len(events) > 1:
            seen = f"{_code(path)} was edited {len(events)} times"
            asked = "Was it just the size of the task, or did something there take several tries to get right?"
            weight = min(30 + len(events), 50) if len(events) >= _MANY_EDITS else 10 + len(events)
        elif events[0]["action"] == "write":
            seen, weight = f"{_code(path)} was written whole", 10
            asked = "Is there a choice behind it that someone reading it would not guess?"
        else:
            continue
        yield _Candidate(weight, "file", path, events[-1]["time"], seen, asked, events[-1].get("step", 0))


def _commits(course: Course) -> Iterator[_Candidate]:
    setbacks = 0
    for event in course.events:
        setbacks += "failed" in event or "pushback" in event
        if not (subject := event.get("commit")):
            continue
        seen = f'the commit "{one_line(subject, 100)}"'
        if _TURNS.search(subject):
            weight, seen, asked = 48, f"{seen} was made", "What forced that choice, and does it still hold?"
        elif setbacks > 1:
            weight, seen = 28, f"{seen} came after {setbacks} failed calls or corrections"
            asked = "What do you know now that would have made it quick?"
        else:
            weight, seen, asked = 5, f"{seen} was made", "Was another way considered and turned down, and why?"
        yield _Candidate(weight, "commit", subject, event["time"], seen, asked, event.get("step", 0))
        setbacks = 0
