"""Claude Code's results as statuses, and what people typed into them."""

from __future__ import annotations

import re
from typing import Any

from agent_retro.agents.claude.records import Record
from agent_retro.agents.model import Refuser
from agent_retro.agents.recorder import Result
from agent_retro.agents.source import mapping, string
from agent_retro.agents.tools import option_labels, typed_answers

_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? (-?\d{1,10})\n?")
_IN_AN_EDITOR = "User refused permission"
_BY_PERSON = (
    "The user doesn't want to ",
    "User chose to stay in plan mode",
    "User rejected ",
    _IN_AN_EDITOR,
)
_BY_HOOK = re.compile(r"(?:Error: )?(?:PreToolUse:\S+ hook |Hook \S+ denied|[\w ]{0,40}[Bb]locked by (?:\w+ )?hook)")
_BY_RULE = re.compile(
    r"Permission (?:to use|to read|to edit|for this (?:action|tool use)) |Blocked: "
    r"|File is in a directory that is denied"
)
_UNANSWERED = re.compile(r"This command requires approval|Claude requested permissions? to|[^\n]{0,300}needs approval")
_SAID = "the user said:"
_CLIENT_SAID = ("The user wants to clarify", "The user has indicated", "The user provided", "The user responded")


def failed_result(record: Record, output: str, *, headless: bool) -> Result:
    """Of a call that the client flags as an error."""
    output = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    exited = _EXIT_CODE.match(output)
    if record.tool_call_ended == "stopped_during_run" or "[Request interrupted by user" in output[:80]:
        return Result("interrupted", output)
    if exited and not record.tool_denial_kind:
        return Result("error", output[exited.end() :], int(exited[1]))
    refuser = _refuser(record, output, headless)
    return Result("refused" if refuser else "error", output, refused_by=refuser)


def _refuser(record: Record, output: str, headless: bool) -> Refuser:
    source = mapping(record.permission_decision).get("source")
    if source == "hook" or _BY_HOOK.match(output):
        return "hook"
    if record.tool_denial_kind == "user-rejected" or output.startswith(_BY_PERSON):
        asked = source == "user_reject" or _SAID in output or output.startswith(_IN_AN_EDITOR)
        return "nobody" if source == "config" or (headless and not asked) else "person"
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


def answers(result: dict[str, Any]) -> list[str]:
    """What the person typed in answer to the agent's questions."""
    given = typed_answers(list(mapping(result.get("answers")).values()), option_labels(result))
    typed = [answer for answer in given if not answer.startswith("(no")]
    notes = (string(mapping(note).get("notes")) for note in mapping(result.get("annotations")).values())
    return list(dict.fromkeys([*typed, *filter(None, notes)]))
