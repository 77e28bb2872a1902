"""Claude Code's tools as actions, and its results as statuses."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from agent_retro.transcripts.claude.records import Record
from agent_retro.transcripts.model import Action, Refuser, Status, Step
from agent_retro.transcripts.source import mapping, sequence, string

_ACTIONS: dict[str, Action] = {
    "Bash": "shell",
    "PowerShell": "shell",
    "Read": "read",
    "NotebookRead": "read",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Write": "write",
    "Grep": "search",
    "Glob": "search",
    "LS": "search",
    "WebFetch": "fetch",
    "WebSearch": "fetch",
    "Task": "agent",
    "Agent": "agent",
    "Skill": "skill",
    "SlashCommand": "skill",
    "AskUserQuestion": "ask",
    "ExitPlanMode": "plan",
    "exit_plan_mode": "plan",
}
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})\n?")
_BY_PERSON = ("The user doesn't want to ", "User chose to stay in plan mode", "User rejected ")
_BY_HOOK = re.compile(r"(?:Error: )?(?:PreToolUse:\S+ hook |Hook \S+ denied|[\w ]{0,40}[Bb]locked by (?:\w+ )?hook)")
_BY_RULE = re.compile(
    r"Permission (?:to use|to read|to edit|for this (?:action|tool use)) |Blocked: "
    r"|File is in a directory that is denied"
)
_UNANSWERED = re.compile(r"This command requires approval|Claude requested permissions? to|[^\n]{0,300}needs approval")
_SAID = "the user said:\n"
_CLIENT_SAID = ("The user wants to clarify", "The user has indicated", "The user provided", "The user responded")


def call_step(tool: str, given: dict[str, Any]) -> Step:
    action = _ACTIONS.get(tool, "other")
    step = Step("call", tool=tool, action=action)
    if action == "shell":
        step.text = string(given.get("command"))
        step.tag = "unsandboxed" if given.get("dangerouslyDisableSandbox") else ""
    elif action in ("read", "edit", "write"):
        step.path = string(given.get("file_path") or given.get("notebook_path") or given.get("path"))
        if action != "read":
            edits = [mapping(edit) for edit in sequence(given.get("edits"))] or [given]
            step.added = "\n".join(
                string(e.get("new_string") or e.get("content") or e.get("new_source")) for e in edits
            )
            step.removed = "\n".join(string(edit.get("old_string")) for edit in edits)
    elif action == "search":
        step.text, step.path = string(given.get("pattern")), string(given.get("path"))
    elif action == "fetch":
        step.text = string(given.get("url") or given.get("query"))
    elif action == "agent":
        step.text = f"{string(given.get('description'))}\n{string(given.get('prompt'))}".strip()
        step.name = string(given.get("subagent_type")) or "general-purpose"
    elif action == "skill":
        name, _, arguments = string(given.get("skill") or given.get("command")).lstrip("/").partition(" ")
        step.name, step.text = name, string(given.get("args")) or arguments
    elif action == "ask":
        step.text = "\n".join(string(mapping(asked).get("question")) for asked in sequence(given.get("questions")))
    elif action == "plan":
        step.text = string(given.get("plan"))
    elif given:
        step.text = msgspec.json.encode(given).decode()
    return step


def failed_result(record: Record, output: str, *, headless: bool) -> tuple[Status, Refuser, int | None, str]:
    """The status of a result that is flagged as an error, who refused, the exit code, and the output proper."""
    output = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    exited = _EXIT_CODE.match(output)
    if record.tool_call_ended == "stopped_during_run" or "[Request interrupted by user" in output[:80]:
        return "interrupted", "", None, output
    if exited and not record.tool_denial_kind:
        return "error", "", int(exited[1]), output[exited.end() :]
    refuser = _refuser(record, output, headless)
    return "refused" if refuser else "error", refuser, None, output


def _refuser(record: Record, output: str, headless: bool) -> Refuser:
    source = mapping(record.permission_decision).get("source")
    if source == "hook" or _BY_HOOK.match(output):
        return "hook"
    if record.tool_denial_kind == "user-rejected" or output.startswith(_BY_PERSON):
        return "nobody" if source == "config" or (headless and source != "user_reject") else "person"
    if _UNANSWERED.match(output):
        return "nobody"
    if record.tool_denial_kind.endswith("unavailable"):
        return ""
    return "rule" if record.tool_denial_kind or _BY_RULE.match(output) else ""


def typed_reason(record: Record, output: str) -> str:
    """What the person typed when refusing a call."""
    reason = record.user_feedback or output.partition(_SAID)[2].partition("\n\nNote: The user's next message")[0]
    reason = reason.partition("<system-reminder>")[0].strip()
    return "" if reason.startswith(_CLIENT_SAID) else reason


def typed_answers(result: dict[str, Any]) -> list[str]:
    """The answers to the agent's questions that the person typed, and did not pick from its options."""
    options = [
        mapping(one) for asked in sequence(result.get("questions")) for one in sequence(mapping(asked).get("options"))
    ]
    labels = sorted((string(option.get("label")) for option in options), key=len, reverse=True)
    typed = []
    for answer in map(string, mapping(result.get("answers")).values()):
        rest = answer
        for label in labels:
            rest = rest.replace(label, "")
        if rest.strip(", ") and not answer.startswith("(no"):
            typed.append(answer)
    notes = (string(mapping(note).get("notes")) for note in mapping(result.get("annotations")).values())
    return list(dict.fromkeys([*typed, *filter(None, notes)]))
