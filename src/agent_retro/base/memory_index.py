"""Where Claude Code keeps its memory, and how much of an index it loads. The SessionStart hook uses this."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from agent_retro.base.errors import RetroError
from agent_retro.base.repository import find_checkout, project_root
from agent_retro.base.text import read_text

INDEX_NAME = "MEMORY.md"
_MAX_FOLDER_NAME = 200
_JSON_COMMENT = r'("(?:\\.|[^"\\])*"?)|//.*|/\*[\s\S]*?(?:\*/|\Z)|,(?=\s*[]}])'


class Budget(NamedTuple):
    """How much of a file loads. `lines` is 0 where only the size counts."""

    lines: int
    size: int
    unit: str


NATIVE_BUDGET = Budget(200, 25_000, "characters")
ROLE_BUDGET = Budget(0, 32 * 1024, "bytes")


class Measure(NamedTuple):
    """A file against its budget. `cut` is the number of the first line that never loads, or 0."""

    budget: Budget
    lines: int
    size: int
    cut: int

    @property
    def share(self) -> float:
        return max(self.size / self.budget.size, self.lines / self.budget.lines if self.budget.lines else 0.0)

    def describe(self) -> str:
        size = f"{self.size:,} of {self.budget.size:,} {self.budget.unit}"
        return f"{self.lines:,} of {self.budget.lines} lines, {size}" if self.budget.lines else size


def claude_home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude")))


def claude_settings(checkout: str) -> dict[str, Any]:
    """The user's, the project's and the local settings, the later winning. A broken file counts for nothing."""
    merged: dict[str, Any] = {}
    for path in (
        os.path.join(claude_home(), "settings.json"),
        os.path.join(checkout, ".claude", "settings.json"),
        os.path.join(checkout, ".claude", "settings.local.json"),
    ):
        for key, value in read_json_object(path).items():
            earlier = merged.get(key)
            merged[key] = earlier + value if isinstance(earlier, list) and isinstance(value, list) else value
    return merged


def read_json_object(path: str, *, comments: bool = False) -> dict[str, Any]:
    """Another program's settings; empty where they are missing or broken, as that program would have it."""
    try:
        text = read_text(path)
        settings = json.loads(re.sub(_JSON_COMMENT, r"\1", text) if comments else text)
    except (RetroError, ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def default_memory_folder(root: str) -> str:
    """The folder that the client derives from the path of a project's main checkout."""
    raw = root.encode("utf-16-le", "surrogatepass")
    units = [raw[index] | raw[index + 1] << 8 for index in range(0, len(raw), 2)]
    name = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(name) > _MAX_FOLDER_NAME:
        name = f"{name[:_MAX_FOLDER_NAME]}-{_path_hash(units)}"
    return os.path.join(claude_home(), "projects", name, "memory")


def native_memory(root: str, settings: dict[str, Any]) -> tuple[str, bool]:
    """The project's memory folder, which may not exist, and whether memory is switched on."""
    chosen = settings.get("autoMemoryDirectory")
    folder = os.path.expanduser(chosen) if isinstance(chosen, str) and "\0" not in chosen else ""
    variables = {**os.environ, **(settings["env"] if isinstance(settings.get("env"), dict) else {})}
    disabled = str(variables.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "")).lower() in ("1", "true", "yes", "on")
    enabled = settings.get("autoMemoryEnabled") is not False and not disabled
    return os.path.normpath(folder) if os.path.isabs(folder) else default_memory_folder(root), enabled


def role_folders(checkout: str) -> list[str]:
    """Each `.agents/memory/<role>` of the project."""
    top = os.path.join(checkout, ".agents", "memory")
    try:
        folders = [os.path.join(top, name) for name in sorted(os.listdir(top)) if not name.startswith(".")]
    except OSError:
        return []
    return list(filter(os.path.isdir, folders))


def front_matter_end(lines: Sequence[str]) -> int:
    """How many lines the front matter takes, with its fences; 0 where there is none."""
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if not lines or lines[start].strip() != "---":
        return 0
    return next((index + 1 for index in range(start + 1, len(lines)) if lines[index].rstrip() in ("---", "...")), 0)


def fenced_lines(lines: Sequence[str]) -> set[int]:
    """The indexes of the lines in code blocks, with their fences."""
    inside: set[int] = set()
    fence = ""
    for index, line in enumerate(lines):
        mark = re.match(r"\s*(`{3,}|~{3,})(.*)", line) if "```" in line or "~~~" in line else None
        if fence:
            inside.add(index)
            if mark and mark[1].startswith(fence) and not mark[2].strip():
                fence = ""
        elif mark and "`" not in mark[2]:
            fence = mark[1]
            inside.add(index)
    return inside


def hidden_lines(lines: Sequence[str]) -> set[int]:
    """The indexes of the lines that Claude Code removes: front matter, and comments on lines of their own."""
    hidden = set(range(front_matter_end(lines)))
    fenced = fenced_lines(lines)
    opened = -1
    for index in range(len(hidden), len(lines)):
        line = lines[index].strip()
        if opened < 0 and line.startswith("<!--") and index not in fenced:
            opened = index
        if opened >= 0 and "-->" in line:
            hidden.update(range(opened, index + (not line.partition("-->")[2])))
            opened = -1
    return hidden


def measure(lines: Sequence[str], budget: Budget) -> Measure:
    """A file loads in whole lines from the top. Characters are UTF-16 units, as the client counts them."""
    native = budget.unit == "characters"
    hidden = hidden_lines(lines) if native else set()
    filled = [index for index, line in enumerate(lines) if index not in hidden and line.strip()]
    counted, size, cut = 0, 0, 0
    for index in range(filled[0], filled[-1] + 1) if filled else ():
        if index in hidden:
            continue
        encoded = lines[index].encode("utf-16-le" if native else "utf-8", "replace")
        size += len(encoded) // (2 if native else 1) + bool(counted)
        counted += 1
        if not cut and (size > budget.size or 0 < budget.lines < counted):
            cut = index + 1
    return Measure(budget, counted, size, cut)


def indexes_over_budget(folder: str) -> list[tuple[str, Measure]]:
    """The path and measure of each memory index, of the project around the folder, that loads only in part."""
    root = project_root(folder)
    checkout = find_checkout(folder) or root
    memory, enabled = native_memory(root, claude_settings(checkout))
    places = [(memory, NATIVE_BUDGET)] if enabled else []
    over = []
    for place, budget in [*places, *((role, ROLE_BUDGET) for role in role_folders(checkout))]:
        path = os.path.join(place, INDEX_NAME)
        try:
            measured = measure(read_text(path).split("\n"), budget)
        except RetroError:
            continue
        if measured.cut:
            over.append((path, measured))
    return over


def _path_hash(units: list[int]) -> str:
    value = 0
    for unit in units:
        value = (value * 31 + unit) & 0xFFFFFFFF
    value = min(value, 2**32 - value)  # the magnitude of the signed number
    digits = ""
    while value or not digits:
        value, digit = divmod(value, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits
