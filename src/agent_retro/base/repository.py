"""What a folder's `.git` says, read without starting git. On the hook's path."""

from __future__ import annotations

import os


def find_checkout(folder: str) -> str | None:
    """The top of the working tree that holds the folder."""
    folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder


def git_folder(checkout: str) -> str:
    """The folder that holds this working tree's HEAD."""
    marker = os.path.join(checkout, ".git")
    pointer = _first_line(marker)
    return os.path.normpath(os.path.join(checkout, pointer[7:].strip())) if pointer.startswith("gitdir:") else marker


def common_git_folder(checkout: str) -> str:
    """The folder that all worktrees of a repository share."""
    own = git_folder(checkout)
    return os.path.normpath(os.path.join(own, _first_line(os.path.join(own, "commondir"))))


def project_root(folder: str) -> str:
    """The main checkout of the folder's repository, also from a worktree; outside git, the folder itself."""
    checkout = find_checkout(folder)
    if checkout is None:
        return os.path.realpath(folder)
    common = common_git_folder(checkout)
    if common == git_folder(checkout):
        return checkout
    return os.path.realpath(os.path.dirname(common) if os.path.basename(common) in (".git", ".bare") else common)


def is_excluded(folder: str, excluded: list[str] | tuple[str, ...]) -> bool:
    """Whether the folder, or the project that it is a worktree of, lies in one of the excluded folders or globs."""
    if not excluded or not folder:
        return False
    import fnmatch

    places = {folder, os.path.realpath(folder), project_root(folder)} if os.path.isabs(folder) else {folder}
    for entry in map(os.path.expanduser, excluded):
        for top in {entry, os.path.realpath(entry)} if os.path.isabs(entry) else {entry, "*/" + entry}:
            prefix = _comparable(top)
            for place in map(_comparable, places):
                if place.startswith(prefix) or fnmatch.fnmatchcase(place, prefix + "*"):
                    return True
    return False


def _comparable(path: str) -> str:
    return os.path.normcase(path).replace("\\", "/").rstrip("/") + "/"


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip()
    except OSError:
        return ""
