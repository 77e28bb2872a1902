"""The files of a checkout as git knows them: what is there, what has left, and where it went."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from agent_retro.base.git import git

_MOST_PATHS = 300


class Tree:
    def __init__(self, top: Path) -> None:
        self.top = top
        listing = git(top, "ls-files", "-z", "-t", "--cached", "--deleted", "--others", "--exclude-standard") or ""
        rows = [row.partition(" ") for row in listing.split("\0") if row]
        self.removed = {path for tag, _, path in rows if tag == "R"}
        """Deleted from the working tree, and not yet from git."""
        self.files = sorted({path.rstrip("/") for _, _, path in rows} - self.removed)

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        paths: dict[str, set[str]] = defaultdict(set)
        for path in self.files:
            while path and path not in paths[posixpath.basename(path)]:
                paths[posixpath.basename(path)].add(path)
                path = posixpath.dirname(path)
        return paths

    def ending_in(self, end: str) -> list[str]:
        """The files and folders that it could be short for."""
        return sorted(path for path in self._by_name.get(posixpath.basename(end), ()) if f"/{path}".endswith(f"/{end}"))

    def is_ignored(self, path: str) -> bool:
        return bool(git(self.top, "check-ignore", "--no-index", "--", path, f"{path}/"))

    def departed(self, paths: Iterable[str]) -> dict[str, str]:
        """Those that the repository once held, each with the name that git last gave it, or ""."""
        wanted = sorted(set(paths))[:_MOST_PATHS]
        changes = ("-M", "--diff-filter=DR", "--name-status", "--format=", "--no-show-signature")
        log = wanted and git(self.top, "log", "--full-diff", *changes, "--", *(f":(literal){path}" for path in wanted))
        staged = wanted and git(self.top, "diff", *changes[:3], "HEAD", "--")
        moves = dict.fromkeys(self.removed, "")
        for row in reversed(f"{staged or ''}\n{log or ''}".split("\n")):
            _, old, new, *_ = *row.split("\t"), "", ""
            moves[old] = new
        found = {}
        for path in wanted:
            if below := {old[len(path) :]: new for old, new in moves.items() if f"{old}/".startswith(f"{path}/")}:
                homes = {new.removesuffix(rest) for rest, new in below.items() if new and new.endswith(rest)}
                found[path] = homes.pop() if len(homes) == 1 else ""
        return found
