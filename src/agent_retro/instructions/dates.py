"""Since when a line has stood in the instructions."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable

from agent_retro.base.atomic import write_atomic
from agent_retro.base.folders import recording_disabled
from agent_retro.base.git import git
from agent_retro.base.memory_index import read_json_object
from agent_retro.base.projects import Project
from agent_retro.instructions.markdown import links
from agent_retro.instructions.model import InstructionFile, Line
from agent_retro.state.stores import LINE_DATES

_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+).*?^committer-time (\d+)$", re.M | re.S)


def line_dates(project: Project, lines: Iterable[Line]) -> dict[Line, float]:
    """A time by which each line surely stood there as it reads now; 0 where nothing tells.

    That is its commit. Outside git it is when the file was last saved, as of the first time that retro asked.
    """
    by_file: dict[InstructionFile, list[Line]] = defaultdict(list)
    for line in lines:
        by_file[line.file].append(line)
    if not by_file:
        return {}
    stored = read_json_object(os.fspath(LINE_DATES.path(project.id)))
    ours = stored.get("version", LINE_DATES.version) == LINE_DATES.version and isinstance(stored.get("lines", {}), dict)
    known: dict[str, float] = dict(stored.get("lines", {})) if ours else {}
    dates = {}
    for file, wanted in by_file.items():
        committed = _committed(project, file, wanted)
        for line in wanted:
            key = hashlib.sha256(f"{file.name}\0{line.text.strip()}".encode("utf-8", "replace")).hexdigest()[:16]
            if line.number not in committed and key not in known:
                known[key] = _saved(line)
            dates[line] = min(filter(None, (committed.get(line.number), known.get(key))), default=0.0)
    if ours and known != stored.get("lines", {}) and not recording_disabled():
        with contextlib.suppress(OSError):  # in a sandbox, the file's own time has to do
            content = json.dumps({"version": LINE_DATES.version, "lines": known}).encode()
            write_atomic(project.make_data() / "line-dates.json", content)
    return dates


def line_date(project: Project, line: Line) -> float:
    return line_dates(project, [line])[line]


def first_mention(project: Project, file: InstructionFile, text: str) -> float:
    """When a commit first put the text into the file, however its line was reworded since; 0 where none did."""
    if not file.path.is_relative_to(project.checkout):
        return 0.0
    times = git(project.checkout, "log", "--no-textconv", "--format=%ct", f"-S{text}", "--", f":(literal){file.name}")
    return float(min(map(int, re.findall(r"^\d+$", times or "", re.M)), default=0))


def _committed(project: Project, file: InstructionFile, lines: list[Line]) -> dict[int, float]:
    if not file.path.is_relative_to(project.checkout):
        return {}
    ranges = [f"-L{number},{number}" for number in sorted({line.number for line in lines})]
    blamed = git(project.checkout, "blame", "--line-porcelain", "--no-textconv", "-w", "-M", *ranges, "--", file.name)
    return {int(number): float(time) for commit, number, time in _BLAMED.findall(blamed or "") if commit.strip("0")}


def _saved(line: Line) -> float:
    """An index is saved with every new entry, so its line is as old as the entry that it points to."""
    entries = [line.file.path.parent / link.target for link in links(line.text)] if line.file.kind == "index" else []
    times = []
    for path in (line.file.path, *entries):
        with contextlib.suppress(OSError, ValueError):
            times.append(os.stat(path).st_mtime)
    return min(times, default=0.0)
