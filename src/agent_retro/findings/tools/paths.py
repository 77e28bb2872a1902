"""Paths that agents trip over: the same missing file or folder, or the same file too large to read."""

from __future__ import annotations

import collections
import functools
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from agent_retro.findings.model import FAINT, Finding
from agent_retro.findings.tools.hits import Failed, assemble, code, commonest, failure_hit, session_count, shareable
from agent_retro.signals.failures import Failure

_LEAST_GUESSES = 3
_SCRATCH = re.compile(r"/(?:private/)?(?:tmp|var|dev|proc)/|.*/Temp/|.*[$*?{<]|-|\.git/|\.$")
_GENERATED = re.compile(r"([^/]+)/(?=[a-z_-]*\d)(?:[a-z]+_)?[\da-z]{8,}(\.\w+)$")
"""A file that is named by an id is another each time, and is known by its folder and its ending."""


def find_paths(failures: Sequence[Failed], checkout: Path) -> Iterator[Finding]:
    """A path that the instructions name gets its status, and with it its weight, later."""
    exists = functools.cache(lambda path: os.path.lexists(checkout / path))
    groups: dict[tuple[str, str], list[Failed]] = collections.defaultdict(list)
    for session, failure in failures:
        path = failure.subject
        if failure.cause == "size" and (generated := _GENERATED.search(path)):
            groups["size", f"{generated[1]}/*{generated[2]}"].append((session, failure))
            continue
        if failure.cause not in ("path", "size") or failure.strayed or _SCRATCH.match(path):
            continue
        if failure.cause == "size":
            groups["size", shareable(path)].append((session, failure))
        elif not (failure.recovery and failure.recovery.kind == "created") and not exists(path):
            groups["path", shareable(_missing_part(failure))].append((session, failure))
    for cause, path in sorted(groups, reverse=True):
        # Files in a folder that is itself known to be missing.
        parents = ("/".join(path.split("/")[:end]) for end in range(1, path.count("/") + 1))
        if cause == "path" and (parent := next((one for one in parents if (cause, one) in groups), None)):
            groups[cause, parent] += groups.pop((cause, path))
    for (cause, path), members in groups.items():
        if cause == "size" and session_count(members) >= 2:
            yield _too_large(path, members)
        elif cause == "path" and session_count(members) >= 2:
            yield _missing(path, members)


def _missing_part(failure: Failure) -> str:
    """The folder, where the file was found under the same name one level up or down; else the path."""
    wrong = failure.subject
    if failure.recovery and failure.recovery.kind == "path":
        folder = posixpath.dirname(wrong)
        if posixpath.dirname(folder) == posixpath.dirname(failure.recovery.command) != folder:
            return folder
    return wrong


def _right_path(path: str, failure: Failure) -> str:
    if failure.recovery and failure.recovery.kind == "changed":
        # The same command worked with a name that goes on: `Shop.Api` for `Shop`.
        longer = re.search(rf"(?<!\S){re.escape(path)}[._-][\w.-]+(?=[\s/]|$)", failure.recovery.call)
        return longer[0] if longer and longer[0] not in failure.call else ""
    if not failure.recovery or failure.recovery.kind != "path":
        return ""
    right, inside = shareable(failure.recovery.command), shareable(failure.subject)[len(path) :]
    return right.removesuffix(inside) if right.endswith(inside) else ""


def _short(path: str) -> str:
    return code(path if len(path) <= 44 else "…" + path[-43:])


def _missing(path: str, members: Sequence[Failed]) -> Finding:
    right = "".join(commonest(((session.id, _right_path(path, one)) for session, one in members), 1, least=2))
    title = f"Agents look for {_short(path)}, which does not exist"
    lesson = ""
    if right:
        title = f"Agents look for {_short(path)}; it is {_short(right)}"
        lesson = f"There is no `{path}`; it is `{right}`."
    # `ls` and `test` ask whether a path is there, and get their answer.
    probes = sum(one.purpose == "list" for _, one in members) * 2 >= len(members)
    confidence = 0.8 if right else 0.15 if probes or session_count(members) < _LEAST_GUESSES else 0.4
    return assemble(
        "path",
        path,
        title,
        [failure_hit(*member, variant=path) for member in members],
        confidence,
        subject={"path": path, "correct_path": right},
        terms=[path],
        lesson=lesson,
        remedy="machine" if path.startswith(("~", "/")) else "instructions",
        trigger={"path": [path, f"{path}/**"]}
        | ({"chance": {"path": [path, f"{path}/**", right, f"{right}/**"]}} if right else {}),
    )


def _too_large(path: str, members: Sequence[Failed]) -> Finding:
    return assemble(
        "failure",
        f"size\0{path}",
        f"Agents try to read all of {_short(path)}, which is too large",
        [failure_hit(*member) for member in members],
        0.45 if session_count(members) >= _LEAST_GUESSES else FAINT,
        subject={"category": "size", "file": path, "signature": members[0][1].signature},
        terms=[posixpath.basename(path), "large"],
        lesson=f"`{path}` is too large to read whole: search it, and read a range.",
        trigger={
            "read": [f"**/{path}", f"/**/{path}"] if "*" in path else path,
            "error": f"size: {posixpath.basename(path)}",
        },
    )
