"""The tasks that a folder defines for its task runners, and so the other ways to run a check."""

from __future__ import annotations

import contextlib
import json
import re
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.base.text import read_text
from agent_retro.base.toml import parse_toml
from agent_retro.shell import Command, parse
from agent_retro.triggers.commands import runs
from agent_retro.triggers.derivation import command_pattern, listed

NODE_RUNNERS = ("npm", "pnpm", "yarn", "bun")
TASK_FILES = {
    **dict.fromkeys(NODE_RUNNERS, ("package.json",)),
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    "mise": ("mise.toml", ".mise.toml"),
}
_RECIPE = re.compile(r"^@?(\w[\w./ -]*)(?:[^\n:=#]*):(?!=)([^\n#]*).*((?:\n[ \t].*)*)", re.M)
# Each of these goals runs the tests, under the build tool or its wrapper script.
_RUN_TESTS = {"mvn": ("test", "package", "verify", "install"), "gradle": ("test", "check", "build")}
_MOST_SPELLINGS = 12


def tasks_in(folder: Path, runner: str) -> dict[str, str]:
    """By name, each as a script that also runs the tasks that it depends on. Empty where the file cannot be read."""
    for name in TASK_FILES.get(runner, ()):
        with contextlib.suppress(RetroError, ValueError, AttributeError, TypeError, RecursionError):
            return _tasks(read_text(folder / name), runner)
    return {}


def _tasks(text: str, runner: str) -> dict[str, str]:
    if runner in NODE_RUNNERS:
        return {name: str(script) for name, script in json.loads(text).get("scripts", {}).items()}
    if runner == "mise":
        tables = parse_toml(text).get("tasks", {})
        return {name: _mise_script(task if isinstance(task, dict) else {"run": task}) for name, task in tables.items()}
    return {
        name: "\n".join([*(f"{runner} {other}" for other in needed.split()), re.sub(r"(?m)^\s+[@-]*", "", recipe)])
        for names, needed, recipe in _RECIPE.findall(text)
        for name in names.split()
    }


def _mise_script(task: dict[str, object]) -> str:
    return "\n".join([*(f"mise run {other}" for other in listed(task.get("depends"))), *listed(task.get("run"))])


def spellings(check: Command, folder: Path) -> list[str]:
    """Values for `command` that each run the check: itself, the one command behind it, the tasks that include it."""
    found = [command_pattern(check)]
    tool = check.program.removesuffix("w")
    if tool in _RUN_TESTS:
        goals = _RUN_TESTS[tool] if check.subcommand == ("test",) else check.subcommand
        found += [f"{program} {goal}" for program in (tool, f"{tool}w") for goal in goals]
        found += [f"{check.program} *:{goal}" for goal in check.subcommand if tool == "gradle"]
    node = check.program if check.program in NODE_RUNNERS else "npm"
    scripts = {
        f"{runner} {'run ' * (runner in (node, 'mise'))}{name}": parse(script)
        for runner in (node, "make", "just", "mise")
        for name, script in tasks_in(folder, runner).items()
    }
    for task, script in scripts.items():
        if len(script) == 1 and script[0].purpose == check.purpose and _runs_any(found[:1], parse(task)):
            found.append(command_pattern(script[0]))
    for _ in range(2):  # `ci` runs `check`, which runs `lint`
        found += [task for task, script in scripts.items() if _runs_any(found, script) and task not in found]
    return list(dict.fromkeys(found))[:_MOST_SPELLINGS]


def _runs_any(patterns: list[str], script: tuple[Command, ...]) -> bool:
    return any(runs(parse(pattern), script, at) for pattern in patterns for at in range(len(script)))
