"""What a conversation shows of the repository that it ran in, held against one project."""

from __future__ import annotations

import functools
import os
import posixpath
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from agent_retro.agents.model import Head, Session, Step
from agent_retro.base.git import git
from agent_retro.base.paths import from_top, is_rooted, portable
from agent_retro.base.projects import Project, checkout_remote, remote_name
from agent_retro.base.repository import common_git_folder, text_if_any

Likeness = Literal["proved", "likely", "unknown", "foreign"]

_HASH = re.compile(r"\b[0-9a-f]{7,40}\b")
_COMMITTED = re.compile(r"^\[[^\]\n]* ([0-9a-f]{7,40})\] ", re.MULTILINE)
_REFLOG = re.compile(r"^\w+ (\w+) [^\t]*\t(?:(commit)|checkout: moving from \S+ to (\S+))", re.MULTILINE)
_CLONED = re.compile(r"\w+ (\w+) [^\t]*\tclone: from (.+)")
_WORKSPACE = re.compile(r'"workspaceFolder"\s*:\s*"([^"]+)"')
_NEST = re.compile(r"/\.?(?:worktrees?|wt|trees)\Z")
_COMMON_BRANCHES = frozenset({"HEAD", "main", "master", "trunk", "dev", "develop", "staging", "release", "test"})
_TELLING_LINE = 40
"""A shorter line of code may stand in any project."""
_NEWEST_COMMITS = 50_000


class Verdict(msgspec.Struct, frozen=True, array_like=True):
    """With what could change it, so that a new commit does not have every stray read again."""

    likeness: Likeness
    missing: frozenset[int] = frozenset()
    """Checksums of the commits, branches and files that the conversation names and the repository lacks."""
    awaits_edits: bool = False
    """Its edits would prove it, if they came to stand in the project's files."""


class Clues:
    """Projects made from one template share files, old commits and often a name, so none of those proves it alone."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._top = portable(str(project.root))
        self.remote = checkout_remote(str(project.checkout))
        self.state = _checksum(git(project.checkout, "show-ref", "--head") or "")

    def could_change(self, verdict: Verdict) -> bool:
        """For one that was reached in another `state` of the repository."""
        return verdict.awaits_edits or not verdict.missing.isdisjoint(self._present)

    def verdict(self, session: Session, steps: Sequence[Step], head: Head) -> Verdict:
        calls = [step for step in steps if step.kind == "call" and step.status in ("ok", "pending")]
        filed = [step for step in calls if step.action in ("read", "edit", "write") and step.path]
        if self._top.startswith(session.root.rstrip("/") + "/"):
            return Verdict(self._from_above(session, filed))
        touched = {path: step for step in filed if not is_rooted(path := session.relative(step.path, step.cwd))}
        shared = touched.keys() & self._files
        commands = [step for step in calls if "git " in step.text and self._top not in step.text]
        printed = "\n".join(f"{step.text}\n{step.output}" for step in commands)
        seen, made = ({found[:7] for found in pattern.findall(printed)} for pattern in (_HASH, _COMMITTED))
        remote = remote_name(head.remote)
        if (remote and remote == self.remote) or (made & self._commits) - self._inherited:
            return Verdict("proved")
        missing = _checksums(seen, made, session.branches, touched) - self._present
        former = remote in self._project.remotes  # an old name, or the template that others were cloned from too
        named = self._is_named(session.root)
        gone = not os.path.isdir(session.root)
        on_own_commit = head.commit[:7] in self._own_commits
        if remote and self.remote and not (named or former):  # unless both were renamed since
            return Verdict("likely" if gone and on_own_commit else "foreign", missing)
        if len(touched) > 1 and len(shared) * 3 < len(touched):
            return Verdict("foreign", missing)
        branch = next((name for name in session.branches if name in self._branches), "")
        alike = sum("/" in path for path in shared) > 1 and len(shared) * 5 >= len(touched) * 4
        contained = session.root in self._containers
        written = [path for path in shared if touched[path].added] if named or branch or contained else []
        if (
            (seen & self._own_commits and not made)
            or (former and on_own_commit)
            or (branch and (named or alike or (gone and _is_only_for(branch, session.root))))
            or (contained and posixpath.basename(session.root) == self._project.root.name)
            or any(self._still_stands(path, touched[path]) for path in written)
        ):
            return Verdict("proved")
        likely = named or branch or alike or contained or former or seen & self._commits
        return Verdict("likely" if likely else "unknown", missing, bool(written))

    def _from_above(self, session: Session, filed: list[Step]) -> Likeness:
        """It was started in a folder that holds the project among others, so only the files say what it was for."""
        inside = [step for step in filed if not is_rooted(from_top(step.path, step.cwd or session.cwd, (self._top,)))]
        worked = any(step.action != "read" for step in inside)
        return "proved" if worked and len(inside) * 5 >= len(filed) * 4 else "foreign"

    def _is_named(self, folder: str) -> bool:
        """As in `shop-login`, `shop.worktrees/login` and `workspaces/shop/login`."""
        names = "|".join(map(re.escape, {self._project.name, self._project.root.name}))
        ending = "/".join([*folder.split("/")[-2:], folder.partition("worktrees/")[2]])
        return bool(re.search(rf"(?i)(?<![a-z0-9])(?:{names})(?![a-z0-9])", ending))

    def _still_stands(self, path: str, step: Step) -> bool:
        """Whether what the step wrote is in the project's file."""
        added = map(str.strip, step.added.splitlines())
        lines = [line for line in added if len(line) >= _TELLING_LINE and line not in step.removed]
        content = text_if_any(self._project.checkout, path) if lines else ""
        return bool(lines) and all(line in content for line in lines)

    @functools.cached_property
    def _present(self) -> frozenset[int]:
        return _checksums(self._commits, self._branches, _COMMON_BRANCHES, self._files)

    @functools.cached_property
    def _files(self) -> set[str]:
        return set(self._ask("ls-files"))

    @functools.cached_property
    def _commits(self) -> set[str]:
        return {commit[:7] for commit in self._ask("rev-list", "--all", "--reflog", f"-{_NEWEST_COMMITS}")}

    @functools.cached_property
    def _reflog(self) -> str:
        return text_if_any(common_git_folder(str(self._project.checkout)), "logs", "HEAD")

    @functools.cached_property
    def _inherited(self) -> set[str]:
        """Cloned from a remote that it has left since, as a project leaves its template."""
        cloned = _CLONED.match(self._reflog)
        if not cloned or remote_name(cloned[2]) == self.remote:
            return set()
        return {commit[:7] for commit in self._ask("rev-list", f"-{_NEWEST_COMMITS}", cloned[1])}

    @functools.cached_property
    def _own_commits(self) -> set[str]:
        """Made in this very checkout, and not cloned into it."""
        return {commit[:7] for commit, made, _ in _REFLOG.findall(self._reflog) if made}

    @functools.cached_property
    def _branches(self) -> set[str]:
        visited = {branch for _, _, branch in _REFLOG.findall(self._reflog) if branch}
        return telling_branches(self._project.checkout) | (visited - _COMMON_BRANCHES)

    @functools.cached_property
    def _containers(self) -> set[str]:
        """Where the project's dev containers mount it."""
        checkout, folders = self._project.checkout, set()
        for file in (*checkout.glob(".devcontainer.json"), *checkout.glob(".devcontainer/**/devcontainer.json")):
            for folder in _WORKSPACE.findall(text_if_any(file)) or [f"/workspaces/{checkout.name}"]:
                folders.add(folder.replace("${localWorkspaceFolderBasename}", checkout.name).rstrip("/"))
        return folders

    def _ask(self, *arguments: str) -> list[str]:
        return (git(self._project.checkout, *arguments) or "").splitlines()


def telling_branches(checkout: Path) -> set[str]:
    refs = git(checkout, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes") or ""
    return set(re.sub(r"refs/(?:heads|remotes/[^/]+)/", "", refs).split()) - _COMMON_BRANCHES


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))


def _checksums(*groups: Iterable[str]) -> frozenset[int]:
    return frozenset(_checksum(name) for group in groups for name in group)


def _is_only_for(branch: str, folder: str) -> bool:
    """A worktree that names no project, as `../round-tax` or `worktrees/oslo`, on a branch of more than one word."""
    above, name = posixpath.split(folder)
    nameless = name in (posixpath.basename(branch), branch.replace("/", "-")) or _NEST.search(above)
    return bool(nameless and re.search(r"[a-z][-_/][a-z]", branch))
