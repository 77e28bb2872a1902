"""Holds a live call against the guards that could apply, with the matcher that replays them on history."""

from __future__ import annotations

import os
from typing import Any

from agent_retro.base.environment import launcher
from agent_retro.base.errors import RetroError
from agent_retro.base.events import is_session_id, parse_events, read_log
from agent_retro.base.folders import recording_disabled
from agent_retro.base.guard_log import append_entries, has_pass, read_entries, use_pass
from agent_retro.base.hook_state import hook_settings
from agent_retro.base.paths import from_top, portable
from agent_retro.base.text import one_line, read_text
from agent_retro.base.toml import MAX_TOML_BYTES
from agent_retro.hooks.protocol import Answer, Call, Event
from agent_retro.triggers.matching import Watch
from agent_retro.triggers.model import Act, Trigger
from agent_retro.triggers.parsing import parse_trigger

Compiled = dict[str, Any]

_MOST_FIRINGS = 8
_LOGGED_CHARACTERS = 300


def enforce(event: Event, guards: list[Compiled]) -> Answer | None:
    """The strictest guard decides, and each one that fired is named."""
    acts = [_act(event, call) for call in event.calls]
    fired = [(guard, act) for guard in guards if (act := _mistake(event, guard, parse_trigger(guard["trigger"]), acts))]
    if not fired:
        return None
    actions = {guard["name"]: _action(event, guard["mode"]) for guard, _ in fired}
    passes = [guard for guard, _ in fired if has_pass(guard["project"], guard["name"])]
    # A pass is not spent on a call that another guard denies anyway.
    if not any(actions[guard["name"]] == "deny" and guard not in passes for guard, _ in fired):
        actions |= {guard["name"]: "allowed" for guard in passes if use_pass(guard["project"], guard["name"])}
    _log(event, [(guard, act, actions[guard["name"]]) for guard, act in fired])
    said = {
        action: [_words(guard, action) for guard, _ in fired if actions[guard["name"]] == action][:_MOST_FIRINGS]
        for action in ("warn", "ask", "deny")
    }
    decision = "deny" if said["deny"] else "ask" if said["ask"] else ""
    warnings = "\n".join(said["warn"])
    # The reason for asking is shown to the user alone, so the model gets it as context.
    context = "\n".join(said["warn"] + said["ask"])
    return Answer(decision, reason="\n".join(said.get(decision, [])), context=context, message=warnings)


def follow_up(event: Event, guards: list[Compiled]) -> Answer | None:
    """For a call that has run."""
    if event.payload.get("is_interrupt") is True:
        return None
    triggers = [(guard, parse_trigger(guard["trigger"])) for guard in guards]
    acts = [_act(event, call) for call in event.calls]
    patterns = (one for _, t in triggers for one in (t.mistake, *t.needs, *t.since, *t.after))
    with_errors = any(pattern.about_result for pattern in patterns)
    for act in acts:
        _add_result(event, act, with_errors)
    hinting = [(guard, trigger) for guard, trigger in triggers if guard["mode"] == "hint"]
    hints = [(guard, act, "hint") for guard, trigger in hinting if (act := _mistake(event, guard, trigger, acts))]
    asked = _asked(event) if any(guard["mode"] == "ask" for guard in guards) else set()
    _log(event, hints + [(guard, acts[0], "allowed") for guard in guards if guard["name"] in asked])
    marked = [(guard, [mark for act in acts for mark in Watch(trigger).marks(act)]) for guard, trigger in triggers]
    _append(event, [{"action": "marks", "key": guard["key"], "marks": marks} for guard, marks in marked if marks])
    return Answer(context="\n".join(_words(guard, "hint") for guard, _, _ in hints[:_MOST_FIRINGS]))


def _act(event: Event, call: Call) -> Act:
    tops = (portable(event.checkout), portable(event.root))

    def locate(path: str) -> str:
        found = from_top(path, event.cwd, tops)
        # The checkout is known by its real path, and the client may reach it through a link.
        real = from_top(os.path.realpath(found), "", tops) if os.path.isabs(found) else found
        return found if os.path.isabs(real) else real

    sort = "edit" if call.action == "write" else call.action
    return Act(
        sort,
        call.command,
        tool=event.tool,
        path=call.path,
        added=call.added,
        removed=call.removed,
        cwd=event.cwd,
        locate=locate,
    )


def _add_result(event: Event, act: Act, with_errors: bool) -> None:
    act.outcome = "failed" if event.failed else "ok"
    if not with_errors:
        return
    from agent_retro.signals.verdict import judge_command, judge_tool
    from agent_retro.transcripts.excerpt import output_excerpt

    output = event.output
    act.output = output_excerpt(output.partition("\n")[2] if output.startswith("Exit code ") else output)
    if act.sort == "shell":
        # Codex tells a hook no exit code, so there the words have to tell.
        verdict = judge_command(act.text, act.output, event.failed, unsure=event.client == "codex")
    else:
        verdict = judge_tool(act.tool, act.path, act.output) if event.failed else None
    if verdict:
        act.outcome, act.errors = "failed", tuple(verdict.signatures)


def _mistake(event: Event, guard: Compiled, trigger: Trigger, acts: list[Act]) -> Act | None:
    watch = Watch(trigger)
    if trigger.ordered:
        if not _saw_enough(event, guard, trigger):
            return None
        for entry in read_entries(event.session):
            if entry.get("key") == guard["key"]:
                watch.note(entry["marks"])
    found = next((act for act in acts if watch.judge(act).mistake), None)
    return found if found and _is_as_accepted(event, guard) else None


def _saw_enough(event: Event, guard: Compiled, trigger: Trigger) -> bool:
    """Only a guard that was there all along can say that something has not been done in this session."""
    if not _recording(event):
        return False
    if trigger.since or not trigger.needs:
        return True
    opening = next(parse_events(read_log(event.session, 0)), None)
    return opening is None or bool(opening["time"] >= guard["since"])


def _is_as_accepted(event: Event, guard: Compiled) -> bool:
    """A file that git or anyone else has changed or taken away no longer acts."""
    try:
        return bool(
            read_text(os.path.join(event.checkout, guard["file"]), limit=MAX_TOML_BYTES).strip() == guard["text"]
        )
    except RetroError:
        return False


def _action(event: Event, mode: str) -> str:
    """A question that nobody hears would stall the run. Codex runs the call when a hook asks, so there it is denied."""
    if mode != "ask":
        return mode
    return "warn" if not event.attended else "deny" if event.client == "codex" else "ask"


def _words(guard: Compiled, action: str) -> str:
    name, retro = guard["name"], launcher()
    retro = f'"{retro}"' if " " in retro else retro
    verbs = {"hint": "has a hint", "warn": "warns", "ask": "asks first", "deny": "denied this call"}
    if action == "ask":
        way = "Approving this prompt allows it once."
    else:
        way = f"The user can {'skip' if action == 'hint' else 'allow'} it once by typing: !{retro} guard allow {name}"
    return f"retro guard {name} {verbs[action]}: {guard['reason']} ({way})"


def _asked(event: Event) -> set[str]:
    call = event.text("tool_use_id")[:100]
    entries = read_entries(event.session) if call and _recording(event) else []
    return {entry["guard"] for entry in entries if entry["action"] == "ask" and entry.get("call") == call}


def _log(event: Event, firings: list[tuple[Compiled, Act, str]]) -> None:
    if not firings or not _recording(event):
        return
    from agent_retro.base.redaction import Redactor

    redact = Redactor(hook_settings(event.checkout)["patterns"]).redact
    acts = {act for _, act, _ in firings}
    shown = {act: one_line(redact((act.text or act.locate(act.path))[:32_000]), _LOGGED_CHARACTERS) for act in acts}
    call = event.text("tool_use_id")[:100]
    entries = [
        {"action": action, "guard": guard["name"], "project": guard["project"], "call": call, "command": shown[act]}
        for guard, act, action in firings
    ]
    _append(event, entries)


def _append(event: Event, entries: list[dict[str, Any]]) -> None:
    try:
        if _recording(event):
            append_entries(event.session, entries)
    except OSError:
        return  # a full disk is no reason to hold back the answer


def _recording(event: Event) -> bool:
    return is_session_id(event.session) and not recording_disabled()
