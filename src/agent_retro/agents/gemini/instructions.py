"""What Gemini CLI loads."""

import os
from pathlib import Path

from agent_retro.agents.gemini import home
from agent_retro.agents.loading import Loading, shared_skills, texts
from agent_retro.base.memory_index import read_json_object
from agent_retro.base.projects import Project


def loading(project: Project) -> Loading:
    names = [*(context_names(project.checkout / ".gemini") or context_names(home())), "GEMINI.md"]
    return Loading(
        files=[names],
        user_files=[[home() / name for name in names]],
        below="path",
        imports=5,
        import_bound=lambda launch: project.checkout,
        skills=[".gemini/skills", ".agents/skills"],
        user_skills=[home() / "skills", shared_skills()],
        skills_above=False,
        settings=[".gemini/settings.json"],
    )


def context_names(folder: Path) -> list[str]:
    """The names of instruction files that the settings in this folder give."""
    settings = read_json_object(os.fspath(folder / "settings.json"), comments=True)
    context = settings.get("context")
    return texts((context.get("fileName") if isinstance(context, dict) else None) or settings.get("contextFileName"))
