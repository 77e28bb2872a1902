"""Which transcripts stay unread: those of excluded projects, and of sessions held under RETRO_DISABLE."""

from __future__ import annotations

import contextlib
import functools
import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from agent_retro.agents.model import Head, Session
from agent_retro.base.folders import recording_disabled
from agent_retro.base.paths import portable
from agent_retro.base.projects import checkout_remote, known_projects, remote_name
from agent_retro.base.repository import find_checkout, is_excluded, project_root
from agent_retro.base.withheld import hashed, withheld_sessions, withhold_excluded
from agent_retro.history.clues import telling_branches
from agent_retro.history.places import Place


class Exclusion:
    """Answers for the transcripts of one update.

    A folder that exists is judged by where it lies, so that excluding a scratch clone does not exclude its original.
    One that is gone is judged by whatever ties it to an excluded project, and stays out in case of doubt.
    """

    def __init__(self, excluded: Sequence[str], heads: Iterable[Head]) -> None:
        self._excluded, self._heads = tuple(excluded), list(heads)
        self.holds_folder = functools.cache(lambda folder: is_excluded(folder, self._excluded))
        self._remotes = {head.id: head.remote for head in self._heads}
        self._branches = functools.cache(lambda root: set(map(hashed, telling_branches(Path(root)))))
        self._withheld = withheld_sessions(excluded)
        # A fork repeats what its parent said, under an id of its own.
        self._anchors = {head.anchor for head in self._heads if head.anchor and self._is_withheld(head)}

    def bars(self, head: Head, place: Place) -> bool:
        return self._is_withheld(head) or head.anchor in self._anchors or self._covers(head, place, [head.branch])

    def hides(self, session: Session) -> bool:
        """For one that was stored before its project was excluded, or before retro could tell."""
        if not self._excluded:
            return False
        head = Head(session.agent, session.id, session.cwd, remote=self._remotes.get(session.id, ""))
        return self._covers(
            head, Place(session.root, session.project, session.project_id), list(map(hashed, session.branches))
        )

    def _covers(self, head: Head, place: Place, branches: list[str]) -> bool:
        if self.holds_folder(head.cwd) or self.holds_folder(place.project):
            return True
        if not self._excluded or not head.cwd or os.path.isdir(head.cwd):
            return False
        if remote := remote_name(head.remote):
            return remote in self._projects.values() or self.holds_folder(os.path.basename(remote))
        return not place.project_id and any(
            _is_named_after(head.cwd, root) or not self._branches(root).isdisjoint(branches) for root in self._projects
        )

    def remember_worktrees(self) -> None:
        """While they are there to say whose they are."""
        elsewhere = functools.cache(
            lambda folder: os.path.isdir(folder) and find_checkout(folder) not in (None, project_root(folder))
        )
        for head in self._heads if self._excluded and not recording_disabled() else ():
            if self.holds_folder(head.cwd) and elsewhere(head.cwd) and not self._is_withheld(head):
                with contextlib.suppress(OSError):
                    withhold_excluded(head.id, head.cwd, self._excluded)

    def _is_withheld(self, head: Head) -> bool:
        return bool(self._withheld) and any(hashed(name) in self._withheld for name in (head.id, head.parent))

    @functools.cached_property
    def _projects(self) -> dict[str, str]:
        """The remote of each excluded repository that is known or can be found, by its folder."""
        tops = [os.path.expanduser(entry) for entry in self._excluded]
        patterns = (
            os.path.join(top, *["*"] * depth, ".git") for top in tops if os.path.isabs(top) for depth in range(3)
        )
        folders = {os.path.dirname(marker) for pattern in patterns for marker in glob.glob(pattern)}
        folders |= {head.cwd for head in self._heads if self.holds_folder(head.cwd) and os.path.isdir(head.cwd)}
        roots = {project_root(folder) for folder in folders if find_checkout(folder)}
        known = {root: "".join(entry["remotes"][-1:]) for entry in known_projects().values() for root in entry["roots"]}
        found = known | {root: checkout_remote(root) for root in roots}
        return {root: remote for root, remote in found.items() if self.holds_folder(root)}


def _is_named_after(folder: str, root: str) -> bool:
    """As tools and people name a worktree of `shop`: `worktrees/a1/shop`, `workspaces/shop/task` or `shop-task`."""
    *above, name = portable(root).split("/")
    own = set(portable(folder).split("/")).difference(above)
    return any(re.fullmatch(re.escape(name) + "([-_.].*)?", part) for part in own)
