"""Paths as they are compared: the same in a transcript and in a hook, on any system and in any worktree."""

from __future__ import annotations

import posixpath

WORKTREE_FOLDERS = (".claude/worktrees/", ".worktrees/")


def portable(path: str) -> str:
    """Forward slashes, and one spelling for a Windows drive."""
    path = path.replace("\\", "/")
    return path[0].upper() + path[1:] if path[1:3] == ":/" else path


def is_rooted(path: str) -> bool:
    """Whether a portable path means the same from any folder. From the top of the project, that is one outside it."""
    return path.startswith(("/", "~", "$")) or path[1:3] == ":/"


def from_top(path: str, cwd: str, tops: tuple[str, ...]) -> str:
    """The path from the first of the portable `tops` that holds it; absolute if none does."""
    if not path:
        return ""
    path = portable(path)
    if not is_rooted(path):
        path = posixpath.join(portable(cwd), path)
    path = posixpath.normpath(path)
    for top in tops:
        if top and (path + "/").startswith(top + "/"):
            inside = path[len(top) + 1 :]
            for nest in WORKTREE_FOLDERS:
                if inside.startswith(nest):
                    inside = inside[len(nest) :].partition("/")[2]
            return inside or "."
    return path
