"""What Cursor loads, by others' accounts: no test runs it. It keeps the user's own rules in no file."""

from agent_retro.agents.cursor import home
from agent_retro.agents.loading import Loading, RuleFolder, shared_skills
from agent_retro.base.projects import Project


def loading(project: Project) -> Loading:
    return Loading(
        files=[["AGENTS.md", "CLAUDE.md"]],
        extra=[".cursorrules"],
        rules=[RuleFolder(".cursor/rules", ".mdc", "globs", always="alwaysApply")],
        below="path",
        skills=[".cursor/skills", ".agents/skills", ".claude/skills"],
        user_skills=[home() / "skills", shared_skills()],
        settings=[".cursor/hooks.json"],
    )
