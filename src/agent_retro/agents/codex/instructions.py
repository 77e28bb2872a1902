"""What Codex loads."""

import os
from pathlib import Path
from typing import Any

from agent_retro.agents.codex import home
from agent_retro.agents.loading import Loading, shared_skills, texts
from agent_retro.agents.source import text_beside
from agent_retro.base.projects import Project
from agent_retro.base.toml import parse_toml

_LIMIT = 32 * 1024


def loading(project: Project) -> Loading:
    config = _config(home())
    if _is_trusted(project, config):
        config |= _config(project.checkout / ".codex")
    limit = config.get("project_doc_max_bytes")
    names = ["AGENTS.override.md", "AGENTS.md", *texts(config.get("project_doc_fallback_filenames"))]
    # An empty override is passed over in its home, though not in a project.
    override = home() / names[0]
    return Loading(
        files=[[name] for name in names],
        user_files=[[override]] * bool(text_beside(override).strip()) + [[home() / "AGENTS.md"]],
        limit=limit if isinstance(limit, int) else _LIMIT,
        limit_setting="project_doc_max_bytes in ~/.codex/config.toml, or in a trusted project's .codex/config.toml",
        skills=[".codex/skills", ".agents/skills"],
        user_skills=[home() / "skills", shared_skills()],
        skill_depth=6,
        settings=[".codex/config.toml", ".codex/hooks.json"],
    )


def _is_trusted(project: Project, config: dict[str, Any]) -> bool:
    listed = config.get("projects")
    levels = {
        os.path.realpath(folder): entry.get("trust_level")
        for folder, entry in (listed.items() if isinstance(listed, dict) else ())
        if isinstance(entry, dict) and "\0" not in folder
    }
    return (levels.get(os.fspath(project.checkout)) or levels.get(os.fspath(project.root))) == "trusted"


def _config(folder: Path) -> dict[str, Any]:
    text = text_beside(folder / "config.toml")
    try:
        return parse_toml(text) if text else {}
    except ValueError:
        return {}
