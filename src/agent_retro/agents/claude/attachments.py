"""What Claude Code attaches to a turn: loaded instructions, installed skills, and hooks that spoke up."""

from __future__ import annotations

from typing import Any

from agent_retro.agents.model import Status, Step
from agent_retro.agents.source import mapping, sequence, string


def attachment_steps(attachment: dict[str, Any]) -> list[Step]:
    kind = attachment.get("type")
    if kind in ("instructions", "nested_memory"):
        files = map(mapping, sequence(attachment.get("files")) or [attachment.get("content")])
        return [
            Step("notice", string(file.get("content")), tag="instructions", name=kind, path=string(file.get("path")))
            for file in files
            if file
        ]
    if kind == "skill_listing":
        return [Step("notice", string(attachment.get("content")), tag="skills")]
    if kind == "hook_blocking_error":
        blocking = attachment.get("blockingError")
        reason = string(blocking) or string(mapping(blocking).get("blockingError"))
        return [_hook(attachment, reason, string(mapping(blocking).get("command")), "refused")]
    if kind in ("hook_non_blocking_error", "hook_error_during_execution"):
        reason = string(attachment.get("stderr") or attachment.get("content") or attachment.get("stdout"))
        return [_hook(attachment, reason, string(attachment.get("command")), "error")]
    if kind == "hook_success" and '"updatedInput"' in string(attachment.get("stdout")):
        return [_hook(attachment, attachment["stdout"], string(attachment.get("command")), "ok")]
    return []


def _hook(attachment: dict[str, Any], text: str, command: str, status: Status) -> Step:
    return Step("notice", text, tag="hook", name=string(attachment.get("hookName")), path=command, status=status)
