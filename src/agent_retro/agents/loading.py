"""How an agent finds its instructions and skills. `instructions/launch.py` plays these facts through."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

EVERY_FOLDER = sys.maxsize


class RuleFolder(NamedTuple):
    """Files of rules, which load at the start unless their front matter lists paths under `key`."""

    path: str
    suffix: str = ".md"
    key: str = "paths"
    always: str = ""
    """Where this is set, a file loads at the start only if that key is true, and with neither key on request."""
    only_at_top: bool = False
    like_gitignore: bool = False
    """A path with no slash before its end fits in every folder."""


class Loading(msgspec.Struct, frozen=True):
    """What holds for one agent in one project, with its settings read. A relative path starts at any of its folders."""

    files: Sequence[Sequence[str]] = ()
    """Groups of names. It loads the files of the first group that has any. A lesson prefers the earlier names."""
    choice: Literal["folder", "start", "session"] = "folder"
    """The group is chosen in each folder; once for all that load at the start; or once for subfolders as well."""
    user_files: Sequence[Sequence[Path]] = ()
    """Likewise, for every project."""
    extra: Sequence[str] = ()
    """Globs, from the top of the project, for further files that load at the start."""
    rules: Sequence[RuleFolder] = ()
    user_rules: Sequence[RuleFolder] = ()
    above: int = 0
    """How many folders above the project it reads."""
    skips_main_checkout: bool = False
    """In a worktree that lies inside the main checkout, it takes only personal files from there."""
    below: Literal["path", "launch"] = "launch"
    """A subfolder's files load once a file there is touched, or only in a session that was started there."""
    also_below: Sequence[str] = ()
    """Names that load in that way alone, and never at the start."""
    imports: int = 0
    """How many `@` imports deep it goes."""
    import_bound: Callable[[Path], Path | None] = lambda launch: None
    """For a session's folder, the one beyond which the imports of the project's files are not followed."""
    without_imports: Sequence[str] = ()
    """The names of files whose imports it does not follow."""
    not_imported: Sequence[str] = ()
    """The endings of files that it does not import."""
    drops_comments: bool = False
    limit: int | None = None
    """The bytes that the project's files share, from the top down."""
    limit_setting: str = ""
    excluded: Sequence[str] = ()
    """Globs for the absolute paths that `excluded_setting` keeps out."""
    excluded_setting: str = ""
    memory: Path | None = None
    """The folder of its own memory for this project."""
    memory_enabled: bool = True
    skills: Sequence[str] = (".agents/skills",)
    """A new skill goes to the first, unless the project keeps `.agents/skills` and that is listed."""
    user_skills: Sequence[Path] = ()
    skills_above: bool = True
    """A session that is started in a subfolder still has the project's skills."""
    skill_depth: int = 1
    commands: bool = False
    """Beside each folder of skills lie `commands` and `agents`."""
    plugins: Mapping[str, Path] = {}
    """By plugin, its folder of skills."""
    settings: Sequence[str] = ()
    """The project's own files of settings and hooks."""

    @property
    def names(self) -> list[str]:
        return [name for group in self.files for name in group]

    @property
    def shared_names(self) -> list[str]:
        """Those under which a new file can be made for the team: not a person's own, and no override."""
        return [name for name in self.names if name.endswith(".md") and name.rpartition("/")[2].count(".") == 1]


def shared_skills() -> Path:
    """The user's skills for all agents."""
    return Path.home() / ".agents" / "skills"


def texts(value: object) -> list[str]:
    """A setting that holds a text or a list of them; what is neither counts for nothing."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item and "\0" not in item]
