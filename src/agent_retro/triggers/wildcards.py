"""The only kind of pattern that a trigger has. Nothing here backtracks, so no pattern can hang it."""

from __future__ import annotations

from agent_retro.base.paths import is_rooted

MAX_DEPTH = 256


def fits(glob: str, text: str) -> bool:
    """Whether all of the text fits, with `*` for any run of characters."""
    if "*" not in glob:
        return glob == text
    first, *middle, last = glob.split("*")
    position, end = len(first), len(text) - len(last)
    if end < position or not text.startswith(first) or not text.endswith(last):
        return False
    for piece in middle:
        found = text.find(piece, position, end)
        if found < 0:
            return False
        position = found + len(piece)
    return True


def occurrences(glob: str, text: str) -> int:
    """How many lines hold the pattern. One that spans lines counts once."""
    around = f"*{glob}*"
    if not fits(around, text):
        return 0
    return 1 if "\n" in glob else sum(fits(around, line) for line in text.split("\n"))


def path_fits(glob: str, path: str) -> bool:
    """`*` stays within a name and `**` spans folders. `*.py` means any folder, and `docs/` all that is below it.

    Paths are from the top of the project. One outside it fits only a glob that is absolute too.
    """
    if is_rooted(path) != is_rooted(glob) or path.count("/") > MAX_DEPTH:
        return False
    if glob.endswith("/"):
        glob += "**"
    elif "*" in glob and "/" not in glob:
        glob = f"**/{glob}"
    names = path.split("/")
    reached = {0}
    for part in glob.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fits(part, names[at])}
        if not reached:
            return False
    return len(names) in reached
