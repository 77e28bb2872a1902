"""Who wrote the text that Codex files under the user's role."""

from __future__ import annotations

from agent_retro.transcripts.markup import between, is_wrapped, without
from agent_retro.transcripts.model import Step

_INSTRUCTIONS = "# AGENTS.md instructions"
_WRITTEN_BY_CODEX = ("Automation: ", "The following is the Codex agent history", "## Code review guidelines:")
_REQUEST = "## My request for Codex:"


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


def prompt_step(text: str, *, attended: bool) -> Step:
    if text.startswith("# ") and _REQUEST in text:  # an editor puts the open files first
        text = text.partition(_REQUEST)[2]
    text = without(text, ("in-app-browser-context", "system_instruction")) or text.strip()
    if text.startswith(("PLEASE IMPLEMENT THIS PLAN", "A previous agent produced the plan below")):
        return Step("notice", text, tag="plan")
    if not attended or is_wrapped(text) or text.startswith(_WRITTEN_BY_CODEX):
        return Step("program", text)
    return Step("person", text, tag="typed")
