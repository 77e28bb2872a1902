"""What Claude Code loads."""

import functools
import os
from pathlib import Path

from agent_retro.agents.claude import home
from agent_retro.agents.loading import EVERY_FOLDER, Loading, RuleFolder, texts
from agent_retro.base.memory_index import claude_settings, native_memory, read_json_object
from agent_retro.base.projects import Project


def loading(project: Project) -> Loading:
    settings = claude_settings(os.fspath(project.checkout))
    memory, memory_enabled = native_memory(os.fspath(project.root), settings)
    return Loading(
        files=[["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"], ["AGENTS.md", ".claude/AGENTS.md"]],
        choice="session",
        user_files=[[home() / "CLAUDE.md"]],
        rules=[RuleFolder(".claude/rules", like_gitignore=True)],
        user_rules=[RuleFolder(os.fspath(home() / "rules"), like_gitignore=True)],
        above=EVERY_FOLDER,
        skips_main_checkout=True,
        below="path",
        imports=4,
        import_bound=functools.cache(lambda launch: None if _allows_outside_imports(project, launch) else launch),
        not_imported=[".mdc"],
        drops_comments=True,
        excluded=texts(settings.get("claudeMdExcludes")),
        excluded_setting="claudeMdExcludes",
        memory=Path(memory),
        memory_enabled=memory_enabled,
        skills=[".claude/skills"],
        user_skills=[home() / "skills"],
        commands=True,
        plugins=_plugins(),
        settings=[".claude/settings.json"],
    )


def _allows_outside_imports(project: Project, launch: Path) -> bool:
    """The client asks once, and keeps the answer with the project."""
    folder = home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    known = read_json_object(os.fspath(folder / ".claude.json")).get("projects")
    answers = [known.get(path.as_posix()) for path in (project.root, launch)] if isinstance(known, dict) else []
    return any(isinstance(answer, dict) and answer.get("hasClaudeMdExternalIncludesApproved") for answer in answers)


def _plugins() -> dict[str, Path]:
    listed = read_json_object(os.fspath(home() / "plugins" / "installed_plugins.json")).get("plugins")
    found = {}
    for name, installs in listed.items() if isinstance(listed, dict) else ():
        latest = installs[-1] if isinstance(installs, list) and installs else installs
        for folder in texts(latest.get("installPath") if isinstance(latest, dict) else None):
            found[name.partition("@")[0]] = Path(folder, "skills")
    return found
