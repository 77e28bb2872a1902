"""What Pi loads."""

from agent_retro.agents.loading import EVERY_FOLDER, Loading, shared_skills
from agent_retro.agents.pi import home
from agent_retro.base.projects import Project

_NAMES = ("AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD")


def loading(project: Project) -> Loading:
    return Loading(
        files=[[name] for name in _NAMES],
        user_files=[[home() / name] for name in _NAMES],
        above=EVERY_FOLDER,
        skills=[".pi/skills", ".agents/skills"],
        user_skills=[home() / "skills", shared_skills()],
        skill_depth=6,
        settings=[".pi/settings.json"],
    )
