"""Holds a live call against the guards that could apply, with the matcher that replays them on history."""

from __future__ import annotations

import os
from functools import cache
from typing import Any, NamedTuple

from agent_retro.base.environment import launcher
from agent_retro.base.errors import RetroError
from agent_retro.base.events import first_event
from agent_retro.base.guard_log import append_entries, has_pass, read_entries, use_pass
from agent_retro.base.hook_state import hook_settings
from agent_retro.base.paths import from_top, portable
from agent_retro.base.snapshot import short_key
from agent_retro.base.text import one_line, read_text
from agent_retro.base.toml import MAX_TOML_BYTES
from agent_retro.hooks.clients import CODEX
from agent_retro.hooks.guard import idle_notice
from agent_retro.hooks.protocol import Answer, Call, Event
from agent_retro.shell.parsing import MAX_COMMAND_LENGTH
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


def enforce(event: Event, guards: list[Compiled]) -> list[Answer]:
    """The strictest guard decides, and each one that fired is named."""
    hits, notices = _hits(event, guards)
    if any(len(call.command) > MAX_COMMAND_LENGTH for call in event.calls):
        notices.append(idle_notice(event, f"a command of over {MAX_COMMAND_LENGTH:,} characters is not read."))
    actions = {hit.name: _action(event, hit.guard["mode"]) for hit in hits}
    passes = {hit.name: hit.guard["project"] for hit in hits if has_pass(hit.guard["project"], hit.name)}
    # A pass is not spent on a call that another guard denies anyway.
    if all(action != "deny" or name in passes for name, action in actions.items()):
        actions |= {name: "allowed" for name, project in passes.items() if use_pass(project, name)}
    _log(event, [(hit, actions[hit.name]) for hit in hits])
    said = {
        action: [_words(hit, action) for hit in hits if actions[hit.name] == action][:_MOST_FIRINGS]
        for action in ("warn", "ask", "deny")
    }
    decision = "deny" if said["deny"] else "ask" if said["ask"] else ""
    # The reason for asking is shown to the user alone, so the model gets it as context.
    context = "\n".join(said["warn"] + said["ask"]) if event.client.warns else ""
    reason = "\n".join(said.get(decision, []))
    return [Answer(decision, reason=reason, context=context, message="\n".join(said["warn"])), *notices]


def note_result(event: Event, watching: list[Compiled], unheard: list[Compiled]) -> list[Answer]:
    """For a call that has run: give hints, and log overrides and what an order must remember.

    The `unheard` guards may have warned of it, in a client that tells the model nothing before a call.
    """
    if event.payload.get("is_interrupt") is True:
        return []
    warnings, _ = _hits(event, [guard for guard in unheard if _action(event, guard["mode"]) == "warn"])
    hints, notices = _hits(event, [guard for guard in watching if guard["mode"] == "hint"])
    asked = _asked(event) if any(guard["mode"] == "ask" for guard in watching) else set()
    first = _act(event, event.calls[0], event.checkout, event.root)
    overridden = [Hit(guard, first) for guard in watching if guard["name"] in asked]
    _log(event, [(hit, "hint") for hit in hints] + [(hit, "allowed") for hit in overridden])
    for guard in watching:
        trigger = parse_trigger(guard["trigger"])
        acts = _acts(event, guard, trigger) if trigger.ordered else []
        if marks := [mark for act in acts for mark in Watch(trigger).marks(act)]:
            _append(event, [{"action": "marks", "key": guard["key"], "marks": marks}])
    said = [_words(hit, "warn") for hit in warnings] + [_words(hit, "hint") for hit in hints]
    return [Answer(context="\n".join(said[:_MOST_FIRINGS])), *notices]


def _hits(event: Event, guards: list[Compiled]) -> tuple[list[Hit], list[Answer]]:
    """Those that fire, and a notice for each that might have if it could."""
    hits, notices = [], []
    for guard in guards:
        if not (hit := _hit(event, guard)):
            continue
        if why := _why_idle(event, guard):
            notices.append(idle_notice(event, why, f"the guard {hit.name} is"))
        else:
            hits.append(hit)
    return hits, notices


def _acts(event: Event, guard: Compiled, trigger: Trigger) -> list[Act]:
    acts = [_act(event, call, guard["checkout"], guard["root"]) for call in event.calls]
    if event.name != "PreToolUse":
        patterns = (trigger.mistake, *trigger.needs, *trigger.since, *trigger.after)
        for act in acts:
            _add_result(event, act, any(pattern.about_result for pattern in patterns))
    return acts


@cache
def _act(event: Event, call: Call, checkout: str, root: str) -> Act:
    """One for all the guards of a project, so that a line is parsed and its result judged once."""
    tops = (portable(checkout), portable(root))

    def locate(path: str) -> str:
        found = from_top(path, call.cwd, tops)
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
        cwd=call.cwd,
        locate=locate,
    )


def _add_result(event: Event, act: Act, with_errors: bool) -> None:
    act.outcome = act.outcome or ("failed" if event.failed else "ok")
    if not with_errors or act.output:
        return
    from agent_retro.agents.excerpt import output_excerpt
    from agent_retro.signals.verdict import judge_command, judge_tool

    output = event.output
    act.output = output_excerpt(output.partition("\n")[2] if output.startswith("Exit code ") else output)
    if act.sort == "shell":
        # Codex tells a hook no exit code, so there the words have to tell.
        verdict = judge_command(act.text, act.output, event.failed, unsure=event.client is CODEX)
    else:
        verdict = judge_tool(act.tool, act.path, act.output) if event.failed else None
    if verdict:
        act.outcome, act.errors = "failed", tuple(verdict.signatures)


def _hit(event: Event, guard: Compiled) -> Hit | None:
    trigger = parse_trigger(guard["trigger"])
    watch = Watch(trigger)
    if trigger.ordered and not event.recorded:
        watch.arm()  # nothing is known of what came before
    elif trigger.ordered:
        if not _saw_enough(event, guard, trigger):
            return None
        for entry in read_entries(event.session):
            if entry.get("key") == guard["key"]:
                watch.note(entry["marks"])
    for act in _acts(event, guard, trigger):
        if (judgment := watch.judge(act)).mistake:
            return Hit(guard, act, judgment.missing)
    return None


def _saw_enough(event: Event, guard: Compiled, trigger: Trigger) -> bool:
    """Only a guard that was there all along can say that something has not been done in this session."""
    if trigger.since or not trigger.needs:
        return True
    return bool(first_event(event.session).get("time", guard["since"]) >= guard["since"])


def _why_idle(event: Event, guard: Compiled) -> str:
    """A file that git or anyone else has changed or taken away no longer acts."""
    if not event.recorded and parse_trigger(guard["trigger"]).ordered:
        return "it depends on earlier calls, and nothing is recorded in this session."
    try:
        text = read_text(os.path.join(guard["checkout"], guard["file"]), limit=MAX_TOML_BYTES).strip()
    except RetroError:
        return f"its file is gone or cannot be read. If that is meant, run: retro guard remove {guard['name']}"
    changed = f"its file has changed since you approved it. Read it with: retro guard show {guard['name']}"
    return "" if text == guard["text"] else changed


def _action(event: Event, mode: str) -> str:
    """A question that nobody hears would stall the run. Where a client cannot ask, the call waits for a pass."""
    if mode != "ask":
        return mode
    return "warn" if not event.attended else "ask" if event.client.asks else "deny"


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
        way = f"Approving this prompt allows it once. To be asked no more, type: !{retro} guard set {name} warn"
    else:
        once = f"{'skip' if action == 'hint' else 'allow'} it once by typing: !{retro} guard allow {name}"
        way = f"The user can switch it off with `guard disable`, or {once}"
    return f"retro guard {name} {verbs[action]}: {reason} ({way})"


def _asked(event: Event) -> set[str]:
    """The guards that had the user asked about this very call."""
    call = _call_id(event)
    entries = read_entries(event.session) if event.recorded else []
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
    """Copilot and Gemini give a call none."""
    return event.text("tool_use_id")[:100] or short_key(repr(event.payload.get("tool_input")))
