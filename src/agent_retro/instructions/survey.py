"""The instruction files found so far, and the ways to look for more without walking a whole repository."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from agent_retro.base.git import git
from agent_retro.base.projects import Project
from agent_retro.instructions.markdown import imports
from agent_retro.instructions.model import FileKind, InstructionFile, Owner, When, shown_name

MAX_FOLDERS = 300
MAX_IMPORT_DEPTH = 5
NESTED_NAMES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")

_FOREIGN = {"node_modules", "vendor", "venv", "target", "dist", "build", "site-packages", "__pycache__", "testdata"}
_EAGERNESS: tuple[When, ...] = ("start", "path", "demand")


class Survey:
    """`planned` holds files as they would be after a change, None for a deleted one, by their real path."""

    def __init__(self, project: Project, planned: Mapping[Path, bytes | None]) -> None:
        self.project = project
        self.planned = planned
        self.files: dict[Path, InstructionFile] = {}

    def has(self, path: Path) -> bool:
        if self.planned and (real := Path(os.path.realpath(path))) in self.planned:
            return self.planned[real] is not None
        return os.path.isfile(path)

    def add(self, path: Path, kind: FileKind, owner: Owner) -> InstructionFile | None:
        if not self.has(path):
            return None
        real = Path(os.path.realpath(path))
        if real not in self.files:
            name = shown_name(self.project, real)
            self.files[real] = InstructionFile(real, name, kind, owner, content=self.planned.get(real))
        return self.files[real]

    def load(self, file: InstructionFile, agent: str, when: When, *, depth: int = 0) -> None:
        """Note that the agent loads the file, and with a `depth` also what the file imports."""
        if agent in file.loads and _EAGERNESS.index(file.loads[agent]) <= _EAGERNESS.index(when):
            return
        file.loads[agent] = when
        file.reasons.pop(agent, None)
        for name in imports(file.document.lines) if depth else ():
            path = file.path.parent / os.path.expanduser(name)
            inside = Path(os.path.realpath(path)).is_relative_to(self.project.checkout)
            if agent == "copilot" and (name.startswith(("/", "~")) or (file.owner == "team" and not inside)):
                continue
            if imported := self.add(path, "instructions", file.owner if inside else "user"):
                imported.globs = imported.globs or (file.globs if when == "path" else ())
                self.load(imported, agent, when, depth=depth - 1)

    def below(self, folder: Path, suffix: str, depth: int) -> list[Path]:
        """The files whose names end so, at most `depth` folders down."""
        found = set(_walk(folder, (suffix,), depth, skip_foreign=False))
        if self.planned:
            real = Path(os.path.realpath(folder))
            found |= {
                folder / path.relative_to(real)
                for path in self.planned
                if path.is_relative_to(real) and path.name.endswith(suffix)
                if len(path.relative_to(real).parts) <= depth + 1
            }
        return sorted(filter(self.has, found))

    def nested(self, name: str) -> list[Path]:
        """Files of that name in the project's subfolders: all that git tracks, and others near the top."""
        return [path for path in self._nested if path.name == name and path.parent != self.project.checkout]

    @cached_property
    def _nested(self) -> list[Path]:
        top = self.project.checkout
        patterns = [f"*/{name}" for name in NESTED_NAMES]
        listed = git(top, "ls-files", "-z", "--", *patterns, timeout=5) if (top / ".git").exists() else None
        tracked = [name.split("/") for name in (listed or "").split("\0") if name]
        found = {top.joinpath(*parts) for parts in tracked if not any(map(_is_foreign, parts))}
        found.update(_walk(top, NESTED_NAMES, 2, skip_foreign=True))
        found.update(path for path in self.planned if path.is_relative_to(top) and path.name in NESTED_NAMES)
        return sorted(found)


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
                elif entry.is_dir(follow_symlinks=not skip_foreign):
                    queue.append((entry.path, level + 1))
    return found
