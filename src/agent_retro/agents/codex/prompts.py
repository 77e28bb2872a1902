"""Who wrote the text that Codex files under the user's role."""

from __future__ import annotations

import re
from typing import Any

from agent_retro.agents.authors import Sender, prompt_step
from agent_retro.agents.markup import between, is_wrapped
from agent_retro.agents.model import Step
from agent_retro.agents.source import string

_INSTRUCTIONS = "# AGENTS.md instructions"
_PLANS = ("PLEASE IMPLEMENT THIS PLAN", "A previous agent produced the plan below")
_APPS = re.compile(r"conductor|vibe|t3code|happy|jetbrains|xcode|zed\b|acp|nvim|emacs", re.IGNORECASE)
_AGENTS = re.compile(r"claude|gemini|copilot|opencode|qwen|_exec$|orchestrat|symphony", re.IGNORECASE)

IMPORTED_TURN = "external-import-turn"
"""So begin the ids of the turns that Codex has copied from another agent's session."""


def client_step(text: str) -> Step | None:
    """The step for a block of the client's own that is worth keeping."""
    if text.startswith((_INSTRUCTIONS, "<user_instructions>")):
        folder = text.partition("\n")[0].partition(" for ")[2].strip()
        body = between(text, "INSTRUCTIONS") or between(text, "user_instructions")
        path = f"{folder}/AGENTS.md" if folder else "AGENTS.md"
        return Step("notice", body, tag="instructions", name="instructions", path=path)
    if text.startswith("<skill>"):
        folder = between(text, "path").replace("\\", "/").removesuffix("/SKILL.md")
        body = text.partition("</path>")[2].removesuffix("</skill>").strip()
        return Step("notice", body, tag="skill", name=between(text, "name"), path=folder)
    if text.startswith("<hook_prompt"):
        return Step("notice", text.partition(">")[2].removesuffix("</hook_prompt>"), tag="hook", name="Stop")
    if text.startswith("<subagent_notification>"):
        return Step("notice", between(text, "subagent_notification"), tag="task")
    if text.startswith("<user_shell_command>"):
        return Step("notice", between(text, "command"), tag="shell", output=between(text, "result"))
    return None


def is_clients(text: str) -> bool:
    return is_wrapped(text) or text.startswith((_INSTRUCTIONS, "<skill>", "<image", "</image", "Warning: apply_patch"))


def sender_of(meta: dict[str, Any]) -> Sender:
    """Whatever drives Codex names itself as the `originator`. Through the app server, `source` is always `vscode`."""
    originator, source = string(meta.get("originator")), meta.get("source")
    if meta.get("thread_source") == "automation":
        return "program"
    if _APPS.search(originator):
        return "person"
    if "_sdk" in originator:
        return "sdk"
    if source in ("exec", "mcp") or _AGENTS.search(originator):
        return "program"
    return "person" if not originator or re.match(r"(?i)codex[-_ ](?!python)", originator) else "sdk"


def user_step(text: str, sender: Sender) -> Step | None:
    step = prompt_step(text, sender)
    return Step("notice", step.text, tag="plan") if step and step.text.startswith(_PLANS) else step
