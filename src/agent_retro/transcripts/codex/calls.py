"""Codex's tools as actions, and their outputs as results."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from agent_retro.transcripts.model import Action, Refuser, Status, Step
from agent_retro.transcripts.recorder import SAME_CALL
from agent_retro.transcripts.source import loose_json, mapping, sequence, string

_SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_ACTIONS: dict[str, Action] = {"view_image": "read", "read_file": "read", "web__run": "fetch", "update_plan": "plan"}
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_STRING = r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
_SCRIPT_COMMAND = re.compile(r"""\b(?:cmd|command)["']?\s{0,9}:\s{0,9}""" + _STRING, re.DOTALL)
_SCRIPT_FOLDER = re.compile(r"""\bworkdir["']?\s{0,9}:\s{0,9}""" + _STRING)
_SCRIPT_PATCH = re.compile(r"""(?=["'`]\*\*\* Begin Patch)""" + _STRING, re.DOTALL)
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^(?:Process running with session|Script running with cell) ID (\d+)$", re.MULTILINE)
_HEADERS = ("Chunk ID", "Command: ", "Exit code", "Wall time", "Script ", "Process ")
_REFUSALS: list[tuple[re.Pattern[str], Refuser]] = [
    (re.compile(r"blocked by \w+ hook"), "hook"),
    (re.compile(r"(?:command|patch) rejected by user|Rejected\(\W*rejected by user"), "person"),
    (re.compile(r"approval required by policy|approval policy is Never"), "nobody"),
    (re.compile(r"action was rejected|rejected: |blocked by policy|Rejected\("), "rule"),
]
_FAILED = re.compile(r"[\w ]{0,30}\bfailed\b|unsupported call|execution error")


@dataclass
class Result:
    status: Status
    output: str
    exit_code: int | None = None
    refused_by: Refuser = ""
    running: str = ""
    """The handle by which later calls wait for more of this output."""


def call_steps(tool: str, arguments: str) -> list[Step]:
    """One step; for a patch, one for each file."""
    if tool == "exec":
        return _script_steps(arguments)
    given = mapping(loose_json(arguments)) if arguments.startswith("{") else {}
    if tool == "apply_patch":
        return patch_steps(string(given.get("input")) or arguments)
    if tool in _SHELLS:
        command = command_text(given.get("cmd") or given.get("command"))
        if command.startswith("apply_patch") and _PATCHED_FILE.search(command):
            return patch_steps(command)
        tag = "unsandboxed" if given.get("sandbox_permissions") == "require_escalated" else ""
        return [Step("call", command, tool=tool, action="shell", cwd=string(given.get("workdir")), tag=tag)]
    if tool == "spawn_agent":
        task = f"{string(given.get('task_name'))}\n{string(given.get('message'))}".strip()
        return [Step("call", task, tool=tool, action="agent", name=string(given.get("agent_type")) or "default")]
    if tool == "request_user_input":
        questions = "\n".join(string(mapping(asked).get("question")) for asked in sequence(given.get("questions")))
        return [Step("call", questions, tool=tool, action="ask")]
    return [Step("call", arguments, tool=tool, action=_ACTIONS.get(tool, "other"), path=string(given.get("path")))]


def command_text(command: object) -> str:
    """A command line, without the `bash -lc` that carries it."""
    words = [string(word) for word in sequence(command)]
    if len(words) >= 3 and words[-2].lower() in ("-lc", "-c", "-command", "/c"):
        return words[-1]
    return " ".join(words) if words[:1] == ["apply_patch"] else shlex.join(words) or string(command)


def folder(location: str) -> str:
    path = unquote(location[7:]) if location.startswith("file://") else location
    return path[1:] if path[2:3] == ":" else path


def patch_steps(patch: str) -> list[Step]:
    parts = _PATCHED_FILE.split(patch)[1:]
    steps = [
        _edit(verb, path.strip(), body) for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
    return _one_call(steps)


def change_steps(changes: dict[str, Any]) -> list[Step]:
    steps = []
    for path, change in changes.items():
        step = _edit(string(mapping(change).get("type")).title(), path, string(mapping(change).get("unified_diff")))
        if step.action == "write":
            step.added = string(mapping(change).get("content"))
        steps.append(step)
    return _one_call(steps)


def _edit(verb: str, path: str, diff: str) -> Step:
    lines = diff.split("\n")
    added, removed = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "+-")
    action: Action = "write" if verb == "Add" else "edit"
    return Step("call", tool="apply_patch", action=action, path=path, added=added, removed=removed)


def _one_call(steps: list[Step]) -> list[Step]:
    for step in steps[1:]:
        step.tag = SAME_CALL
    return steps or [Step("call", tool="apply_patch", action="edit")]


def _script_steps(script: str) -> list[Step]:
    """The calls that a JavaScript cell makes. Its commands share one output, so they are one step."""
    if "tools.apply_patch" in script and (patch := _SCRIPT_PATCH.search(script)):
        return patch_steps(_literal(patch[1]))
    tools = re.findall(r"\btools\.(\w+)", script)
    commands = _SCRIPT_COMMAND.findall(script) if any(tool in _SHELLS for tool in tools) else []
    if commands:
        workdir = _SCRIPT_FOLDER.search(script)
        tag = "unsandboxed" if "require_escalated" in script else ""
        text, cwd = "\n".join(map(_literal, commands)), _literal(workdir[1]) if workdir else ""
        return [Step("call", text, tool="exec_command", action="shell", cwd=cwd, tag=tag)]
    tool = tools[0] if tools else "exec"
    return [Step("call", script, tool=tool, action=_ACTIONS.get(tool, "other"))]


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
