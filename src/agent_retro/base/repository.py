"""What a folder's `.git` says, read without starting git. On the hook's path."""

from __future__ import annotations

import os


def find_checkout(folder: str) -> str | None:
    """The top of the working tree that holds the folder."""
    top = folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(top, ".git")):
        parent = os.path.dirname(top)
        if parent == top:
            return None
        top = parent
    # A home folder that is a repository of dotfiles does not make one project of everything in it.
    if top != folder and top == os.path.realpath(os.path.expanduser("~")) and not _tracks(top, folder):
        return None
    return top


def _tracks(checkout: str, folder: str) -> bool:
    inside = os.fsencode(os.path.relpath(folder, checkout).replace(os.sep, "/"))
    try:
        with open(os.path.join(git_folder(checkout), "index"), "rb") as file:
            # A name follows its length, of which the first byte is 0; without that, `code` is found in `.vscode`.
            return any(before[-2:-1] == b"\0" for before in file.read().split(inside + b"/")[:-1])
    except OSError:
        return False


def made_at(checkout: str) -> float:
    """When the repository was made or cloned here, which moving it does not change; 0 if nothing says."""
    try:
        return os.path.getmtime(os.path.join(common_git_folder(checkout), "description"))
    except OSError:
        return 0.0


def git_folder(checkout: str) -> str:
    """The folder that holds this working tree's HEAD."""
    marker = os.path.join(checkout, ".git")
    pointer = text_if_any(marker).partition("\n")[0]
    return os.path.normpath(os.path.join(checkout, pointer[7:].strip())) if pointer.startswith("gitdir:") else marker


def common_git_folder(checkout: str) -> str:
    """The folder that all worktrees of a repository share."""
    own = git_folder(checkout)
    return os.path.normpath(os.path.join(own, text_if_any(own, "commondir")))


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


def text_if_any(*parts: str | os.PathLike[str], tail: int = 16_000_000) -> str:
    """Of a file in a repository, or of its last `tail` bytes; nothing if it is missing or cannot be read."""
    if not os.path.isfile(path := os.path.join(*parts)):
        return ""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - tail))
            return file.read().decode("utf-8", "replace").replace("\r\n", "\n").strip()
    except OSError:
        return ""
