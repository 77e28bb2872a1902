"""Memory entries that the repository has left behind."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from agent_retro.base.git import git
from agent_retro.base.projects import Project
from agent_retro.instructions.memory import entry_body
from agent_retro.instructions.model import InstructionFile
from agent_retro.instructions.wording import forbids

_MOST_PATHS = 300
_PATH = re.compile(r"(?<![\w./~:@-])(?:\./)?((?:\.?\w[\w.-]*/)+[\w.-]*\w|\.?\w[\w-]*\.[A-Za-z]\w{0,5})(?![\w/*{<-])")
_KNOWS_IT_IS_GONE = re.compile(r"\b(?:removed|deleted|renamed|moved|replaced|gone|formerly|used to|old|legacy)\b", re.I)


class Staleness(NamedTuple):
    gone: list[str]
    """Paths that the entry names, and that a commit took out of the repository."""
    certain: bool
    """They were deleted and not renamed, and the entry names no path that is still there."""


def stale_entries(project: Project, entries: Sequence[InstructionFile]) -> dict[InstructionFile, Staleness]:
    """A path that git never knew proves nothing: it may be an example, a build's output or another project's."""
    named = {entry: _named_paths(entry) for entry in entries}
    missing = {path for paths in named.values() for path in paths if not os.path.lexists(project.checkout / path)}
    left = _departed(project, sorted(missing)[:_MOST_PATHS])
    stale = {}
    for entry, paths in named.items():
        if gone := [path for path in paths if path in left]:
            stale[entry] = Staleness(gone, missing.issuperset(paths) and all(left[path] for path in gone))
    return stale


def _named_paths(entry: InstructionFile) -> list[str]:
    claims = (line for line in entry_body(entry) if not forbids(line) and not _KNOWS_IT_IS_GONE.search(line))
    return list(dict.fromkeys(path for line in claims for path in _PATH.findall(line[:2000])))


def _departed(project: Project, paths: list[str]) -> dict[str, bool]:
    """Those that the repository once held, each with whether no file of its name is left anywhere."""
    if not paths:
        return {}
    pathspecs = [f":(literal){path}" for path in paths]
    log = git(project.checkout, "log", "--diff-filter=D", "--no-renames", "--name-only", "--format=", "--", *pathspecs)
    deleted = (log or "").split("\n")
    names = {part for name in (git(project.checkout, "ls-files") or "").split("\n") for part in name.split("/")}
    return {
        path: path.rpartition("/")[2] not in names
        for path in paths
        if any(name == path or name.startswith(path + "/") for name in deleted)
    }
