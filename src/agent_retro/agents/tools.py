"""The tools of all agents as actions. Clients copy each other's names and fields, so one table serves them."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from agent_retro.agents.model import Action, Refuser, Step
from agent_retro.agents.recorder import SAME_CALL, Result
from agent_retro.agents.source import first_string, mapping, sequence, string

_TOOLS: dict[Action, str] = {
    "shell": "Bash Monitor PowerShell Shell bash powershell run_shell_command run_terminal_cmd",
    "read": "Read ReadFile NotebookRead read read_file read_many_files view view_image",
    "edit": "Edit MultiEdit NotebookEdit EditNotebook StrReplace Delete edit multiedit insert replace str_replace",
    "write": "Write write write_file create",
    "search": "Grep Glob LS SemanticSearch grep glob ls list find rg grep_search search_file_content list_directory",
    "fetch": "WebFetch WebSearch webfetch websearch web_fetch web_search google_web_search web__run",
    "agent": "Task Agent Subagent task agent subagent spawn_agent invoke_agent delegate_to_agent generalist "
    "codebase_investigator",
    "skill": "Skill SlashCommand skill activate_skill",
    "ask": "AskUserQuestion AskQuestion ask_user ask_user_question question request_user_input",
    "plan": "ExitPlanMode CreatePlan exit_plan_mode update_plan",
}
ACTIONS: dict[str, Action] = {tool: action for action, tools in _TOOLS.items() for tool in tools.split()}
PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)

_PATCH_TOOLS = ("apply_patch", "ApplyPatch", "patch")
_PATH = ("file_path", "path", "filePath", "absolute_path", "notebook_path", "dir_path", "target_directory", "paths")
_ADDED = ("new_string", "content", "new_str", "newString", "newText", "file_text", "contents", "new_source")
_REMOVED = ("old_string", "old_str", "oldString", "oldText")

Refusals = dict[Refuser, re.Pattern[str]]
"""How a client's refusals begin, by who refused."""


def failure(output: str, refusals: Refusals) -> Result:
    """The result of a call that the client flags as an error."""
    refuser: Refuser = next((who for who, pattern in refusals.items() if pattern.match(output)), "")
    return Result("refused" if refuser else "error", output, refused_by=refuser)


def call_steps(tool: str, given: object) -> list[Step]:
    """One step; for a patch, one for each file."""
    if tool in _PATCH_TOOLS:
        return patch_steps(string(given) or first_string(mapping(given), "input", "patchText", "patch"))
    return [call_step(tool, mapping(given))]


def call_step(tool: str, given: dict[str, Any]) -> Step:
    action = ACTIONS.get(string(given.get("command")) if tool == "str_replace_editor" else tool, "other")
    step = Step("call", tool=tool, action=action)
    if action == "shell":
        step.text = string(given.get("command"))
        if len(given) > 1:
            step.cwd = first_string(given, "workdir", "dir_path", "directory", "working_directory")
            step.tag = "unsandboxed" if given.get("dangerouslyDisableSandbox") else ""
    elif action in ("read", "edit", "write", "search"):
        step.path = first_string(given, *_PATH) or next(map(string, sequence(given.get("paths"))), "")
        if action == "search":
            step.text = first_string(given, "pattern", "glob_pattern", "query")
        elif action != "read":
            edits = list(map(mapping, sequence(given.get("edits")))) or [given]
            step.added = "\n".join(first_string(edit, *_ADDED) for edit in edits)
            step.removed = "\n".join(first_string(edit, *_REMOVED) for edit in edits)
    elif action == "agent":
        task = first_string(given, "prompt", "message", "objective", "request", "task")
        step.text = f"{first_string(given, 'description', 'task_name')}\n{task}".strip()
        step.name = first_string(given, "subagent_type", "agent_type", "agent_name", "agent")
    elif action == "skill":
        step.name, _, arguments = first_string(given, "skill", "name", "command").lstrip("/").partition(" ")
        step.text = string(given.get("args")) or arguments
    elif action == "ask":
        questions = map(mapping, sequence(given.get("questions")) or [given])
        step.text = "\n".join(first_string(asked, "question", "prompt", "message") for asked in questions)
    elif action != "other":
        step.text = first_string(given, "url", "query", "search_term", "plan", "prompt", "summary")
    elif given:
        step.text = msgspec.json.encode(given).decode()
    return step


def option_labels(asking: dict[str, Any]) -> list[str]:
    """What a call with questions offers to pick from."""
    questions = map(mapping, sequence(asking.get("questions")))
    return [string(mapping(option).get("label")) for asked in questions for option in sequence(asked.get("options"))]


def typed_answers(answers: list[Any], labels: list[str]) -> list[str]:
    """Those that the person typed, and did not pick."""
    typed = []
    for answer in map(string, answers):
        rest = answer
        for label in sorted(labels, key=len, reverse=True):
            rest = rest.replace(label, "")
        if rest.strip(", "):
            typed.append(answer)
    return typed


def patch_steps(patch: str) -> list[Step]:
    parts = PATCHED_FILE.split(patch)[1:]
    return as_one_call(list(map(diff_step, parts[::3], parts[1::3], parts[2::3])))


def diff_step(verb: str, path: str, diff: str) -> Step:
    lines = diff.split("\n")
    added, removed = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "+-")
    action: Action = "write" if verb == "Add" else "edit"
    return Step("call", tool="apply_patch", action=action, path=path.strip(), added=added, removed=removed)


def as_one_call(steps: list[Step]) -> list[Step]:
    for step in steps[1:]:
        step.tag = SAME_CALL
    return steps or [Step("call", tool="apply_patch", action="edit")]
