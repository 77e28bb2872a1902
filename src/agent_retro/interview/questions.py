"""Questions about things that visibly happened, whose reasons no transcript holds.

The person's time is the cost, so nothing is asked that the session goes on to answer, or that only the agent could.
"""

from __future__ import annotations

import collections
import itertools
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from agent_retro.agents.model import Step
from agent_retro.base.text import one_line
from agent_retro.interview.model import Question
from agent_retro.interview.open_questions import open_remark
from agent_retro.interview.work_log import Course, Event, is_in_project
from agent_retro.shell import parse
from agent_retro.shell.command import CHECKS, LOOKING, Command
from agent_retro.signals.failures import Failure

MOST_QUESTIONS = 4
"""Besides the open one."""
OPEN_QUESTION = "Did anything matter in this work that does not show here: a decision, a surprise, a dead end?"

_LASTING = "Was that for this task only, or should it hold from now on, and why?"
_MOST_OF_A_KIND = 2
_MANY_EDITS = 4
_REPLY_WITHIN = 4
_LONG = 300
"""A longer command cannot be recognised from its start."""
_QUOTED_ENDS = ('."', '!"', '。"')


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
    finders = (_objections, _corrections, _failures, _reversals, _files)
    found = [(candidate, course) for course in courses for finder in finders for candidate in finder(course)]
    chosen: list[Question] = []
    subjects: set[str] = set()
    for candidate, course in sorted(found, key=lambda pair: (-pair[0].weight, -pair[0].time)):
        most = 1 if candidate.kind == "file" else _MOST_OF_A_KIND
        if candidate.subject in subjects or sum(question.kind == candidate.kind for question in chosen) >= most:
            continue
        subjects.add(candidate.subject)
        seen = _dated(candidate.seen, candidate.time, now)
        text = f"{seen}{'' if seen.endswith(_QUOTED_ENDS) else '.'} {candidate.asked}"
        remark = candidate.subject if candidate.asked is _LASTING else ""
        chosen.append(Question(candidate.kind, text, course.id, candidate.step, remark=remark))
    return [*chosen[:MOST_QUESTIONS], Question("open", OPEN_QUESTION)]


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
    if step.action == "shell":
        return _code(re.sub(r"^cd \S+ && | 2>&1.*", "", step.text))
    task = step.text.partition("\n")[0]
    return f'the sub-agent "{one_line(task, 60)}"' if step.action == "agent" else f"a call of {_code(step.tool)}"


def _objections(course: Course) -> Iterator[_Candidate]:
    """Calls that the person refused or stopped. What they wrote next says what was wrong."""
    for at, step in enumerate(course.steps):
        before = course.steps[at - 1] if at else step
        # Turning down a plan or a question is how those tools are used.
        if step.refused_by == "person" and step.action not in ("plan", "ask"):
            kind, call, seen = "refusal", step, f"you refused {_call(step)}"
        elif step.kind == "interrupt" and before.action in ("shell", "edit", "write") and not before.refused_by:
            kind, call, seen = "interrupt", before, f"you stopped the agent at {_call(before)}"
        else:
            continue
        reply = next((later for later in course.steps[at + 1 :][:_REPLY_WITHIN] if later.kind == "person"), None)
        if reply is None:
            weight = 45 if kind == "interrupt" else 70 if len(call.text) < _LONG else 40
            asked = "What was wrong with it, and what should the agent do instead?"
            yield _Candidate(weight, kind, _call(call), step.time, seen, asked, step.number)
        elif remark := open_remark(reply.text, course.reactions.get(reply.number), objection=True):
            seen += f' and wrote "{remark.quote}"'
            yield _Candidate(60 + 40 * remark.weight, kind, remark.quote, step.time, seen, _LASTING, step.number)


def _corrections(course: Course) -> Iterator[_Candidate]:
    for step in course.steps:
        reaction = course.reactions.get(step.number)
        if reaction and (reaction.pushback or reaction.durable) and (remark := open_remark(step.text, reaction)):
            weight, seen = 40 + 50 * remark.weight, f'you wrote "{remark.quote}"'
            yield _Candidate(weight, "correction", remark.quote, step.time, seen, _LASTING, step.number)


def _failures(course: Course) -> Iterator[_Candidate]:
    """Those that the agent never got past."""
    failed: dict[tuple[str, str], list[Failure]] = collections.defaultdict(list)
    for failure in course.failures:
        # A red check is the work itself, unless the check could not even run.
        at_work = failure.routine or (failure.purpose in CHECKS and failure.cause != "command")
        if failure.action == "shell" and failure.purpose not in LOOKING and not at_work and failure.cause != "timeout":
            failed[failure.command, failure.signature].append(failure)
    red = {failure.step for failure in course.failures}
    for (head, _), same in failed.items():
        last = same[-1]
        later = (step for step in course.calls if step.time > last.time and step.number not in red)
        worked = any(step.status == "ok" and _runs(step.text, head) for step in later)
        if len(same) > 1 and not worked and not any(failure.recovery for failure in same):
            seen = f"{_code(head)} failed {len(same)} times" + f' ("{one_line(last.line, 120)}")' * bool(last.line)
            asked = "It never worked in that session: is there a way to do it here that the agent should know?"
            place = last.step if course.steps else 0
            yield _Candidate(min(36 + 8 * len(same), 70), "failure", head, last.time, seen, asked, place)


def _runs(line: str, head: str) -> bool:
    """Another script that the same program runs counts too."""
    program = head.partition(" ")[0] if "." in head else ""
    return any(command.head == head or command.program == program for command in parse(line))


def _reversals(course: Course) -> Iterator[_Candidate]:
    for event in course.events:
        for command in filter(_throws_away, parse(event.get("command", "")) if "failed" not in event else ()):
            written = _code(" ".join((command.program, *command.words)))
            seen = f"work was thrown away with {written}"
            asked = "Why was it the wrong way, so that nobody tries it again?"
            yield _Candidate(55, "reversal", written, event["time"], seen, asked, event.get("step", 0))


def _throws_away(command: Command) -> bool:
    """Going back by commits. A reset to a branch catches up with it, and a bare one tidies up."""
    back = any(re.match(r"HEAD[~^]|[0-9a-f]{7,40}$", name) for name in command.arguments)
    return command.head == "git revert" or (command.head == "git reset" and command.has_flag("--hard") and back)


def _files(course: Course) -> Iterator[_Candidate]:
    by_path: dict[str, list[Event]] = collections.defaultdict(list)
    for event in course.changes:
        by_path[event["path"]].append(event)
    corrected = [event["time"] for event in course.events if "pushback" in event]
    for path, events in by_path.items():
        if len(events) < _MANY_EDITS or not is_in_project(path):
            continue
        gaps = itertools.pairwise(event["time"] for event in events)
        rounds = sum(any(start < moment < end for moment in corrected) for start, end in gaps)
        seen = f"{_code(path)} was edited {len(events)} times"
        if rounds > 1:
            weight, seen = min(34 + 2 * rounds, 50), f"{seen}, {rounds} of them after a correction of yours"
            asked = "What should the agent know before it touches that file again?"
        else:
            weight = min(14 + len(events), 29)
            asked = "Is there a constraint or a decision behind it that the code does not show?"
        yield _Candidate(weight, "file", path, events[-1]["time"], seen, asked, events[-1].get("step", 0))
