"""What a client tells a hook, and what a hook answers, the same for Claude Code and Codex."""

from __future__ import annotations

import os

from agent_retro.base.events import is_session_id
from agent_retro.base.folders import recording_disabled
from agent_retro.base.repository import find_checkout, project_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ACTIONS = {"Edit": "edit", "MultiEdit": "edit", "NotebookEdit": "edit", "Write": "write", "Read": "read"}
_PATCH_HEADINGS = {"*** Add File": "write", "*** Update File": "edit", "*** Delete File": "edit"}


class Call:
    """A tool call, or one file of a patch. `action` is `shell`, `edit`, `write` or `read`; `path` is absolute."""

    def __init__(self, action: str, *, command: str = "", path: str = "", added: str = "", removed: str = "") -> None:
        self.action = action
        self.command = command
        self.path = path
        self.added = added
        self.removed = removed

    @property
    def sort(self) -> str:
        """The sort of act that it is to a trigger, for which writing a file is editing it."""
        return "edit" if self.action == "write" else self.action


class Event:
    """A hook's input. A field of another type than expected counts as empty."""

    def __init__(self, payload: dict[str, Any]) -> None:
        self.payload = payload
        self.name = _text(payload, "hook_event_name")
        self.session = _text(payload, "session_id")
        self.tool = _text(payload, "tool_name")
        self.transcript = _text(payload, "transcript_path")
        self.cwd = _text(payload, "cwd") or os.getcwd()
        self.checkout = find_checkout(self.cwd) or os.path.realpath(self.cwd)
        self.root = project_root(self.checkout)
        codex = "turn_id" in payload or os.path.basename(self.transcript).startswith("rollout-")
        self.client = "codex" if codex else "claude"
        self.failed = self.name == "PostToolUseFailure"
        self.calls = _calls(self.tool, payload.get("tool_input"), self.cwd)

    def text(self, key: str) -> str:
        return _text(self.payload, key)

    @property
    def recorded(self) -> bool:
        """Whether anything may be logged of this session."""
        return is_session_id(self.session) and not recording_disabled()

    @property
    def output(self) -> str:
        """What the call printed, or its error."""
        response = self.payload.get("tool_response")
        printed = "\n".join(filter(None, (_text(response, "stdout"), _text(response, "stderr"))))
        return self.text("error") or self.text("tool_response") or printed

    @property
    def attended(self) -> bool:
        """Whether a person is there, as opposed to `claude -p`, `codex exec` or a program."""
        if self.client == "claude":
            told = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
            return told != "0" if told else not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
        # Codex tells its hooks nothing of this, but the rollout opens with what started it.
        if not os.path.isfile(self.transcript):
            return False
        with open(self.transcript, "rb") as file:
            opening = file.read(8192).partition(b"\n")[0].replace(b" ", b"")
        return b'"source":"exec"' not in opening and b'"source":{' not in opening


class Answer:
    """`decision` is empty, `ask` or `deny`, with its `reason`. `context` goes to the model, `message` to the user."""

    def __init__(self, decision: str = "", *, reason: str = "", context: str = "", message: str = "") -> None:
        self.decision = decision
        self.reason = reason
        self.context = context
        self.message = message


def reply(event_name: str, answers: list[Answer]) -> dict[str, Any]:
    """What the client reads. The strictest decision stands, with every reason for it."""
    specific = {}
    for decision in ("ask", "deny"):
        if reasons := [answer.reason for answer in answers if answer.decision == decision]:
            specific = {"permissionDecision": decision, "permissionDecisionReason": "\n".join(reasons)}
    if context := "\n".join(answer.context for answer in answers if answer.context):
        specific["additionalContext"] = context
    result: dict[str, Any] = {"hookSpecificOutput": {"hookEventName": event_name, **specific}} if specific else {}
    if message := "\n".join(answer.message for answer in answers if answer.message):
        result["systemMessage"] = message
    return result


def _text(record: object, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    return value.replace("\0", "") if isinstance(value, str) else ""


def _calls(tool: str, given: Any, cwd: str) -> list[Call]:
    command = _text(given, "command")
    if tool in ("Bash", "PowerShell"):
        return [Call("shell", command=command)] if command else []
    if tool == "apply_patch":
        return _patched(command, cwd)
    path = _text(given, "file_path") or _text(given, "notebook_path")
    if tool not in _ACTIONS or not path:
        return []
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    added = "\n".join(
        _text(edit, "new_string") or _text(edit, "content") or _text(edit, "new_source") for edit in edits
    )
    removed = "\n".join(_text(edit, "old_string") for edit in edits)
    return [Call(_ACTIONS[tool], path=os.path.normpath(os.path.join(cwd, path)), added=added, removed=removed)]


def _patched(patch: str, cwd: str) -> list[Call]:
    files: list[tuple[str, str, list[str], list[str]]] = []
    for line in patch.split("\n"):
        heading, _, path = line.partition(": ")
        if heading in _PATCH_HEADINGS:
            files.append((_PATCH_HEADINGS[heading], os.path.normpath(os.path.join(cwd, path.strip())), [], []))
        elif files and line.startswith(("+", "-")):
            (files[-1][2] if line[0] == "+" else files[-1][3]).append(line[1:])
    return [Call(action, path=path, added="\n".join(new), removed="\n".join(old)) for action, path, new, old in files]
