"""Codex's tools as actions, and their outputs as results."""

from __future__ import annotations

import re
import shlex
from typing import Any
from urllib.parse import unquote

from agent_retro.agents.model import Refuser, Step
from agent_retro.agents.recorder import Result
from agent_retro.agents.source import loose_json, mapping, sequence, string, text_of
from agent_retro.agents.tools import ACTIONS, PATCHED_FILE, as_one_call, call_step, diff_step, patch_steps

SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_STRING = r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
_SCRIPT_COMMAND = re.compile(r"""\b(?:cmd|command)["']?\s{0,9}:\s{0,9}""" + _STRING, re.DOTALL)
_SCRIPT_FOLDER = re.compile(r"""\bworkdir["']?\s{0,9}:\s{0,9}""" + _STRING)
_SCRIPT_PATCH = re.compile(r"""(?=["'`]\*\*\* Begin Patch)""" + _STRING, re.DOTALL)
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^(?:Process running with session|Script running with cell) ID (\d+)$", re.MULTILINE)
_HEADERS = ("Chunk ID", "Command: ", "Exit code", "Wall time", "Script ", "Process ")
_REFUSALS: list[tuple[re.Pattern[str], Refuser]] = [
    (re.compile(r"blocked by \w+ hook"), "hook"),
    (
        re.compile(r"(?:command|patch) rejected by user|user (?:rejected|cancelled) MCP|Rejected\(\W*rejected by user"),
        "person",
    ),
    (re.compile(r"approval required by policy|approval policy is Never"), "nobody"),
    (re.compile(r"action was rejected|rejected: |blocked by policy|Rejected\("), "rule"),
]
_MAX_CELL_CALLS = 50
_FAILED = re.compile(r"[\w ]{0,30}\bfailed\b|unsupported call|execution error")


def call_steps(tool: str, arguments: str) -> list[Step]:
    """One step; for a patch, one for each file."""
    if tool == "exec":
        return _script_steps(arguments)
    given = mapping(loose_json(arguments)) if arguments.startswith("{") else {}
    if tool == "apply_patch":
        return patch_steps(string(given.get("input")) or arguments)
    if tool in SHELLS:
        command = command_text(given.get("cmd") or given.get("command"))
        if command.startswith("apply_patch") and PATCHED_FILE.search(command):
            return patch_steps(command)
        tag = "unsandboxed" if given.get("sandbox_permissions") == "require_escalated" else ""
        return [Step("call", command, tool=tool, action="shell", cwd=string(given.get("workdir")), tag=tag)]
    if tool in ("spawn_agent", "request_user_input"):
        step = call_step(tool, given)
        step.name = step.name or ("default" if step.action == "agent" else "")
        return [step]
    return [Step("call", arguments, tool=tool, action=ACTIONS.get(tool, "other"), path=string(given.get("path")))]


def command_text(command: object) -> str:
    """A command line, without the `bash -lc` that carries it."""
    words = [string(word) for word in sequence(command)]
    if len(words) >= 3 and words[-2].lower() in ("-lc", "-c", "-command", "/c"):
        return words[-1]
    return " ".join(words) if words[:1] == ["apply_patch"] else shlex.join(words) or string(command)


def folder(location: str) -> str:
    path = unquote(location[7:]) if location.startswith("file://") else location
    return path[1:] if path[2:3] == ":" else path


def change_steps(changes: dict[str, Any]) -> list[Step]:
    steps = []
    for path, change in changes.items():
        step = diff_step(string(mapping(change).get("type")).title(), path, string(mapping(change).get("unified_diff")))
        if step.action == "write":
            step.added = string(mapping(change).get("content"))
        steps.append(step)
    return as_one_call(steps)


def _script_steps(script: str) -> list[Step]:
    """The calls that a JavaScript cell makes. Its commands share one output, so they are one step."""
    if "tools.apply_patch" in script and (patch := _SCRIPT_PATCH.search(script)):
        return patch_steps(_literal(patch[1]))
    tools = re.findall(r"\btools\.(\w+)", script)
    commands = _SCRIPT_COMMAND.findall(script) if any(tool in SHELLS for tool in tools) else []
    if commands:
        workdir = _SCRIPT_FOLDER.search(script)
        tag = "unsandboxed" if "require_escalated" in script else ""
        text, cwd = "\n".join(map(_literal, commands)), _literal(workdir[1]) if workdir else ""
        return [Step("call", text, tool="exec_command", action="shell", cwd=cwd, tag=tag)]
    tool = tools[0] if tools else "exec"
    return [Step("call", script, tool=tool, action=ACTIONS.get(tool, "other"))]


def cell_calls(script: str) -> list[list[Step]]:
    """Each call in a cell by itself, as far as its text shows them."""
    pieces = re.split(r"(?=\btools\.\w+\()", script)[1:_MAX_CELL_CALLS]
    patch = _SCRIPT_PATCH.search(script)  # often put into a variable first
    return [
        patch_steps(_literal(patch[1])) if patch and piece.startswith("tools.apply_patch") else _script_steps(piece)
        for piece in pieces
    ]


def mcp_result(ending: dict[str, Any]) -> Result:
    """From an item, or from the event of older versions."""
    given = mapping(ending.get("result"))
    result, error = mapping(given.get("Ok")) or given, given.get("Err") or mapping(ending.get("error")).get("message")
    output = string(error) or text_of(result.get("content"))
    if not (error or result.get("isError") or ending.get("status") == "failed"):
        return Result("ok", output)
    return _refusal(output) or Result("error", output)


def _literal(quoted: str) -> str:
    escapes = {"n": "\n", "t": "\t"}
    return string(loose_json(quoted)) or re.sub(r"\\(.)", lambda m: escapes.get(m[1], m[1]), quoted[1:-1])


def result_of(output: str) -> Result:
    if output.startswith(_HEADERS):
        header, _, body = output.partition("\nOutput:\n")
        if header.endswith("aborted by user"):
            return Result("interrupted", body)
        if running := _RUNNING.search(header):
            return Result("ok", body, running=running[0][0] + running[1])
        if exited := _EXIT.search(header):
            return Result("error" if int(exited[1]) else "ok", body, int(exited[1]))
        if header.startswith("Script completed"):
            return _structured(body.strip()) or Result("ok", body.lstrip("\n"))
        if header.startswith("Script failed"):
            return _refusal(body) or Result("error", body.strip())
    if output.startswith("aborted"):
        return Result("interrupted", output)
    return _structured(output) or _refusal(output) or Result("error" if _FAILED.match(output) else "ok", output)


def _refusal(output: str) -> Result | None:
    opening = output.strip()[:2000].partition("\n")[0]
    refuser = next((who for pattern, who in _REFUSALS if pattern.search(opening)), None)
    return Result("refused", output, refused_by=refuser) if refuser and not output.startswith(("{", "[")) else None


def _structured(output: str) -> Result | None:
    fields = mapping(loose_json(output)) if output.startswith("{") else {}
    if not isinstance(fields.get("output"), str):
        return None
    code = mapping(fields.get("metadata")).get("exit_code", fields.get("exit_code"))
    if type(code) is not int:
        return Result("ok", fields["output"], running=f"P{fields['session_id']}" if "session_id" in fields else "")
    return Result("error" if code else "ok", fields["output"], code)
