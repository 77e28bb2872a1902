"""Whether each client has the plugin, going by the client's own settings."""

from __future__ import annotations

import os
import shlex
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from agent_retro import __version__
from agent_retro.agents.known import AGENTS
from agent_retro.agents.source import mapping, sequence
from agent_retro.base.errors import RetroError
from agent_retro.base.memory_index import claude_settings, read_json_object
from agent_retro.base.projects import Project
from agent_retro.base.text import read_text
from agent_retro.doctor.model import State


class Install(NamedTuple):
    """`acts` says whether the client will run its hooks."""

    found: str
    state: State = "ok"
    mend: str = ""
    acts: bool = True


def find_installs(project: Project) -> dict[str, Install]:
    """By the agent's name."""
    found = {name: look(AGENTS[name].home(), project) for name, (look, _) in _CLIENTS.items()}
    return {name: install for name, install in found.items() if install}


def how_to_install(agent: str) -> str:
    """Empty where there is no plugin for it."""
    clone = Path(__file__).parents[3]
    if agent not in _CLIENTS:
        return ""
    if (clone / ".claude-plugin").is_dir():
        return "For guards and skills: " + _CLIENTS[agent][1].format(shlex.quote(str(clone)))
    return "For guards and skills, in a clone of retro: " + _CLIENTS[agent][1].format('"$PWD"')


def why_no_hooks(project: Project) -> str:
    """Empty where a client has the plugin switched on. Otherwise what is amiss, and how to mend it."""
    installs = find_installs(project)
    if any(install.acts for install in installs.values()):
        return ""
    amiss = (
        f"{AGENTS[name].title}: {install.found} To mend that: {install.mend}" for name, install in installs.items()
    )
    return next(amiss, "The plugin is not installed; `retro doctor` says how to install it.")


def _in_claude(home: Path, project: Project) -> Install | None:
    name, entries = _retro_among(_settings(home / "plugins" / "installed_plugins.json").get("plugins"))
    if not name:
        return None
    settings, entry = claude_settings(str(project.checkout)), mapping(next(iter(sequence(entries)), entries))
    if mapping(settings.get("enabledPlugins")).get(name) is False:
        return _disabled(f"claude plugin enable {name}")
    if settings.get("disableAllHooks") is True:
        return _hooks_off("disableAllHooks")
    if not os.path.isdir(str(entry.get("installPath"))):
        return _gone(entry.get("installPath"), f"claude plugin uninstall {name} && claude plugin install {name}")
    if entry.get("version") != __version__:
        found = f"it has version {entry.get('version')}, and this command is {__version__}."
        return Install(found, "note", f"Update the older one; for the plugin: claude plugin update {name}")
    return Install(f"{name} {__version__}")


def _in_codex(home: Path, _: Project) -> Install | None:
    try:
        name, entry = _retro_among(tomllib.loads(read_text(home / "config.toml")).get("plugins"))
    except (RetroError, ValueError, RecursionError):
        return None
    if mapping(entry).get("enabled") is False:
        return _disabled(f"Set `enabled = true` for {name} in {home / 'config.toml'}.")
    return Install(name) if name else None


def _in_copilot(home: Path, _: Project) -> Install | None:
    settings = _settings(home / "settings.json")
    name, enabled = _retro_among(settings.get("enabledPlugins"))
    if name and settings.get("disableAllHooks") is True:
        return _hooks_off("disableAllHooks")
    return None if not name else Install(name) if enabled else _disabled(f"copilot plugin enable {name}")


def _as_extension(home: Path, project: Project, program: str) -> Install | None:
    note = _settings(home / "extensions" / "retro" / f".{program}-extension-install.json")
    if not note:
        return None
    if note.get("type") == "link" and not os.path.isdir(str(note.get("source"))):
        return _gone(note.get("source"), f"{program} extensions uninstall retro; then link it again.")
    overrides = mapping(_settings(home / "extensions" / "extension-enablement.json").get("retro")).get("overrides")
    here = [rule for rule in map(str, sequence(overrides)) if project.checkout.is_relative_to(rule.strip("!*"))]
    if here and here[-1].startswith("!"):
        return _disabled(f"{program} extensions enable retro")
    settings = _settings(home / "settings.json")
    if mapping(settings.get("hooksConfig")).get("enabled") is False or settings.get("disableAllHooks") is True:
        return _hooks_off("hooksConfig.enabled" if program == "gemini" else "disableAllHooks")
    return Install("retro")


def _as_folder(home: Path, names: tuple[str, ...], key: str, ending: str) -> Install | None:
    listed = (str(entry) for name in names for entry in sequence(_settings(home / name).get(key)))
    folders = [home / entry.removeprefix("file://") for entry in listed if Path(entry).match(ending)]
    if any((folder / "retro.js").is_file() for folder in folders):
        return Install("retro")
    return next((_gone(folder, "Install it again.") for folder in folders if not folder.exists()), None)


def _disabled(mend: str) -> Install:
    return Install("installed, but disabled.", "note", mend, acts=False)


def _hooks_off(setting: str) -> Install:
    return Install("all hooks are off.", "note", f"Remove `{setting}` from its settings.", acts=False)


def _gone(folder: object, mend: str) -> Install:
    return Install(f"its folder {folder} is gone.", "problem", mend, acts=False)


def _settings(path: Path) -> dict[str, Any]:
    return read_json_object(str(path), comments=True)


def _retro_among(plugins: Any) -> tuple[str, Any]:
    return next(((name, entry) for name, entry in mapping(plugins).items() if name.startswith("retro@")), ("", None))


_CLIENTS: dict[str, tuple[Callable[[Path, Project], Install | None], str]] = {
    "claude": (_in_claude, "claude plugin marketplace add {} && claude plugin install retro@retro"),
    "codex": (_in_codex, "codex plugin marketplace add {} && codex plugin add retro@retro"),
    "copilot": (_in_copilot, "copilot plugin marketplace add {} && copilot plugin install retro@retro"),
    "gemini": (
        lambda home, project: _as_extension(home, project, "gemini"),
        "gemini extensions link {}/plugins/gemini",
    ),
    "qwen": (lambda home, project: _as_extension(home, project, "qwen"), "qwen extensions install {}:retro"),
    "opencode": (
        lambda home, _: _as_folder(home, ("opencode.json", "opencode.jsonc"), "plugin", "plugins/opencode"),
        "opencode plugin --global {}/plugins/opencode",
    ),
    "pi": (lambda home, _: _as_folder(home, ("settings.json",), "packages", "plugins/pi"), "pi install {}/plugins/pi"),
}
