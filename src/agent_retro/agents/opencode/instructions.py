"""What OpenCode loads."""

import os
from pathlib import Path

from agent_retro.agents.loading import Loading, shared_skills, texts
from agent_retro.agents.opencode import home
from agent_retro.base.memory_index import read_json_object
from agent_retro.base.projects import Project

_SETTINGS = ("opencode.json", "opencode.jsonc")


def loading(project: Project) -> Loading:
    folders = (home(), project.checkout, project.checkout / ".opencode")
    settings = [read_json_object(os.fspath(folder / name), comments=True) for folder in folders for name in _SETTINGS]
    claude = Path.home() / ".claude"
    return Loading(
        files=[["AGENTS.md"], ["CLAUDE.md"], ["CONTEXT.md"]],
        choice="start",
        user_files=[[home() / "AGENTS.md"], [claude / "CLAUDE.md"]],
        extra=[glob for part in settings for glob in texts(part.get("instructions")) if "://" not in glob],
        below="path",
        skills=[".opencode/skills", ".agents/skills", ".claude/skills"],
        user_skills=[home() / "skills", claude / "skills", shared_skills()],
        skill_depth=6,
        settings=_SETTINGS,
    )
