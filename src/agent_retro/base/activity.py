"""How much work a session's event log holds, and whether that is worth a retrospective."""

from __future__ import annotations

import os

from agent_retro.base.events import CALLS, log_file, parse_events, read_log, session_file
from agent_retro.base.snapshot import read_record, write_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LONGEST_ACTIVE_GAP = 300.0
_FILES_KEPT = 500
_RETROSPECTIVE = ("batch", "interview", "digest", "finish")


class Activity:
    """Running totals of the events later than `after`, leaving out the retrospective's own work.

    That is every call from a retro command to the end of its turn, and the time until other work follows.
    """

    def __init__(self, after: float = 0.0) -> None:
        self.after = after
        self.offset = 0
        self.head = ""
        self.edits = self.writes = self.shell_calls = 0
        self.commits = self.tests = self.failures = self.pushback = self.compactions = 0
        self.files: list[str] = []
        self.first = self.last = self.clock = self.seconds = 0.0
        self.in_retro_turn = self.talking = self.had_retrospective = False
        self.offered = self.suggested = False

    def add(self, event: dict[str, Any]) -> bool:
        """Take in the next event, and say whether it counts as work."""
        action, moment = event["action"], event["time"]
        if action == "start":
            self.head = self.head or event.get("head", "")
            return False
        if "retro" in event:
            self.in_retro_turn = self.talking = True
            self.had_retrospective = self.had_retrospective or event["retro"] in _RETROSPECTIVE
        elif action == "prompt":
            self.in_retro_turn = False
        elif action in CALLS and not self.in_retro_turn:
            self.talking = False
        self.compactions += action == "compact"
        gap = min(moment - self.clock, LONGEST_ACTIVE_GAP) if self.clock else 0.0
        self.clock = max(self.clock, moment)
        if self.talking or moment <= self.after:
            return False
        self.seconds += max(gap, 0.0)
        self.first, self.last = self.first or moment, self.clock
        self._count(action, event)
        return True

    def _count(self, action: str, event: dict[str, Any]) -> None:
        failed = "failed" in event
        self.failures += failed
        if action == "shell":
            self.shell_calls += 1
            self.tests += "test" in event
            self.commits += "commit" in event
        elif action == "prompt":
            self.pushback += "pushback" in event
        elif action in CALLS and not failed:
            self.edits += action == "edit"
            self.writes += action == "write"
            if len(self.files) < _FILES_KEPT and event.get("path", "") not in self.files:
                self.files.append(event.get("path", ""))

    def reasons(self, settings: dict[str, Any]) -> list[str]:
        """Why the session is worthy, in words for its user; empty if it is not."""
        changes, files = self.edits + self.writes, len(self.files)
        calls, minutes = changes + self.shell_calls, int(self.seconds // 60)
        edited = 0 < settings["edits"] <= changes and files >= settings["files"]
        found = [
            (edited, f"{_some(changes, 'edit')} across {_some(files, 'file')}"),
            (0 < settings["minutes"] <= minutes, _some(minutes, "minute")),
            (0 < settings["commits"] <= self.commits, "a commit" if self.commits == 1 else f"{self.commits} commits"),
            (
                self.tests and 0 < settings["edits_with_tests"] <= changes,
                "tests run" if edited else f"tests run with {_some(changes, 'edit')}",
            ),
            (0 < settings["calls"] <= calls, _some(calls, "call")),
            (0 < settings["failures"] <= self.failures, _some(self.failures, "failed call")),
            (0 < settings["pushback"] <= self.pushback, _some(self.pushback, "correction")),
        ]
        return [words for reached, words in found if reached]


def _some(number: int, noun: str) -> str:
    """In place of `text.count`, whose module imports `re`: too slow for every Stop."""
    return f"{number} {noun}" + "s" * (number != 1)


def processed_until(session: str) -> float:
    """The time of the session's last event that an interview has covered, or 0."""
    until = read_record(session_file(session, ".done")).get("until")
    return float(until) if isinstance(until, (int, float)) else 0.0


def mark_processed(session: str, until: float) -> None:
    write_record(session_file(session, ".done"), {"until": until})


def load_activity(session: str) -> Activity:
    """The stored totals, brought up to date at the cost of the new lines alone."""
    activity = Activity(processed_until(session))
    stored = read_record(session_file(session, ".json"))
    size = os.path.getsize(log_file(session)) if os.path.isfile(log_file(session)) else 0
    sound = all(type(stored.get(key)) is type(value) for key, value in vars(activity).items())
    if sound and stored["after"] == activity.after and 0 <= stored["offset"] <= size:
        vars(activity).update((key, stored[key]) for key in list(vars(activity)))
    content = read_log(log_file(session), activity.offset)
    activity.offset += len(content)
    for event in parse_events(content):
        activity.add(event)
    return activity


def save_activity(session: str, activity: Activity) -> None:
    write_record(session_file(session, ".json"), vars(activity))
