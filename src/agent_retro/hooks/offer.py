"""Marking a session worthy, and the lines that offer a retrospective. They go to the user, never to the model."""

from __future__ import annotations

import os
import time

from agent_retro.base.activity import Activity, load_activity, save_activity
from agent_retro.base.commits import committed_since, read_head
from agent_retro.base.events import log_file
from agent_retro.base.hook_state import done_today, first_today
from agent_retro.base.waiting import mark_worthy, waiting_sessions
from agent_retro.hooks.protocol import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DAY = 86400


def take_stock(event: Event, settings: dict[str, Any]) -> str:
    """Queue the session if it is worthy, and return what to tell the user, which is mostly nothing."""
    if not event.attended:
        return ""
    activity = load_activity(event.session)
    if activity.files and not activity.commits and read_head(event.checkout) != activity.head:
        activity.commits = int(committed_since(event.checkout, activity.first))
    if reasons := activity.reasons(settings):
        mark_worthy(event.root, event.session, reasons)
    message = ""
    if settings["offer"] != "off" and not activity.had_retrospective and not activity.after and not activity.talking:
        if event.name != "SessionEnd":
            message = _after_compaction(event, activity, reasons)
        if event.name == "Stop" and not message:
            message = _offer(event, settings, activity, reasons)
    if os.path.exists(log_file(event.session)):
        save_activity(event.session, activity)
    return message


def _after_compaction(event: Event, activity: Activity, reasons: list[str]) -> str:
    if not activity.compactions or activity.suggested:
        return ""
    activity.suggested = activity.offered = True
    work = f" ({', '.join(reasons)})" if reasons else ""
    return f"retro: this session was compacted{work}. To keep what it taught you, type {event.client.interview}"


def _offer(event: Event, settings: dict[str, Any], activity: Activity, reasons: list[str]) -> str:
    if activity.offered and settings["offer"] == "session":
        return ""
    if settings["offer"] == "session":
        activity.offered = bool(reasons)
        work = ", ".join(reasons)
        return work and f"retro: {work}. For a short retrospective, type {event.client.interview}"
    now = time.time()
    if time.localtime(now).tm_hour < settings["offer_after_hour"] or done_today("offer"):
        return ""
    waiting = list(waiting_sessions(event.root).values())
    days = int((now - waiting[0][0]) // _DAY) if waiting else 0
    due = len(waiting) >= settings["offer_sessions"] or days >= settings["offer_days"]
    if not waiting or not due or not first_today("offer"):
        return ""
    sessions, oldest, work = "a session is", "", ", ".join(reasons or waiting[-1][1])
    if len(waiting) > 1:
        sessions, oldest = f"{len(waiting)} sessions are", "the oldest "
        work = f"{'this one' if reasons else 'the latest'}: {work}"
    age = f", {oldest}for {days} days" if days > 1 else ""
    return f"retro: {sessions} waiting{age} ({work}). For a short retrospective, type {event.client.interview}"
