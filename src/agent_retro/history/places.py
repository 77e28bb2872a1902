"""From the folder that a session ran in to its working tree and its project, also when that folder is gone."""

from __future__ import annotations

import functools
import glob
import os
import re
from collections.abc import Iterable

import msgspec

from agent_retro.base.paths import WORKTREE_FOLDERS, portable
from agent_retro.base.projects import Project, find_project, known_projects, remote_name
from agent_retro.base.repository import common_git_folder, find_checkout

_CODEX_WORKTREE = re.compile(r".*/\.codex/worktrees/[^/]+/[^/]+")
_HOME_OR_ABOVE = re.compile(r"(?:[A-Z]:)?(?:/[^/]*)?|(?:[A-Z]:)?/(?:Users|home)/[^/]+")


class Place(msgspec.Struct, frozen=True):
    root: str = ""
    project: str = ""
    project_id: str = ""


class Places:
    """Answers for the folders of one update. `others` are the folders of all sessions that it knows of."""

    def __init__(self, current: Project, others: Iterable[str]) -> None:
        self._current = current
        self._others = sorted({portable(folder) for folder in others if folder}, key=len)
        self._answers: dict[tuple[str, str], Place] = {}

    def of(self, cwd: str, remote: str) -> Place:
        if (cwd, remote) not in self._answers:
            self._answers[cwd, remote] = self._in_worktree(portable(cwd), self._find(cwd, remote)) if cwd else Place()
        return self._answers[cwd, remote]

    def _in_worktree(self, folder: str, place: Place) -> Place:
        """A removed worktree may be named after its branch, slashes included. Sessions start at its top."""
        nest = f"{place.root}/.worktrees/"
        tops = (other for other in self._others if other.startswith(nest) and (folder + "/").startswith(other + "/"))
        return msgspec.structs.replace(place, root=next(tops, place.root))

    def _find(self, cwd: str, remote: str) -> Place:
        folder = portable(cwd).rstrip("/") or "/"
        local = os.path.isabs(cwd) and "\0" not in cwd
        if local and (checkout := find_checkout(cwd)):
            project = find_project(checkout)
            # The transcript's own spelling of the top, which may lead through a link
            inside = portable(os.path.relpath(os.path.realpath(cwd), checkout))
            top = folder.removesuffix("/" + inside) if inside == "." or folder.endswith("/" + inside) else checkout
            return Place(portable(top), portable(str(project.root)), project.id)
        if local and os.path.isdir(cwd):
            return Place(folder, portable(os.path.realpath(cwd)))
        for worktree in self._removed_worktrees:
            if (folder + "/").startswith(worktree + "/"):
                return Place(worktree, portable(str(self._current.root)), self._current.id)
        top = self._guess_top(folder)
        for project_id, entry in known_projects().items():
            moved = [root for root in map(portable, entry["roots"]) if (folder + "/").startswith(root + "/")]
            if (remote and remote_name(remote) in entry["remotes"]) or (moved and entry["commits"]):
                return Place(moved[0] if moved else top, portable(entry["roots"][-1]), project_id)
        return Place(top, top)

    @functools.cached_property
    def _removed_worktrees(self) -> list[str]:
        """Git remembers a deleted worktree until it is pruned."""
        folders = []
        shared = common_git_folder(str(self._current.checkout))
        for pointer in glob.glob(os.path.join(glob.escape(shared), "worktrees", "*", "gitdir")):
            with open(pointer, encoding="utf-8", errors="replace") as file:
                folders.append(portable(os.path.dirname(file.readline().strip())))
        return [folder for folder in folders if folder]

    def _guess_top(self, folder: str) -> str:
        if worktree := _CODEX_WORKTREE.match(folder):
            return worktree[0]
        for nest in WORKTREE_FOLDERS:
            folder = folder.partition("/" + nest)[0]
        above = (other for other in self._others if folder.startswith(other + "/"))
        return next((other for other in above if not _HOME_OR_ABOVE.fullmatch(other)), folder)
