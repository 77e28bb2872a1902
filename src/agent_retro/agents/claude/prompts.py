"""Who wrote the text in a user record: decided by the record's structure first, and its words last."""

from __future__ import annotations

import re

from msgspec.structs import replace

from agent_retro.agents.authors import Sender, prompt_step
from agent_retro.agents.claude.records import NOTHING, Record
from agent_retro.agents.markup import between
from agent_retro.agents.model import Step
from agent_retro.agents.source import loose_json, mapping
from agent_retro.agents.wrappers import chat_messages, without_asides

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


def sender_of(record: Record) -> Sender:
    """Who sends the prompts at this entry point. The desktop app and the editors also say `sdk` of typed text."""
    if record.entrypoint.startswith(("mcp", "claude-code-github")):
        return "program"
    return "sdk" if (record.entrypoint or record.prompt_source).startswith("sdk") else "person"


def prompt_steps(record: Record, whole: str, sender: Sender) -> list[Step]:
    """The steps that this text stands for, without their place and time."""
    text = whole.strip()
    if record.is_compact_summary or text.startswith(_COMPACTION):
        return [Step("notice", text, tag="compaction")]
    if text.startswith(_SKILL_FOLDER):
        folder, _, body = text[len(_SKILL_FOLDER) :].partition("\n")
        return [Step("notice", body.strip(), tag="skill", path=folder.strip())]
    origin = mapping(record.origin).get("kind")
    hook = _HOOK_WORDS.match(text) if origin != "human" else None
    if record.row_source == "hook" or (hook and (record.is_meta or text[hook.end() :].startswith(":"))):
        return [Step("notice", text, tag="hook", name=(hook and hook[1]) or "")]
    if not record.is_sidechain and origin in (None, "channel") and (sent := chat_messages(text)):
        return [Step("person", sent, tag="typed")]
    text = without_asides(text)
    if not text or text.startswith(("<local-command-caveat>", "Caveat: The messages below")):
        return []
    if origin == "task-notification" or text.startswith("<task-notification") or _is_task_notice(text):
        return [Step("notice", text, tag="task")]
    if record.is_meta:
        return [] if text.startswith("[Image") else [Step("notice", text, tag="meta")]
    if text.startswith("[Request interrupted by user"):
        return [Step("interrupt", text)]
    if origin == "human":
        sender = "person"
    elif origin or record.is_sidechain or record.prompt_source == "system" or record.turn_origin == "scheduled":
        sender = "program"
    if text.startswith("<") and (marked := _marked_up(text, sender)) is not None:
        return marked
    if record.plan_content is not NOTHING or text.startswith("Implement the following plan:"):
        plan, _, feedback = text.partition(_PLAN_FEEDBACK)
        return [Step("notice", plan, tag="plan"), *_spoken(feedback, sender)]
    if text.startswith(("Unknown skill: ", "Unknown slash command: ", "Unknown command: ")) and "\n" not in text:
        return [Step("notice", text, tag="command")]
    if text.startswith("/") and text[1:] in _BUILT_IN:
        return [Step("notice", text, tag="command", name=text[1:])]
    return _spoken(whole, sender, "queued" if record.prompt_source == "queued" else "typed")


def _spoken(text: str, sender: Sender, tag: str = "typed") -> list[Step]:
    step = prompt_step(text, sender, tag)
    return [step] if step else []


def _marked_up(text: str, sender: Sender) -> list[Step] | None:
    if text.startswith(("<command-name>", "<command-message>")):
        name = (between(text, "command-name") or between(text, "command-message")).lstrip("/")
        typed = f"/{name} {between(text, 'command-args')}".strip()
        if name in _BUILT_IN:
            return [Step("notice", typed, tag="command", name=name)]
        return [replace(step, tag="command", name=name) for step in _spoken(typed, sender)]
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
    return None


def _is_task_notice(text: str) -> bool:
    return text.startswith("{") and not _TASK_KEYS.isdisjoint(mapping(loose_json(text)))
