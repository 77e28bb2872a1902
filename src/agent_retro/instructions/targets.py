"""Which files a proposal may write."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.base.git import git
from agent_retro.base.projects import Project
from agent_retro.base.repository import common_git_folder
from agent_retro.base.text import harmless
from agent_retro.instructions.model import Instructions, located

_LONGEST_LINK = 1024


def resolved(project: Project, name: str | Path) -> Path:
    """The real path. One that starts in the project must end in it, and none may lie in a git folder."""
    text = os.fspath(name)
    if not text or "\n" in text or harmless(text) != text:
        raise RetroError(f"{text!r} is not a file name.")
    path = located(project, name)
    real = _real(path)
    if path.is_relative_to(project.checkout) and not real.is_relative_to(project.checkout):
        raise RetroError(f"{text} leads out of the project, to {real}. retro does not write there.")
    in_git = any(part.lower().rstrip(". ") == ".git" for part in real.parts)
    if in_git or real.is_relative_to(_real(common_git_folder(os.fspath(project.checkout)))):
        raise RetroError(f"{text} lies in git's own folder. retro does not write there.")
    return real


def checked_target(instructions: Instructions, name: str | Path) -> Path:
    """The real path of a file in the project, in its memory or data folder, or among the user's own instructions."""
    real = resolved(instructions.project, name)
    file = instructions.file(real)
    if file and file.owner == "plugin" and not real.is_relative_to(instructions.project.checkout):
        raise RetroError(f"{name} belongs to the plugin {file.plugin}, whose next update would overwrite the change.")
    if real.is_relative_to(instructions.project.checkout) or _is_users(instructions, real):
        return real
    raise RetroError(f"{name} lies outside the project and is none of your own instruction files.")


def is_shared(instructions: Instructions, path: Path) -> bool:
    """Whether the team gets this file through the repository."""
    inside = path.is_relative_to(instructions.project.checkout)
    return inside and ".local." not in path.name and not _is_users(instructions, path)


def link_as_text(path: Path) -> bool:
    """Whether git tracks the file as a link, and has written the link's target into it, as it does on Windows."""
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > _LONGEST_LINK:
        return False
    return (git(path.parent, "ls-files", "--stage", "--", f":(literal){path.name}") or "").startswith("120000")


def uses_agents_folder(project: Project) -> bool:
    """A folder that holds only skills is where Codex looks for them, and no sign of a team's way of working."""
    try:
        names = set(os.listdir(project.checkout / ".agents"))
    except OSError:
        return False
    return not names or not names <= {"skills", "plugins"}


def _is_users(instructions: Instructions, path: Path) -> bool:
    if path.is_relative_to(_real(instructions.project.data)):
        return True
    file = instructions.file(path)
    if file and file.owner == "user" and file.kind != "instructions":  # a skill or a rule, perhaps behind a link
        return True
    loadings = instructions.loadings.values()
    own = (_real(file) for loading in loadings for group in loading.user_files for file in group)
    folders = [instructions.memory_folder, *(skills for loading in loadings for skills in loading.user_skills)]
    folders += [Path(rules.path) for loading in loadings for rules in loading.user_rules]
    return path in own or (path.suffix == ".md" and any(path.is_relative_to(_real(folder)) for folder in folders))


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def unused_path(folder: Path, stem: str, suffix: str, spared: Collection[str] = ()) -> Path:
    path, number = folder / f"{stem}{suffix}", 1
    while os.path.lexists(path) or path.name in spared:
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path
