"""Holds a live call against the guards that could apply, with the matcher that replays them on history."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from agent_retro.base.environment import launcher
from agent_retro.base.errors import RetroError
from agent_retro.base.events import parse_events, read_log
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
_QUOTED_CHARACTERS = 300


class Hit(NamedTuple):
    """A guard that fires on an act. `missing` are the needs of its order that were not met."""

    guard: Compiled
    act: Act
    missing: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return str(self.guard["name"])


def enforce(event: Event, guards: list[Compiled]) -> Answer | None:
    """The strictest guard decides, and each one that fired is named."""
    acts = [_act(event, call) for call in event.calls]
    hits = [hit for guard in guards if (hit := _hit(event, guard, parse_trigger(guard["trigger"]), acts))]
    if not hits:
        return None
    actions = {hit.name: _action(event, hit.guard["mode"]) for hit in hits}
    project = hits[0].guard["project"]
    passes = {name for name in actions if has_pass(project, name)}
    # A pass is not spent on a call that another guard denies anyway.
    if all(action != "deny" or name in passes for name, action in actions.items()):
        actions |= {name: "allowed" for name in passes if use_pass(project, name)}
    _log(event, [(hit, actions[hit.name]) for hit in hits])
    said = {
        action: [_words(hit, action) for hit in hits if actions[hit.name] == action][:_MOST_FIRINGS]
        for action in ("warn", "ask", "deny")
    }
    decision = "deny" if said["deny"] else "ask" if said["ask"] else ""
    # The reason for asking is shown to the user alone, so the model gets it as context.
    context = "\n".join(said["warn"] + said["ask"])
    return Answer(decision, reason="\n".join(said.get(decision, [])), context=context, message="\n".join(said["warn"]))


def note_result(event: Event, guards: list[Compiled]) -> Answer | None:
    """For a call that has run: give hints, and log overrides and what an order must remember."""
    if event.payload.get("is_interrupt") is True:
        return None
    triggers = [(guard, parse_trigger(guard["trigger"])) for guard in guards]
    acts = [_act(event, call) for call in event.calls]
    patterns = (one for _, each in triggers for one in (each.mistake, *each.needs, *each.since, *each.after))
    with_errors = any(pattern.about_result for pattern in patterns)
    for act in acts:
        _add_result(event, act, with_errors)
    hints = [hit for guard, each in triggers if guard["mode"] == "hint" and (hit := _hit(event, guard, each, acts))]
    asked = _asked(event) if any(guard["mode"] == "ask" for guard in guards) else set()
    overridden = [Hit(guard, acts[0]) for guard in guards if guard["name"] in asked]
    _log(event, [(hit, "hint") for hit in hints] + [(hit, "allowed") for hit in overridden])
    marked = [(guard, [mark for act in acts for mark in Watch(each).marks(act)]) for guard, each in triggers]
    _append(event, [{"action": "marks", "key": guard["key"], "marks": marks} for guard, marks in marked if marks])
    return Answer(context="\n".join(_words(hit, "hint") for hit in hints[:_MOST_FIRINGS]))


def _act(event: Event, call: Call) -> Act:
    tops = (portable(event.checkout), portable(event.root))

    def locate(path: str) -> str:
        found = from_top(path, event.cwd, tops)
        # The checkout is known by its real path, and the client may reach it through a link.
        real = from_top(os.path.realpath(found), "", tops) if os.path.isabs(found) else found
        return found if os.path.isabs(real) else real

    return Act(
        call.sort,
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


def _hit(event: Event, guard: Compiled, trigger: Trigger, acts: list[Act]) -> Hit | None:
    watch = Watch(trigger)
    if trigger.ordered:
        if not _saw_enough(event, guard, trigger):
            return None
        for entry in read_entries(event.session):
            if entry.get("key") == guard["key"]:
                watch.note(entry["marks"])
    for act in acts:
        if (judgment := watch.judge(act)).mistake:
            return Hit(guard, act, judgment.missing) if _is_as_accepted(event, guard) else None
    return None


def _saw_enough(event: Event, guard: Compiled, trigger: Trigger) -> bool:
    """Only a guard that was there all along can say that something has not been done in this session."""
    if not event.recorded:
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


def _words(hit: Hit, action: str) -> str:
    name, reason, retro = hit.name, hit.guard["reason"], launcher()
    if hit.missing:
        from agent_retro.triggers.derivation import describe_trigger, listed

        needs = listed(hit.guard["trigger"]["needs"])
        steps = " and ".join(describe_trigger(needs[number]) for number in hit.missing)
        reason += f" It passes once the agent {one_line(steps, _QUOTED_CHARACTERS)}."
    retro = f'"{retro}"' if " " in retro else retro
    verbs = {"hint": "has a hint", "warn": "warns", "ask": "asks first", "deny": "denied this call"}
    if action == "ask":
        way = "Approving this prompt allows it once."
    else:
        way = f"The user can {'skip' if action == 'hint' else 'allow'} it once by typing: !{retro} guard allow {name}"
    return f"retro guard {name} {verbs[action]}: {reason} ({way})"


def _asked(event: Event) -> set[str]:
    """The guards that had the user asked about this very call."""
    call = _call_id(event)
    entries = read_entries(event.session) if call and event.recorded else []
    return {entry["guard"] for entry in entries if entry["action"] == "ask" and entry.get("call") == call}


def _log(event: Event, firings: list[tuple[Hit, str]]) -> None:
    if not firings or not event.recorded:
        return
    from agent_retro.base.redaction import Redactor

    redact = Redactor(hook_settings(event.checkout)["patterns"]).redact
    acts = {hit.act for hit, _ in firings}
    shown = {act: one_line(redact((act.text or act.locate(act.path))[:32_000]), _QUOTED_CHARACTERS) for act in acts}
    call = _call_id(event)
    entries = [
        {"action": action, "guard": hit.name, "project": hit.guard["project"], "call": call, "command": shown[hit.act]}
        for hit, action in firings
    ]
    _append(event, entries)


def _append(event: Event, entries: list[dict[str, Any]]) -> None:
    try:
        if event.recorded:
            append_entries(event.session, entries)
    except (OSError, RetroError):
        return  # a full disk, or on Windows a busy lock, is no reason to hold back the answer


def _call_id(event: Event) -> str:
    return event.text("tool_use_id")[:100]
