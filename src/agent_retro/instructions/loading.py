"""Which files each agent loads, and when."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agent_retro.base.errors import RetroError
from agent_retro.base.memory_index import (
    INDEX_NAME,
    NATIVE_BUDGET,
    ROLE_BUDGET,
    Budget,
    claude_home,
    claude_settings,
    measure,
    native_memory,
    read_json_object,
    role_folders,
)
from agent_retro.base.projects import Project
from agent_retro.base.text import read_text
from agent_retro.instructions.model import AGENT_NAMES, FileKind, InstructionFile, Instructions, Owner, When
from agent_retro.instructions.survey import MAX_IMPORT_DEPTH, Survey

CODEX_LIMIT = 32 * 1024
BRIEFING_NAME = "project_briefing.md"


def load_instructions(project: Project, planned: Mapping[Path, bytes | None] | None = None) -> Instructions:
    """Everything that the agents are told in this project. With `planned`, as it would be after those writes."""
    survey = Survey(project, planned or {})
    settings = claude_settings(os.fspath(project.checkout))
    folder, enabled = native_memory(os.fspath(project.root), settings)
    _native_memory(survey, Path(folder), enabled)
    _team_folder(survey)
    _claude(survey, settings)
    _codex(survey)
    _gemini(survey)
    _copilot(survey)
    _skills(survey)
    return Instructions(project, list(survey.files.values()), Path(os.path.realpath(folder)), enabled)


def agent_home(agent: str) -> Path:
    """The folder in which an agent keeps the user's own instructions and skills."""
    if agent == "claude":
        return Path(claude_home())
    if agent == "gemini":
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    return Path(os.path.expanduser(os.environ.get(f"{agent.upper()}_HOME") or f"~/.{agent}"))


def user_file(agent: str) -> Path:
    """What the agent loads in every project."""
    if agent == "codex" and (override := agent_home(agent) / "AGENTS.override.md").is_file():
        return override
    if agent == "gemini":
        return agent_home(agent) / (_context_names(agent_home(agent)) or ["GEMINI.md"])[0]
    names = {"claude": "CLAUDE.md", "codex": "AGENTS.md", "copilot": "copilot-instructions.md"}
    return agent_home(agent) / names[agent]


def gemini_names(checkout: Path) -> list[str]:
    """The names of Gemini's context files, which its settings can change."""
    return _context_names(checkout / ".gemini") or _context_names(agent_home("gemini")) or ["GEMINI.md"]


def _context_names(folder: Path) -> list[str]:
    settings = read_json_object(os.fspath(folder / "settings.json"))
    context = settings.get("context")
    chosen = (context.get("fileName") if isinstance(context, dict) else None) or settings.get("contextFileName")
    return _texts([chosen] if isinstance(chosen, str) else chosen)


def _claude(survey: Survey, settings: dict[str, Any]) -> None:
    top = survey.project.checkout
    excluded = _texts(settings.get("claudeMdExcludes"))

    def load(path: Path, owner: Owner, kind: FileKind = "instructions", globs: tuple[str, ...] = ()) -> None:
        if not (file := survey.add(path, kind, owner)):
            return
        file.globs = file.paths_in("paths") if kind == "rule" else file.globs or globs
        if any(fnmatch.fnmatch(path.as_posix(), pattern) for pattern in excluded):
            file.reasons["claude"] = "the setting claudeMdExcludes names it"
        else:
            survey.load(file, "claude", "path" if file.globs else "start", depth=MAX_IMPORT_DEPTH)

    own: list[tuple[Path, Owner]] = [
        (top / "CLAUDE.md", "team"),
        (top / ".claude" / "CLAUDE.md", "team"),
        (top / "CLAUDE.local.md", "personal"),
    ]
    for path, owner in own:
        load(path, owner)
    shadow = next((path.name for path, _ in own if survey.has(path)), "")
    if not shadow:
        load(top / "AGENTS.md", "team")
    elif (shadowed := survey.add(top / "AGENTS.md", "instructions", "team")) and "claude" not in shadowed.loads:
        shadowed.reasons["claude"] = f"it reads AGENTS.md only in a project with no {shadow}"
    for path in [user_file("claude"), *(folder / "CLAUDE.md" for folder in top.parents)]:
        load(path, "user")
    for path in survey.below(top / ".claude" / "rules", ".md", 4):
        load(path, "team", "rule")
    for path in survey.below(agent_home("claude") / "rules", ".md", 4):
        load(path, "user", "rule")
    for path in survey.nested("CLAUDE.md"):
        load(path, "team", globs=_folder_glob(top, path))


def _codex(survey: Survey) -> None:
    top = survey.project.checkout
    _load(survey, user_file("codex"), "user", "codex")
    shared, override = (survey.add(top / name, "instructions", "team") for name in ("AGENTS.md", "AGENTS.override.md"))
    if shared and override:
        shared.reasons["codex"] = "AGENTS.override.md takes its place"
    if file := override or shared:
        survey.load(file, "codex", "start")
        _limit(file, ["codex"], Budget(0, _codex_limit(), "bytes"))
    for path in survey.nested("AGENTS.md"):
        _load(survey, path, "team", "codex", globs=_folder_glob(top, path))


def _codex_limit() -> int:
    try:
        found = re.search(
            r"^project_doc_max_bytes *= *(\d[\d_]{0,11})", read_text(agent_home("codex") / "config.toml"), re.M
        )
    except RetroError:
        return CODEX_LIMIT
    return max(1, int(found[1].replace("_", ""))) if found else CODEX_LIMIT


def _gemini(survey: Survey) -> None:
    top = survey.project.checkout
    for name in gemini_names(top):
        _load(survey, agent_home("gemini") / name, "user", "gemini", depth=MAX_IMPORT_DEPTH)
        _load(survey, top / name, "team", "gemini", depth=MAX_IMPORT_DEPTH)
        for path in survey.nested(name):
            _load(survey, path, "team", "gemini", globs=_folder_glob(top, path), depth=MAX_IMPORT_DEPTH)


def _copilot(survey: Survey) -> None:
    top = survey.project.checkout
    _load(survey, user_file("copilot"), "user", "copilot", depth=MAX_IMPORT_DEPTH)
    for name in (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md"):
        depth = 0 if name == "GEMINI.md" else MAX_IMPORT_DEPTH
        _load(survey, top / name, "team", "copilot", depth=depth)
        for path in survey.nested(name):
            _load(survey, path, "team", "copilot", globs=_folder_glob(top, path), depth=depth)
    places: list[tuple[Path, Owner]] = [(top / ".github", "team"), (agent_home("copilot"), "user")]
    for place, owner in places:
        for path in survey.below(place / "instructions", ".instructions.md", 4):
            if file := survey.add(path, "rule", owner):
                file.globs = file.paths_in("applyto")
                survey.load(file, "copilot", "path" if file.globs else "demand")


def _load(survey: Survey, path: Path, owner: Owner, agent: str, *, globs: tuple[str, ...] = (), depth: int = 0) -> None:
    if file := survey.add(path, "instructions", owner):
        file.globs = file.globs or globs
        survey.load(file, agent, "path" if globs else "start", depth=depth)


def _native_memory(survey: Survey, folder: Path, enabled: bool) -> None:
    for path in survey.below(folder, ".md", 2):
        is_index = path == folder / INDEX_NAME
        if not (file := survey.add(path, "index" if is_index else _memory_kind(folder, path), "personal")):
            continue
        if not enabled:
            file.reasons["claude"] = "native memory is switched off"
            continue
        file.loads["claude"] = "start" if is_index else "demand"
        if is_index:
            _limit(file, ["claude"], NATIVE_BUDGET)


def _team_folder(survey: Survey) -> None:
    """No client loads `.agents/` by itself: a team's roles and imports do."""
    top = survey.project.checkout
    on_demand: dict[str, When] = dict.fromkeys(AGENT_NAMES, "demand")
    for name in ("conventions.md", "workflow.md"):
        if file := survey.add(top / ".agents" / name, "team", "team"):
            file.loads.update(on_demand)
    for folder in map(Path, role_folders(os.fspath(top))):
        for path in survey.below(folder, ".md", 2):
            is_index = path == folder / INDEX_NAME
            if file := survey.add(path, "index" if is_index else _memory_kind(folder, path), "team"):
                file.role = folder.name
                file.loads.update(on_demand)
                if is_index:
                    _limit(file, list(AGENT_NAMES), ROLE_BUDGET)


def _memory_kind(folder: Path, path: Path) -> FileKind:
    if re.fullmatch(r"\d{4}-?\d\d-?\d\d", path.stem) or path.relative_to(folder).parts[0] in ("daily", "logs"):
        return "log"
    return "briefing" if path.name == BRIEFING_NAME else "entry"


def _limit(file: InstructionFile, agents: list[str], budget: Budget) -> None:
    measured = measure(file.document.lines, budget)
    for agent in agents if measured.cut else ():
        file.cuts[agent] = measured.cut
        file.reasons[agent] = f"it stops before line {measured.cut} ({measured.describe()})"


def _skills(survey: Survey) -> None:
    top = survey.project.checkout
    places: list[tuple[Path, Owner, list[str], str]] = []
    for agent, folder in (("claude", ".claude"), ("codex", ".codex"), ("gemini", ".gemini"), ("copilot", ".github")):
        places += [(top / folder, "team", [agent], ""), (agent_home(agent), "user", [agent], "")]
    places.append((top / ".claude", "team", ["copilot"], ""))
    neutral = ["codex", "copilot", "gemini"]
    places += [(top / ".agents", "team", neutral, ""), (Path.home() / ".agents", "user", neutral, "")]
    places += [(folder, "plugin", ["claude"], plugin) for plugin, folder in _plugins()]
    for place, owner, agents, plugin in places:
        found: list[tuple[Path, FileKind]] = [(path, "skill") for path in survey.below(place / "skills", "SKILL.md", 1)]
        if agents == ["claude"]:
            found += [(path, "command") for path in survey.below(place / "commands", ".md", 2)]
            found += [(path, "agent") for path in survey.below(place / "agents", ".md", 1)]
        for path, kind in found:
            if file := survey.add(path, kind, owner):
                file.plugin = plugin
                for agent in agents:
                    survey.load(file, agent, "demand")


def _plugins() -> list[tuple[str, Path]]:
    listed = read_json_object(os.fspath(agent_home("claude") / "plugins" / "installed_plugins.json")).get("plugins")
    found = []
    for name, installs in listed.items() if isinstance(listed, dict) else ():
        latest = installs[-1] if isinstance(installs, list) and installs else installs
        for folder in _texts([latest.get("installPath")] if isinstance(latest, dict) else None):
            found.append((name.partition("@")[0], Path(folder)))
    return found


def _folder_glob(top: Path, path: Path) -> tuple[str, ...]:
    return (f"{path.parent.relative_to(top).as_posix()}/**",)


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, str) and item and "\0" not in item]
