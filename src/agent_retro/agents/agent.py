"""What retro knows of a coding agent."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from agent_retro.agents.loading import Loading
    from agent_retro.base.projects import Project

Lack = Literal["times", "results", "tokens"]


@dataclass(frozen=True)
class Agent:
    """Every command loads these records, so they import nothing heavy."""

    name: str
    """As in `--agent` and in JSON."""
    title: str
    """As its makers call it."""
    home: Callable[[], Path]
    """The folder of the user's own settings, instructions and skills."""
    history: Callable[[], list[Path]]
    """The folders and files in which it keeps its sessions."""
    reader: str
    """The module with its `sniff` and `Reader` (see `readers.Format`), which is imported when a file needs it."""
    lacks: tuple[Lack, ...] = ()
    """What its transcripts never hold. Nothing may be concluded from the absence of these."""
    guarded: bool = True
    """The plugin's hooks run in it."""
    loads: str = ""
    """The module with its `loading`, a function from the project to a `Loading`: its instruction files and skills."""

    def loading(self, project: Project) -> Loading:
        from agent_retro.agents.loading import Loading

        return import_module(self.loads).loading(project) if self.loads else Loading()

    def is_installed(self) -> bool:
        return self.home().is_dir() or any(path.exists() for path in self.history())


def chosen_folder(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else the usual one."""
    return Path(os.path.expanduser(os.environ.get(variable) or default))
