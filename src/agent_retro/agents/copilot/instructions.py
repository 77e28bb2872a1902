"""What Copilot CLI loads."""

import os

from agent_retro.agents.copilot import home
from agent_retro.agents.loading import Loading, RuleFolder, shared_skills
from agent_retro.base.projects import Project


def loading(project: Project) -> Loading:
    return Loading(
        files=[[".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"]],
        user_files=[[home() / "copilot-instructions.md"]],
        rules=[RuleFolder(".github/instructions", ".instructions.md", "applyTo"), RuleFolder(".claude/rules")],
        user_rules=[RuleFolder(os.fspath(home() / "instructions"), ".instructions.md", "applyTo")],
        below="path",
        also_below=[".claude/CLAUDE.md"],
        imports=10,
        import_bound=lambda launch: project.checkout,
        without_imports=["GEMINI.md"],
        skills=[".github/skills", ".agents/skills", ".claude/skills"],
        user_skills=[home() / "skills", shared_skills()],
        skill_depth=6,
    )
