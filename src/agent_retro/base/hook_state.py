"""What hooks keep between runs: compiled settings, when they fired, their errors, and what was done today."""

from __future__ import annotations

import os
import time

from agent_retro.base.errors import RetroError
from agent_retro.base.events import append_lines, parse_events, read_log
from agent_retro.base.folders import TEAM_FOLDER, data_folder, make_data_folder, recording_disabled
from agent_retro.base.formats import EVENT
from agent_retro.base.quickjson import dumps
from agent_retro.base.snapshot import list_folder, load_snapshot, short_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_ERROR_BYTES = 64 * 1024


def hook_settings(checkout: str) -> dict[str, Any]:
    """The fields of `PluginSettings`, `exclude`, `retention_days` and `patterns`. Faulty ones raise RetroError."""

    def build() -> dict[str, Any]:
        from agent_retro.base.plugin_settings import compile_settings

        try:
            return compile_settings(checkout)
        except ModuleNotFoundError as error:
            raise RetroError("Reading the settings takes Python 3.11 or later. Run the plugin's bin/retro.") from error

    declared = os.path.join(os.path.dirname(__file__), "plugin_settings.py")
    files = [os.path.join(folder, "settings.toml") for folder in (data_folder(), os.path.join(checkout, TEAM_FOLDER))]
    return dict(load_snapshot("settings", [declared, *files], build))


def state_file(*parts: str) -> str:
    return os.path.join(data_folder(), "hooks", *parts)


def note_firing(client: str, event_name: str) -> None:
    path = state_file("fired", f"{client}-{event_name}")
    try:
        os.utime(path)
    except FileNotFoundError:
        make_data_folder("hooks", "fired")
        open(path, "ab").close()


def last_firings() -> dict[str, dict[str, float]]:
    """When each hook last fired, by client and event."""
    firings: dict[str, dict[str, float]] = {}
    for name in list_folder(state_file("fired")):
        client, _, event_name = name.partition("-")
        firings.setdefault(client, {})[event_name] = os.path.getmtime(state_file("fired", name))
    return firings


def done_today(deed: str) -> bool:
    return os.path.exists(_todays(deed))


def first_today(deed: str) -> bool:
    """True for exactly one caller on each local day."""
    return _is_first(_todays(deed))


def first_in_session(session: str, deed: str) -> bool:
    """True for one caller in each session; for every caller where that cannot be noted."""
    try:
        return _is_first(state_file("days", f"{short_key(session)}-{short_key(deed)}"))
    except OSError:
        return True


def _is_first(mark: str) -> bool:
    make_data_folder("hooks", "days")
    try:
        open(mark, "xb").close()
    except FileExistsError:
        return False
    return True


def _todays(deed: str) -> str:
    return state_file("days", f"{time.strftime('%Y-%m-%d', time.localtime(time.time()))}-{deed}")


def log_error(event_name: str, message: str) -> None:
    """Keep a redacted message for `retro doctor`. The log stays small."""
    if recording_disabled():
        return
    path = os.path.join(make_data_folder("hooks"), "errors.jsonl")
    if os.path.exists(path) and os.path.getsize(path) > _MAX_ERROR_BYTES:
        os.replace(path, state_file("errors.old.jsonl"))
    append_lines(
        path, dumps({"v": EVENT.version, "time": time.time(), "action": event_name, "error": message}).encode() + b"\n"
    )


def logged_errors() -> list[dict[str, Any]]:
    """Each has `time`, `error`, and the hook in `action`; oldest first."""
    logs = map(read_log, filter(os.path.isfile, map(state_file, ("errors.old.jsonl", "errors.jsonl"))))
    return [event for log in logs for event in parse_events(log) if "error" in event]
