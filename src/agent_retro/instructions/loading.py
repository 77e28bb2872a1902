"""Which files each agent loads, and when."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Mapping
from pathlib import Path

from agent_retro.agents.known import AGENTS
from agent_retro.agents.loading import Loading
from agent_retro.base.memory_index import INDEX_NAME, NATIVE_BUDGET, ROLE_BUDGET, Budget, measure, role_folders
from agent_retro.base.projects import Project
from agent_retro.instructions.launch import Launch
from agent_retro.instructions.model import FileKind, InstructionFile, Instructions, Load, Skip
from agent_retro.instructions.survey import Survey

BRIEFING_NAME = "project_briefing.md"


def load_instructions(project: Project, planned: Mapping[Path, bytes | None] | None = None) -> Instructions:
    """Everything that the agents are told in this project. With `planned`, as it would be after those writes."""
    loadings = {name: agent.loading(project) for name, agent in AGENTS.items()}
    names = {
        name
        for loading in loadings.values()
        for name in (*loading.names, *loading.skills, *(rules.path for rules in loading.rules))
    }
    survey = Survey(project, planned or {}, names)
    # What is the user's own for one agent stays so, though another finds it in the project.
    for path in (path for loading in loadings.values() for group in loading.user_files for path in group):
        survey.add(path, "instructions", "user")
    for agent, loading in loadings.items():
        _native_memory(survey, agent, loading)
    _team_folder(survey)

    @functools.cache
    def launch(agent: str, folder: str) -> Launch:
        return Launch(survey, loadings[agent], project.checkout / folder)

    for agent in loadings:
        for file, load in launch(agent, "").loads.items():
            file.loading[agent] = load
        for file, skip in launch(agent, "").skips.items():
            file.skips[agent] = skip
    for file in survey.files.values():
        file.comments_dropped_by = {agent for agent, loading in loadings.items() if loading.drops_comments}
    return Instructions(project, list(survey.files.values()), loadings, lambda *start: launch(*start).loads)


def _native_memory(survey: Survey, agent: str, loading: Loading) -> None:
    if not (folder := loading.memory):
        return
    for path in survey.below(folder, ".md", 2):
        if not (file := survey.add(path, _memory_kind(folder, path), "personal")):
            continue
        if not loading.memory_enabled:
            file.skips[agent] = Skip("excluded", "native memory is switched off")
        elif file.kind == "index":
            _load_index(file, agent, Load("start"), NATIVE_BUDGET)
        else:
            file.loading[agent] = Load("demand")


def _team_folder(survey: Survey) -> None:
    """No client loads `.agents/` by itself: a team's roles and imports do."""
    top = survey.project.checkout
    on_demand = dict.fromkeys(AGENTS, Load("demand"))
    for name in ("conventions.md", "workflow.md"):
        if file := survey.add(top / ".agents" / name, "team", "team"):
            file.loading.update(on_demand)
    for folder in map(Path, role_folders(os.fspath(top))):
        for path in survey.below(folder, ".md", 2):
            if file := survey.add(path, _memory_kind(folder, path), "team"):
                file.role = folder.name
                file.loading.update(on_demand)
                for agent in AGENTS if file.kind == "index" else ():
                    _load_index(file, agent, Load("demand"), ROLE_BUDGET)


def _memory_kind(folder: Path, path: Path) -> FileKind:
    if path == folder / INDEX_NAME:
        return "index"
    if re.fullmatch(r"\d{4}-?\d\d-?\d\d", path.stem) or path.relative_to(folder).parts[0] in ("daily", "logs"):
        return "log"
    return "briefing" if path.name == BRIEFING_NAME else "entry"


def _load_index(file: InstructionFile, agent: str, load: Load, budget: Budget) -> None:
    measured = measure(file.document.lines, budget)
    file.loading[agent] = load._replace(cut=measured.cut)
    if measured.cut:
        file.skips[agent] = Skip("past limit", f"it stops before line {measured.cut} ({measured.describe()})")
