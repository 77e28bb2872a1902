"""The course of one session's work: the hooks' events, and what the index knows besides."""

from __future__ import annotations

import collections
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from agent_retro.agents.model import Session, Status, Step
from agent_retro.base.activity import Activity
from agent_retro.base.commits import commit_subject
from agent_retro.base.events import CALLS, read_events
from agent_retro.history.history import History
from agent_retro.interview.model import Work
from agent_retro.shell import parse
from agent_retro.signals.failures import Failure, detect
from agent_retro.signals.pushback import Reaction

Event = dict[str, Any]

_MOST_FILES = 50
# A transcript stamps a call when it starts, and a hook when it has ended.
_CLOCK_SLACK = 2.0


@dataclass
class Course:
    """`events` and `steps` hold only what counts: later than the last interview, and no retrospective's own work."""

    id: str
    activity: Activity
    logged: bool
    events: list[Event] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    reactions: dict[int, Reaction] = field(default_factory=dict)
    calls: list[Step] = field(default_factory=list)
    """To the shell. Without a transcript they are made from the events, and their numbers cite nothing."""
    failures: list[Failure] = field(default_factory=list)

    @property
    def changes(self) -> list[Event]:
        return [event for event in self.events if event.get("path") and "failed" not in event]

    @property
    def refusals(self) -> list[Step]:
        return [step for step in self.steps if step.refused_by == "person"]

    @property
    def corrections(self) -> list[Step]:
        return [step for step in self.steps if step.number in self.reactions and self.reactions[step.number].pushback]

    @property
    def commits(self) -> list[str]:
        """Their subjects, as they were after any amending."""
        subjects: list[str] = []
        for event in self.events:
            if "commit" in event and subjects and "--amend" in event.get("command", ""):
                subjects[-1] = event["commit"] or subjects[-1]
            elif "commit" in event:
                subjects.append(event["commit"])
        return subjects

    def work(self, settings: dict[str, Any], *, current: bool) -> Work:
        activity = self.activity
        files = collections.Counter(event["path"] for event in self.changes if is_in_project(event["path"]))
        return Work(
            id=self.id,
            current=current,
            logged=self.logged,
            first=activity.first,
            last=activity.last,
            minutes=int(activity.seconds // 60),
            edits=activity.edits,
            writes=activity.writes,
            shell_calls=activity.shell_calls,
            failures=activity.failures,
            pushback=len(self.corrections) if self.steps else activity.pushback,
            refusals=len(self.refusals),
            files=[path for path, _ in files.most_common(_MOST_FILES)],
            commits=self.commits,
            reasons=activity.reasons(settings),
        )


def is_in_project(path: str) -> bool:
    """Plans, memory and scratch files lie outside, and are not the work."""
    return not path.startswith(("/", "~", "\\")) and path[1:2] != ":"


def trace(history: History, name: str, session: Session | None, after: float, *, logged: bool) -> Course:
    """The session's work since `after`: by its event log if it is `logged`, else by its transcript."""
    course = Course(name, Activity(after), logged)
    steps = [step for step in history.steps(session) if not step.abandoned] if session else []
    if session:
        course.reactions = {reaction.step: reaction for _, reaction in history.signals(Reaction, session)}
    told = sorted(_events_of(session, steps, course.reactions), key=lambda event: event["time"]) if session else []
    course.events = [event for event in (read_events(name) if logged else told) if course.activity.add(event)]
    # The transcript is followed on its own too, so that the steps of an earlier retrospective stay out.
    follower = Activity(after + _CLOCK_SLACK * logged if after else 0.0)
    counted = {event["step"] for event in told if follower.add(event)}
    course.steps = [step for step in steps if step.number in counted]
    if session:
        course.calls = [step for step in course.steps if step.action == "shell"]
        course.failures = [failure for _, failure in history.signals(Failure, session) if failure.step in counted]
    else:
        course.calls = [_as_call(event, number) for number, event in enumerate(course.events, 1) if "command" in event]
        course.failures = [found for found in detect(Session(name, ""), course.calls) if isinstance(found, Failure)]
    return course


def _as_call(event: Event, number: int) -> Step:
    status: Status = "error" if "failed" in event else "ok"
    return Step(
        "call", event["command"], event["time"], number, action="shell", status=status, output=event.get("error", "")
    )


def _events_of(session: Session, steps: list[Step], reactions: dict[int, Reaction]) -> Iterator[Event]:
    """The events that the hooks would have logged, and an `other` for each step that they do not see."""
    for step in steps:
        if not step.time or step.kind not in ("person", "call", "interrupt"):
            continue
        event: Event = {"action": "other", "time": step.time, "step": step.number}
        if step.kind == "person":
            event["action"] = "prompt"
            if step.text.startswith(("/retro:", "$retro:")):
                event["retro"] = "skill"
            elif step.number in reactions and reactions[step.number].pushback:
                event["pushback"] = True
        elif step.action in CALLS and step.status in ("ok", "error"):
            event["action"] = step.action
            if step.status == "error":
                event["failed"] = True
            event |= _purposes(step) if step.action == "shell" else {"path": session.relative(step.path, step.cwd)}
        yield event


def _purposes(step: Step) -> Event:
    found: Event = {"command": step.text}
    for command in parse(step.text):
        if command.program == "retro":
            found["retro"] = "".join(command.words[:1])
        elif command.purpose == "test":
            found["test"] = True
        elif command.purpose == "commit" and step.status == "ok" and "nothing to commit" not in step.output:
            found["commit"] = commit_subject(step.output, list(command.words))[:120]
    return found
