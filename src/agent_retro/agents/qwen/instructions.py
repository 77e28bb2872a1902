"""What Qwen Code loads."""

import os

from agent_retro.agents.gemini.instructions import context_names
from agent_retro.agents.loading import EVERY_FOLDER, Loading, RuleFolder, shared_skills
from agent_retro.agents.qwen import home
from agent_retro.base.projects import Project


def loading(project: Project) -> Loading:
    names = context_names(project.checkout / ".qwen") or context_names(home()) or ["QWEN.md", "AGENTS.md"]
    return Loading(
        files=[names],
        user_files=[[home() / name for name in names]],
        extra=[".qwen/QWEN.local.md"],
        rules=[RuleFolder(".qwen/rules", only_at_top=True)],
        user_rules=[RuleFolder(os.fspath(home() / "rules"))],
        above=1 if (project.checkout / ".git").exists() else EVERY_FOLDER,
        imports=5,
        import_bound=lambda launch: project.checkout,
        skills=[".qwen/skills", ".agents/skills"],
        user_skills=[home() / "skills", shared_skills()],
        skills_above=False,
        settings=[".qwen/settings.json"],
    )
