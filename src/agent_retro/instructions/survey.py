"""The instruction files found so far, and the ways to look for more without walking a whole repository."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from agent_retro.base.git import git
from agent_retro.base.projects import Project
from agent_retro.instructions.model import FileKind, InstructionFile, Owner, is_home, shown_name

MAX_FOLDERS = 300

_FOREIGN = {"node_modules", "vendor", "venv", "target", "dist", "build", "site-packages", "__pycache__", "testdata"}


class Survey:
    """`planned` holds files as they would be after a change, None for a deleted one, by their real path.

    `names` are those of the files and folders that any agent looks for in a folder.
    """

    def __init__(self, project: Project, planned: Mapping[Path, bytes | None], names: Collection[str]) -> None:
        self.project = project
        self.planned = planned
        self.names = names
        self._is_home = is_home(project)
        self.files: dict[Path, InstructionFile] = {}
        self._added: dict[Path, InstructionFile | None] = {}
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self._below: dict[tuple[Path, str, int], list[Path]] = {}

    def has(self, path: Path) -> bool:
        if self.planned and (real := Path(os.path.realpath(path))) in self.planned:
            return self.planned[real] is not None
        return os.path.isfile(path)

    def add(self, path: Path, kind: FileKind, owner: Owner | None = None) -> InstructionFile | None:
        """A file keeps the kind and the owner with which it was first added. Without an owner, its place decides."""
        if path not in self._added:
            self._added[path] = None
            if self.has(path):
                real, owner = Path(os.path.realpath(path)), owner or self._owner(path)
                file = InstructionFile(
                    real, shown_name(self.project, real), kind, owner, content=self.planned.get(real)
                )
                self._added[path] = self.files.setdefault(real, file)
        return self._added[path]

    def _owner(self, path: Path) -> Owner:
        """What lies in the home folder itself reaches the projects below it too."""
        if self._is_home or not path.is_relative_to(self.project.checkout):
            return "user"
        return "personal" if ".local." in path.name else "team"

    def spellings(self, folder: Path, name: str) -> list[Path]:
        """What lies in the folder under that name, in any case of its letters."""
        found = [folder]
        for part in name.casefold().split("/"):
            found = [above / entry for above in found for entry in self._listing(above).get(part, ())]
        return found

    def below(self, folder: Path, suffix: str, depth: int) -> list[Path]:
        """The files whose names end so, at most `depth` folders down."""
        if (folder, suffix, depth) not in self._below:
            found = set(_walk(folder, (suffix,), depth, skip_foreign=False))
            if self.planned:
                real = Path(os.path.realpath(folder))
                found |= {
                    folder / path.relative_to(real)
                    for path in self.planned
                    if path.is_relative_to(real) and path.name.endswith(suffix)
                    if len(path.relative_to(real).parts) <= depth + 1
                }
            self._below[folder, suffix, depth] = sorted(filter(self.has, found))
        return self._below[folder, suffix, depth]

    @cached_property
    def subfolders(self) -> dict[str, Path]:
        """By name, those that hold one of `names`: all that git tracks, and others near the top. Parents first."""
        top = self.project.checkout
        starts = tuple({name.partition("/")[0] for name in self.names})
        patterns = [f"*/{name}*" for name in self.names]
        listed = git(top, "ls-files", "-z", "--", *patterns, timeout=5) if (top / ".git").exists() else None
        near = [*_walk(top, starts, 2, skip_foreign=True), *self.planned]
        paths = [name.split("/") for name in (listed or "").split("\0")]
        paths += [list(path.relative_to(top).parts) for path in near if path.is_relative_to(top)]
        found = {tuple(parts[:depth]) for parts in paths for depth, part in enumerate(parts) if part in starts}
        own = (parts for parts in sorted(found) if parts and not any(map(_is_foreign, parts)))
        return {"/".join(parts): top.joinpath(*parts) for parts in own}

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            names = {path.relative_to(folder).parts[0] for path in self.planned if folder in path.parents}
            with contextlib.suppress(OSError):
                names.update(os.listdir(folder))
            self._listings[folder] = {}
            for name in sorted(names):
                self._listings[folder].setdefault(name.casefold(), []).append(name)
        return self._listings[folder]


def _is_foreign(name: str) -> bool:
    return name.startswith(".") or name in _FOREIGN


def _walk(top: Path, suffixes: tuple[str, ...], depth: int, *, skip_foreign: bool) -> list[Path]:
    found = []
    queue = [(os.fspath(top), 0)]
    most = MAX_FOLDERS if skip_foreign else MAX_FOLDERS * 10
    for folder, level in queue:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith(suffixes):
                    found.append(Path(entry.path))
                elif level >= depth or len(queue) >= most or (skip_foreign and _is_foreign(entry.name)):
                    continue
                elif entry.name != "node_modules" and entry.is_dir(follow_symlinks=not skip_foreign):
                    queue.append((entry.path, level + 1))
    return found
