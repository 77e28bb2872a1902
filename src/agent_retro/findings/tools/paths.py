"""Paths that agents trip over: the same missing file or folder."""

from __future__ import annotations

import collections
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from agent_retro.findings.hits import Failed, assemble, code, commonest, failure_hit, session_count, shareable
from agent_retro.findings.model import FAINT, Finding, MissingPath
from agent_retro.history.history import History
from agent_retro.signals.failures import Failure

_LEAST_GUESSES = 3
_SCRATCH = re.compile(r"/(?:private/)?(?:tmp|var|dev|proc)/|.*/Temp/|.*[$*?{<]|-|\.git/|\.$")


def find_paths(history: History, failures: Sequence[Failed]) -> Iterator[Finding]:
    """A path that the instructions name gets its status, and with it its weight, later."""
    groups: dict[tuple[Path, str], list[Failed]] = collections.defaultdict(list)
    for session, failure in failures:
        if failure.cause != "path" or failure.strayed or _SCRATCH.match(failure.subject):
            continue
        if failure.command.startswith("git "):
            continue  # Git says the same of a branch, and of a file that it does not track.
        # A path means something only within its project.
        foreign = history.scope.all_projects and session.project_id != history.project.id
        top = Path(session.project) if foreign else history.project.checkout
        if not (failure.recovery and failure.recovery.kind == "created") and not os.path.lexists(top / failure.subject):
            groups[top, shareable(_missing_part(top, failure))].append((session, failure))
    for top, path in sorted(groups, reverse=True):
        # Files in a folder that is itself known to be missing.
        parents = ("/".join(path.split("/")[:end]) for end in range(1, path.count("/") + 1))
        if parent := next((name for name in parents if (top, name) in groups), None):
            groups[top, parent] += groups.pop((top, path))
    return (_missing(path, members) for (_, path), members in groups.items() if session_count(members) > 1)


def _missing_part(top: Path, failure: Failure) -> str:
    """The folder, where the file was found under the same name one level up or down; else the path."""
    wrong = failure.subject
    if failure.recovery and failure.recovery.kind == "path":
        folder = posixpath.dirname(wrong)
        above = posixpath.dirname(folder) == posixpath.dirname(failure.recovery.command) != folder
        if above and not os.path.lexists(top / folder):
            return folder
    return wrong


def _right_path(path: str, failure: Failure) -> str:
    if not failure.recovery or failure.recovery.kind != "path":
        return ""
    right, inside = shareable(failure.recovery.command), shareable(failure.subject)[len(path) :]
    return right.removesuffix(inside) if right.endswith(inside) else ""


def _missing(path: str, members: Sequence[Failed]) -> Finding:
    right = "".join(commonest(((session.id, _right_path(path, failure)) for session, failure in members), 1, least=2))
    title = f"Agents look for {code(path)}, which does not exist"
    lesson = ""
    if right:
        members = [member for member in members if _right_path(path, member[1]) == right]
        title = f"Agents look for {code(path)}; it is {code(right)}"
        lesson = f"There is no `{path}`; it is `{right}`."
    return assemble(
        "path",
        path,
        title,
        [failure_hit(*member, variant=path) for member in members],
        0.8 if right else FAINT if session_count(members) >= _LEAST_GUESSES else 0.1,
        detail=MissingPath(path, right),
        terms=[path],
        lesson=lesson,
        remedy="machine" if path.startswith(("~", "/")) else "instructions",
        trigger={"path": [path, f"{path}/**"]}
        | ({"chance": {"path": [path, f"{path}/**", right, f"{right}/**"]}} if right else {}),
    )
