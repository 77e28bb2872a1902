"""The hooks' entry point. Whatever the input, and whatever goes wrong in here, the user's work goes on."""

from __future__ import annotations

import os
import sys

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import data_folder, recording_disabled
from agent_retro.base.hook_state import first_today, hook_settings, log_error, note_firing
from agent_retro.base.quickjson import dumps, loads
from agent_retro.base.repository import is_excluded
from agent_retro.base.snapshot import list_folder
from agent_retro.hooks.protocol import Answer, Event, reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Duty = Callable[[Event, dict[str, Any]], list[Answer] | None]

MAX_INPUT_BYTES = 64 * 1024 * 1024


def main() -> None:
    try:
        sys.stdout.write(respond(sys.stdin.buffer.read(MAX_INPUT_BYTES)))
        sys.stdout.flush()
    except Exception as error:
        _log("input", error)


def respond(given: bytes) -> str:
    """What to print for a hook's input: JSON in ASCII, or nothing."""
    try:
        payload = loads(given.decode("utf-8", "replace").lstrip("\ufeff"))
        if not isinstance(payload, dict):
            raise ValueError("The hook's input is not a JSON object.")
        event = Event(payload)
    except (ValueError, OSError) as error:
        _log("input", error)
        return ""
    if event.name not in _DUTIES:
        return ""
    # Asking before an approval depends on no setting and no file, so that nothing can switch it off by breaking.
    answers = _attempt(_approval, event, {}) if event.name == "PreToolUse" else []
    if recording_disabled():
        _attempt(_withhold, event, {})
    try:
        settings = hook_settings(event.checkout)
    except Exception as error:
        # Unreadable settings may hold an exclusion or a secret's pattern, so nothing is recorded.
        _log(event.name, error)
        settings, event.recorded = {}, False
        answers += _attempt(_settings_warning, event, {})
    folders = (event.cwd, os.environ.get("CLAUDE_PROJECT_DIR", ""), *(call.path for call in event.calls))
    if settings and any(is_excluded(folder, settings["exclude"]) for folder in folders):
        event.recorded = False
        if event.checkout != event.root:
            _attempt(_withhold, event, settings)
    for duty in (_firing, *_DUTIES[event.name]):
        if event.recorded or duty is _guard:  # no setting has a say in what the user has approved
            answers += _attempt(duty, event, settings)
    result = reply(event, answers)
    return dumps(result) if result else ""


def _attempt(duty: Duty, event: Event, settings: dict[str, Any]) -> list[Answer]:
    try:
        return duty(event, settings) or []
    except Exception as error:
        _log(event.name, error)
        return []


def _log(event_name: str, error: Exception) -> None:
    """An unexpected error's own words may quote the input, so only its kind and its place are kept."""
    try:
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        place = f" in {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else ""
        if isinstance(error, (RetroError, OSError, ImportError)):
            from agent_retro.base.redaction import redact

            log_error(event_name, redact(str(error))[:500])
        else:
            log_error(event_name, f"Unexpected {type(error).__name__}{place}")
    except Exception:
        return


# Each duty imports its own code: a hook pays only for what its event needs.


def _firing(event: Event, _: dict[str, Any]) -> None:
    note_firing(event.client.name, event.name)


def _withhold(event: Event, settings: dict[str, Any]) -> None:
    """A later update has to know that this session is not to be read."""
    from agent_retro.base.withheld import withhold, withhold_excluded

    if settings:
        withhold_excluded(event.session, event.cwd, settings["exclude"])
    else:
        withhold(event.session)


def _settings_warning(event: Event, _: dict[str, Any]) -> list[Answer] | None:
    if event.name == "SessionStart" and not recording_disabled() and event.attended and first_today("settings"):
        return [Answer(message="retro: its settings cannot be read, so it records nothing. `retro doctor` says why.")]
    return None


def _approval(event: Event, _: dict[str, Any]) -> list[Answer] | None:
    if not any("retro" in call.command.lower() for call in event.calls):
        return None
    from agent_retro.hooks.approval import ask_before_approving

    return ask_before_approving(event)


def _guard(event: Event, _: dict[str, Any]) -> list[Answer]:
    folder = os.path.join(data_folder(), "guards")  # as `guards_folder`, whose module every call would have to load
    stores = [os.path.join(folder, name) for name in list_folder(folder) if name.endswith(".json")]
    if not stores or not event.calls:
        return []
    from agent_retro.hooks.guard import apply_guards, idle_notice

    try:
        return apply_guards(event, stores)
    except Exception as error:
        _log(event.name, error)
        return [idle_notice(event, str(error) if isinstance(error, RetroError) else "`retro doctor` says why.")]


def _record(event: Event, settings: dict[str, Any]) -> None:
    from agent_retro.hooks import recording

    if event.name == "SessionStart":
        recording.record_start(event)
    elif event.name == "UserPromptSubmit":
        recording.record_prompt(event)
    elif event.name == "PreCompact":
        recording.record_compaction(event)
    else:
        recording.record_calls(event, settings["patterns"])


def _take_stock(event: Event, settings: dict[str, Any]) -> list[Answer] | None:
    if event.name == "SessionStart" and event.text("source") != "compact":
        return None
    from agent_retro.hooks.offer import take_stock

    return [Answer(message=take_stock(event, settings))]


def _memory(event: Event, settings: dict[str, Any]) -> list[Answer] | None:
    from agent_retro.hooks.upkeep import memory_warning

    return [Answer(message=memory_warning(event))] if settings["offer"] != "off" and event.attended else None


def _upkeep(_: Event, settings: dict[str, Any]) -> None:
    from agent_retro.hooks.upkeep import prune, start_index_update

    if settings["update_index"]:
        start_index_update()
    prune(settings["keep_days"], settings["retention_days"])


# PreCompact only records: whatever it printed would be added to the summariser's request.
_DUTIES: dict[str, tuple[Duty, ...]] = {
    "SessionStart": (_record, _take_stock, _memory, _upkeep),
    "UserPromptSubmit": (_record,),
    "PreToolUse": (_guard,),
    "PostToolUse": (_record, _guard),
    "PostToolUseFailure": (_record, _guard),
    "PreCompact": (_record,),
    "Stop": (_take_stock,),
    "SessionEnd": (_take_stock,),
}
