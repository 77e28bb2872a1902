"""From the folder that a session ran in to its working tree and its project, also when that folder is gone."""

from __future__ import annotations

import functools
import glob
import os
import re
from collections.abc import Iterable

import msgspec

from agent_retro.agents.model import Head
from agent_retro.base.paths import WORKTREE_FOLDERS, portable
from agent_retro.base.projects import Project, find_project, has_remote, known_projects, new_id, remote_name
from agent_retro.base.repository import common_git_folder, find_checkout, made_at, text_if_any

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
        self._known = known_projects()
        self._made_at = functools.cache(made_at)

    def of(self, head: Head, written: float) -> Place:
        """`written` is when its file last changed."""
        if not head.cwd:
            return Place()
        key = head.cwd, remote_name(head.remote)
        if key not in self._answers:
            self._answers[key] = self._in_worktree(portable(head.cwd), self._find(*key))
        place = self._answers[key]
        last_sign = head.started if head.remote else max(head.started, written)
        if place.project_id and head.started and last_sign < self._made_at(place.project):
            return self._earlier_tenant(place, key[1])
        return place

    def _earlier_tenant(self, place: Place, remote: str) -> Place:
        """The session is older than the repository in its folder. That may be a new clone, or another project."""
        remotes = self._known.get(place.project_id, {}).get("remotes", [])
        if remote and (not remotes or os.path.basename(remote) in map(os.path.basename, remotes)):
            return place
        if remote:
            named = self._named(remote)
            roots = self._known.get(named, {}).get("roots") or [remote]
            return Place(place.root, portable(roots[-1]), named or new_id(place.root, remote, self._known))
        tenants = (key for key, entry in self._known.items() if place.project in map(portable, entry["roots"]))
        return Place(place.root, place.project, next(tenants, place.project_id))

    def _named(self, remote: str) -> str:
        having = (key for key, entry in self._known.items() if remote in entry["remotes"] and has_remote(entry, remote))
        return next(having, "")

    def _in_worktree(self, folder: str, place: Place) -> Place:
        """A removed worktree may be named after its branch, slashes included. Sessions start at its top."""
        nest = f"{place.root}/.worktrees/"
        tops = (other for other in self._others if other.startswith(nest) and (folder + "/").startswith(other + "/"))
        return msgspec.structs.replace(place, root=next(tops, place.root))

    def _find(self, cwd: str, remote: str) -> Place:
        folder = portable(cwd).rstrip("/") or "/"
        local = os.path.isabs(cwd) and "\0" not in cwd
        if local and (checkout := find_checkout(cwd)):
            project, self._known = find_project(checkout), known_projects()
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
        named = self._named(remote)
        for project_id, entry in self._known.items():
            moved = [root for root in map(portable, entry["roots"]) if (folder + "/").startswith(root + "/")]
            # A project that is still in its place would have been found above, so what it holds there is not its own.
            left = moved and entry["commits"] and not os.path.exists(f"{moved[0]}/.git")
            foreign = remote and entry["remotes"] and remote not in entry["remotes"]
            if entry["roots"] and (project_id == named or (left and not foreign)):
                return Place(moved[0] if moved else top, portable(entry["roots"][-1]), project_id)
        return Place(top, top)

    @functools.cached_property
    def _removed_worktrees(self) -> list[str]:
        """Git remembers a deleted worktree until it is pruned."""
        shared = common_git_folder(str(self._current.checkout))
        pointers = map(text_if_any, glob.glob(os.path.join(glob.escape(shared), "worktrees", "*", "gitdir")))
        return [portable(folder) for folder in map(os.path.dirname, pointers) if folder]

    def _guess_top(self, folder: str) -> str:
        if worktree := _CODEX_WORKTREE.match(folder):
            return worktree[0]
        for nest in WORKTREE_FOLDERS:
            folder = folder.partition("/" + nest)[0]
        above = (other for other in self._others if folder.startswith(other + "/"))
        return next((other for other in above if not _HOME_OR_ABOVE.fullmatch(other)), folder)
