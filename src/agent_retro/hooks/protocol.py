"""What a client tells a hook, and what a hook answers, in one form for all of them. The names are Claude Code's."""

from __future__ import annotations

import os

from agent_retro.base.events import is_session_id
from agent_retro.base.folders import recording_disabled
from agent_retro.base.repository import find_checkout, project_root
from agent_retro.hooks.clients import COPILOT, GEMINI, GEMINI_EVENTS, client_of, is_attended

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ACTIONS = {
    **dict.fromkeys(("bash", "powershell", "monitor", "run_shell_command"), "shell"),
    **dict.fromkeys(("edit", "multiedit", "notebookedit", "notebook_edit", "replace", "apply_patch"), "edit"),
    **dict.fromkeys(("write", "write_file"), "write"),
    **dict.fromkeys(("read", "read_file"), "read"),
}
_PATH = ("file_path", "notebook_path", "filePath", "path")
_FOLDER = ("dir_path", "directory", "workdir")
_ADDED = ("new_string", "content", "new_source", "file_text", "new_str", "newString", "newText")
_REMOVED = ("old_string", "old_str", "oldString", "oldText")
_PATCH = ("command", "input", "patchText")
_PATCH_HEADINGS = {"*** Add File": "write", "*** Update File": "edit", "*** Delete File": "edit", "*** Move to": "edit"}


class Call:
    """A tool call, or one file of a patch. `action` is `shell`, `edit`, `write` or `read`; `path` is absolute."""

    def __init__(
        self, action: str, cwd: str, *, command: str = "", path: str = "", added: str = "", removed: str = ""
    ) -> None:
        self.action = action
        self.cwd = cwd
        self.command = command
        self.path = path and os.path.normpath(os.path.join(cwd, path))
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
        self.given_name = _text(payload, "hook_event_name")
        self.name = GEMINI_EVENTS.get(self.given_name, self.given_name)
        self.session = _text(payload, "session_id")
        self.tool = _text(payload, "tool_name")
        self.transcript = _text(payload, "transcript_path")
        self.client = client_of(payload, self.given_name, self.transcript)
        self.cwd = _text(payload, "cwd") or os.getcwd()
        self.checkout = find_checkout(self.cwd) or os.path.realpath(self.cwd)
        self.root = project_root(self.checkout)
        self.calls = _calls(self.tool, payload.get("tool_input"), self.cwd)
        self.recorded = is_session_id(self.session) and not recording_disabled()
        """Whether anything may be logged of this session."""
        self.output, self.failed = _result(self) if self.name.startswith("PostToolUse") else ("", False)

    def text(self, key: str) -> str:
        return _text(self.payload, key)

    @property
    def attended(self) -> bool:
        return is_attended(self.client, self.payload, self.transcript)


class Answer:
    """`decision` is empty, `ask` or `deny`, with its `reason`. `context` goes to the model, `message` to the user."""

    def __init__(self, decision: str = "", *, reason: str = "", context: str = "", message: str = "") -> None:
        self.decision = decision
        self.reason = reason
        self.context = context
        self.message = message


def reply(event: Event, answers: list[Answer]) -> dict[str, Any]:
    """What the client reads. The strictest decision stands, with every reason for it."""
    specific = {}
    for decision in ("ask", "deny"):
        if reasons := [answer.reason for answer in answers if answer.decision == decision]:
            specific = {"permissionDecision": decision, "permissionDecisionReason": "\n".join(reasons)}
    result: dict[str, Any] = {}
    if specific and event.client is GEMINI:
        result = {"decision": specific.pop("permissionDecision"), "reason": specific.pop("permissionDecisionReason")}
    if context := "\n".join(answer.context for answer in answers if answer.context):
        (result if event.client is COPILOT and event.name != "PreToolUse" else specific)["additionalContext"] = context
    if specific:
        result["hookSpecificOutput"] = {"hookEventName": event.given_name, **specific}
    if message := "\n".join(answer.message for answer in answers if answer.message):
        if event.client is COPILOT and not result:  # it shows no `systemMessage`, but such a line in place of an answer
            return {"type": "progress", "message": message}
        result["systemMessage"] = message
    return result


def _text(record: object, *keys: str) -> str:
    """Of the first key that has one."""
    for key in keys:
        if isinstance(record, dict) and isinstance(value := record.get(key), str) and value:
            return value.replace("\0", "")
    return ""


def _calls(tool: str, given: Any, cwd: str) -> list[Call]:
    action = _ACTIONS.get(tool.lower())
    if action == "shell":
        folder, command = _text(given, *_FOLDER), _text(given, "command")
        cwd = os.path.join(cwd, folder) if folder else cwd
        patched = _patched(command, cwd) if command.startswith("apply_patch") else []
        return [Call(action, cwd, command=command), *patched] if command else []
    if not action:
        return []
    if not (path := _text(given, *_PATH)):
        return _patched(given.replace("\0", "") if isinstance(given, str) else _text(given, *_PATCH), cwd)
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    added, removed = ("\n".join(_text(edit, *keys) for edit in edits) for keys in (_ADDED, _REMOVED))
    return [Call(action, cwd, path=path, added=added, removed=removed)]


def _patched(patch: str, cwd: str) -> list[Call]:
    files: list[tuple[str, str, list[str], list[str]]] = []
    for line in patch.split("\n"):
        heading, _, path = line.partition(": ")
        if heading in _PATCH_HEADINGS:
            files.append((_PATCH_HEADINGS[heading], path.strip(), [], []))
        elif files and line.startswith(("+", "-")):
            (files[-1][2] if line[0] == "+" else files[-1][3]).append(line[1:])
    return [
        Call(action, cwd, path=path, added="\n".join(new), removed="\n".join(old)) for action, path, new, old in files
    ]


def _result(event: Event) -> tuple[str, bool]:
    """What the call printed, or its error, without the client's own lines; and whether it is known to have failed."""
    response = event.payload.get("tool_response")
    error = event.text("error") or (_text(response.get("error"), "message") if isinstance(response, dict) else "")
    failed = event.name == "PostToolUseFailure" or bool(error)
    if told := _text(event.payload.get("tool_result"), "text_result_for_llm"):  # Copilot
        printed, mark, ending = told.rpartition("<shellId: ")
        code = ending.partition(" exit code ")[2].rstrip(">\n")
        return (printed, failed or code not in ("", "0")) if mark and "\n" not in ending.rstrip() else (told, failed)
    told = error or _text(response, "llmContent")
    if event.tool == "run_shell_command" and "Output: " in told:  # Gemini and Qwen
        printed = told.partition("Output: ")[2].rsplit("\nProcess Group PGID: ", 1)[0]
        printed, *codes = printed.removesuffix("\nSignal: (none)").rsplit("\nExit Code: ", 1)
        return printed.removesuffix("\nError: (none)"), failed or "".join(codes)[:1] not in ("", "0")
    printed = "\n".join(filter(None, (_text(response, "stdout"), _text(response, "stderr"))))
    return told or event.text("tool_response") or printed, failed
