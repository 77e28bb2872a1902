"""Whether the plugin is installed, and whether its hooks fire and work."""

from __future__ import annotations

import collections
import os
import shlex
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_retro import __version__
from agent_retro.base.errors import RetroError
from agent_retro.base.hook_state import last_firings, logged_errors, state_file
from agent_retro.base.memory_index import claude_home, claude_settings, read_json_object
from agent_retro.base.projects import Project
from agent_retro.base.text import count, one_line, read_text
from agent_retro.base.waiting import waiting_sessions
from agent_retro.doctor.model import Check
from agent_retro.interview.ledger import read_ledger
from agent_retro.transcripts.codex.files import codex_home
from agent_retro.transcripts.source import mapping, sequence

RECENT_SECONDS = 7 * 86400
"""An older error of a hook is not reported."""

_CLIENTS = {"claude": "Claude Code", "codex": "Codex"}
_INSTALL = {
    "claude": "claude plugin marketplace add {source} && claude plugin install retro@retro",
    "codex": "codex plugin marketplace add {source} && codex plugin add retro@retro",
}
_OTHER_VERSION = "Claude Code has version"
_NEVER_FIRED = {
    "claude": "Start a new session. If they stay silent, see that Python 3.9 or later is on the client's PATH.",
    "codex": "Codex skips hooks until you trust them: start it, and accept them under /hooks.",
}


def check_plugin(project: Project) -> Iterator[Check]:
    firings = last_firings()
    for client, home, installed in (
        ("claude", claude_home(), _in_claude(project)),
        ("codex", str(codex_home()), _in_codex()),
    ):
        name, fired = _CLIENTS[client], firings.get(client)
        if installed:
            yield installed
        elif os.path.isdir(home) and not fired:  # with --plugin-dir the hooks fire without an install
            yield Check("plugin", "note", f"{name}: not installed.", _how_to_install(client))
        if fired:
            latest = ", ".join(f"{event} {_when(moment)}" for event, moment in sorted(fired.items()))
            yield Check("hooks", "ok", f"{name}, last fired: {latest}")
        elif installed and installed.state == "ok":
            yield Check("hooks", "note", f"{name}: they have never fired.", _NEVER_FIRED[client])


def _how_to_install(client: str) -> str:
    clone = Path(__file__).parents[3]
    if (clone / ".claude-plugin").is_dir():
        return "For offers and guards: " + _INSTALL[client].format(source=shlex.quote(str(clone)))
    return "For offers and guards, in a clone of retro: " + _INSTALL[client].format(source="./")


def why_no_hooks(project: Project) -> str:
    """Empty where a client has the plugin switched on. Otherwise what is amiss, and how to mend it."""
    installs = list(filter(None, (_in_claude(project), _in_codex())))
    if any(one.state == "ok" or one.found.startswith(_OTHER_VERSION) for one in installs):
        return ""
    if installs:
        return f"{installs[0].found} To mend that: {installs[0].mend}"
    return "The plugin is not installed; `retro doctor` says how to install it."


def check_hook_errors() -> Iterator[Check]:
    recent = [error for error in logged_errors() if error["time"] > time.time() - RECENT_SECONDS]
    times = collections.defaultdict(list)
    for error in recent:
        times[one_line(error["error"], 300)].append((error["time"], error["action"]))
    mend = f"Mend what it names, or report it as a bug. Deleting {state_file('errors*.jsonl')} clears this."
    for message, seen in list(times.items())[-5:]:
        moment, hook = seen[-1]
        found = f"{message} ({count(len(seen), 'time')}, last in {hook} {_when(moment)})"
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


def _in_claude(project: Project) -> Check | None:
    listed = mapping(read_json_object(os.path.join(claude_home(), "plugins", "installed_plugins.json")).get("plugins"))
    name, entries = _retro_among(listed)
    if not name:
        return None
    settings, entry = claude_settings(str(project.checkout)), mapping(next(iter(sequence(entries)), entries))
    if mapping(settings.get("enabledPlugins")).get(name) is False:
        return Check("plugin", "note", "Claude Code: installed, but disabled.", f"claude plugin enable {name}")
    if settings.get("disableAllHooks") is True:
        return Check("plugin", "note", "Claude Code: all hooks are off.", "Remove `disableAllHooks` from its settings.")
    if not os.path.isdir(str(entry.get("installPath"))):
        mend = f"claude plugin uninstall {name} && claude plugin install {name}"
        return Check("plugin", "problem", f"Claude Code: its folder {entry.get('installPath')} is gone.", mend)
    if entry.get("version") != __version__:
        found = f"{_OTHER_VERSION} {entry.get('version')}, and this command is {__version__}."
        return Check("plugin", "note", found, f"Update the older one; for the plugin: claude plugin update {name}")
    return Check("plugin", "ok", f"Claude Code: {name} {__version__}")


def _in_codex() -> Check | None:
    home = codex_home()
    try:
        config = tomllib.loads(read_text(home / "config.toml"))
    except (RetroError, ValueError, RecursionError):
        config = {}
    name, entry = _retro_among(mapping(config.get("plugins")))
    if not name:
        return None
    if mapping(entry).get("enabled") is False:
        mend = f"Set `enabled = true` for {name} in {home / 'config.toml'}."
        return Check("plugin", "note", "Codex: installed, but disabled.", mend)
    return Check("plugin", "ok", f"Codex: {name}")


def _retro_among(plugins: dict[str, Any]) -> tuple[str, Any]:
    return next(((name, entry) for name, entry in plugins.items() if name.startswith("retro@")), ("", None))


def _when(moment: float) -> str:
    today = time.localtime(moment)[:3] == time.localtime()[:3]
    return time.strftime("at %H:%M" if today else "on %Y-%m-%d", time.localtime(moment))
