"""Who wrote the text in a user record: decided by the record's structure first, and its words last."""

from __future__ import annotations

import re

from agent_retro.transcripts.claude.records import NOTHING, Record
from agent_retro.transcripts.markup import between, is_wrapped, without
from agent_retro.transcripts.model import Step
from agent_retro.transcripts.source import loose_json, mapping

_ASIDES = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "system_instruction", "context")
_SKILL_FOLDER = "Base directory for this skill: "
_PLAN_FEEDBACK = "User feedback on this plan:"
_HOOK_WORDS = re.compile(r"(\w+(?::\S+)?) hook (?:feedback|blocking error|error)\b|Operation stopped by hook")
_COMPACTION = "This session is being continued from a previous conversation"
_TASK_KEYS = {"task_id", "taskId", "task_type", "tool_use_id", "idleReason"}
_BUILT_IN = frozenset(
    {
        "add-dir", "agents", "bug", "clear", "compact", "config", "context", "cost", "doctor", "effort", "exit",
        "export", "fast", "feedback", "help", "hooks", "ide", "insights", "login", "logout", "mcp", "memory", "model",
        "permissions", "plan", "plugin", "quit", "release-notes", "reload-plugins", "rename", "resume", "rewind",
        "sandbox", "skills", "stats", "status", "statusline", "tasks", "theme", "upgrade", "usage", "vim",
    }
)  # fmt: skip


def is_headless(record: Record) -> bool:
    """The desktop app and the editors also say `sdk` of typed text, so the entry point decides."""
    if record.entrypoint:
        return record.entrypoint.startswith(("sdk", "mcp", "claude-code-github"))
    return record.prompt_source == "sdk"


def prompt_steps(record: Record, text: str, *, headless: bool) -> list[Step]:
    """The steps that this text stands for, without their place and time."""
    text = text.strip()
    if record.is_compact_summary or text.startswith(_COMPACTION):
        return [Step("notice", text, tag="compaction")]
    if text.startswith(_SKILL_FOLDER):
        folder, _, body = text[len(_SKILL_FOLDER) :].partition("\n")
        return [Step("notice", body.strip(), tag="skill", path=folder.strip())]
    origin = mapping(record.origin).get("kind")
    hook = _HOOK_WORDS.match(text) if origin != "human" else None
    if record.row_source == "hook" or (hook and (record.is_meta or text[hook.end() :].startswith(":"))):
        return [Step("notice", text, tag="hook", name=(hook and hook[1]) or "")]
    if "<" in text:
        text = without(text, _ASIDES)
    if not text or text.startswith(("<local-command-caveat>", "Caveat: The messages below")):
        return []
    if origin == "task-notification" or text.startswith("<task-notification") or _is_task_notice(text):
        return [Step("notice", text, tag="task")]
    if record.is_meta:
        return [] if text.startswith("[Image") else [Step("notice", text, tag="meta")]
    if text.startswith("[Request interrupted by user"):
        return [Step("interrupt", text)]
    person = origin == "human" or not (origin or headless or record.is_sidechain or record.prompt_source == "system")
    if text.startswith("<") and (marked := _marked_up(text, person)) is not None:
        return marked
    if record.plan_content is not NOTHING or text.startswith("Implement the following plan:"):
        plan, _, feedback = text.partition(_PLAN_FEEDBACK)
        said = [Step("person", feedback.strip(), tag="typed")] if feedback.strip() and person else []
        return [Step("notice", plan, tag="plan"), *said]
    if text.startswith(("Unknown skill: ", "Unknown slash command: ", "Unknown command: ")) and "\n" not in text:
        return [Step("notice", text, tag="command")]
    if not person:
        return [Step("program", text)]
    if text.startswith("/") and text[1:].partition(" ")[0] in _BUILT_IN and " " not in text:
        return [Step("notice", text, tag="command", name=text[1:])]
    return [Step("person", text, tag="queued" if record.prompt_source == "queued" else "typed")]


def _marked_up(text: str, person: bool) -> list[Step] | None:
    if text.startswith(("<command-name>", "<command-message>")):
        name = (between(text, "command-name") or between(text, "command-message")).lstrip("/")
        typed = f"/{name} {between(text, 'command-args')}".strip()
        if name in _BUILT_IN:
            return [Step("notice", typed, tag="command", name=name)]
        return [Step("person" if person else "program", typed, tag="command", name=name)]
    if text.startswith("<bash-input>"):
        return [Step("notice", between(text, "bash-input"), tag="shell")]
    if text.startswith(("<bash-stdout>", "<bash-stderr>")):
        output = f"{between(text, 'bash-stdout')}\n{between(text, 'bash-stderr')}".strip()
        return [Step("notice", tag="shell", output=output)]
    if text.startswith("<local-command-"):
        return []
    if text.startswith("<user-memory-input>"):
        return [Step("person", between(text, "user-memory-input"), tag="typed")]
    if text.startswith("<user-prompt-submit-hook>"):
        return [Step("notice", between(text, "user-prompt-submit-hook"), tag="hook", name="UserPromptSubmit")]
    if "<teammate-message" in text[:80] or (is_wrapped(text) and not text.startswith("<pasted_content")):
        return [Step("program", text)]
    return None


def _is_task_notice(text: str) -> bool:
    return text.startswith("{") and not _TASK_KEYS.isdisjoint(mapping(loose_json(text)))
