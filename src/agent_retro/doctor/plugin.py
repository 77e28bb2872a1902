"""The hooks' errors, and the sessions and guards that wait for the user."""

from __future__ import annotations

import collections
import os
import time
from collections.abc import Iterator

from agent_retro.base.hook_state import last_firings, logged_errors, state_file
from agent_retro.base.projects import Project
from agent_retro.base.text import count, one_line, read_text
from agent_retro.base.waiting import waiting_sessions
from agent_retro.doctor.model import Check
from agent_retro.guards.acceptance import list_guards
from agent_retro.interview.ledger import read_ledger

RECENT_SECONDS = 7 * 86400
"""An older error of a hook is not reported."""


def check_hook_errors() -> Iterator[Check]:
    recent = [error for error in logged_errors() if error["time"] > time.time() - RECENT_SECONDS]
    times = collections.defaultdict(list)
    for error in recent:
        times[one_line(error["error"], 300)].append((error["time"], error["action"]))
    mend = f"Mend what it names, or report it as a bug. Deleting {state_file('errors*.jsonl')} clears this."
    for message, seen in list(times.items())[-5:]:
        moment, hook = seen[-1]
        found = f"{message} ({count(len(seen), 'time')}, last in {hook} {when(moment)})"
        yield Check("hook errors", "problem", found, mend)
    if last_firings() and not recent:
        yield Check("hook errors", "ok", "None in the last 7 days")
    log = state_file("index.log")
    if os.path.isfile(log) and (said := read_text(log).strip()):
        found = f"The daily update of the index said: {one_line(said.splitlines()[-1], 300)}"
        yield Check("hook errors", "note", found, "`retro index --all-projects` runs it again.")


def check_interviews(project: Project) -> Iterator[Check]:
    ledger, waiting = read_ledger(project), waiting_sessions(str(project.root))
    if ledger or waiting:
        last = f"; the last one was {ledger[-1].outcome} on {ledger[-1].date}" if ledger else ""
        yield Check("interview", "ok", f"{count(len(waiting), 'session')} waiting{last}")


def check_waiting_guards(project: Project) -> Iterator[Check]:
    states = {"waiting": "waits for your approval", "changed": "has changed since you approved it"}
    for standing in list_guards(project):
        if why := states.get(standing.state):
            name = standing.guard.name
            yield Check("guards", "note", f"The guard {name} {why}: `retro guard approve {name}`.")


def when(moment: float) -> str:
    today = time.localtime(moment)[:3] == time.localtime()[:3]
    return time.strftime("at %H:%M" if today else "on %Y-%m-%d", time.localtime(moment))
