"""The results of tools, in the form that Gemini CLI gives them and Qwen Code has kept."""

from __future__ import annotations

import itertools
import re
from typing import Any

from agent_retro.agents.model import Step
from agent_retro.agents.recorder import Result
from agent_retro.agents.source import string
from agent_retro.agents.tools import Refusals, failure

_REFUSALS: Refusals = {
    "person": re.compile(r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)"),
    "hook": re.compile(r"Tool execution blocked(?:: | by hook)|Agent execution stopped by hook"),
    "nobody": re.compile(r"Tool execution for .{1,99} requires user confirmation|.{1,199}declined \(non-interactive"),
    "rule": re.compile(r"Tool execution (?:for \S+ )?denied by policy|Qwen Code requires permission to use "),
}
_SHELL_FIELD = re.compile(r"(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")


def result_of(call: Step, response: dict[str, Any], status: object) -> Result:
    output = string(response.get("error")) or string(response.get("output"))
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    result = failure(output, _REFUSALS) if "error" in response else Result("ok", output)
    if call.action == "shell":
        result.output, result.exit_code = _shell_result(output)
    if status == "cancelled" and not result.refused_by:
        result.status = "interrupted"
    elif result.status == "ok" and (result.exit_code or status == "error"):
        result.status = "error"
    return result


def _shell_result(output: str) -> tuple[str, int | None]:
    """The output without the client's fields around it, and the exit code, which is left out when it is 0."""
    if not output.startswith(("Output: ", "Command: ")):
        return output, None
    lines = output.partition("Output: ")[2].split("\n")
    closing = list(itertools.takewhile(bool, map(_SHELL_FIELD.fullmatch, reversed(lines[1:][-5:]))))
    fields = {match[1]: match[2] for match in closing if match}
    error = [f"Error: {fields['Error']}"] if fields.get("Error", "(none)") != "(none)" else []
    code = fields.get("Exit Code", "0")
    text = "\n".join(lines[: len(lines) - len(closing)] + error)
    return "" if text == "(empty)" else text, int(code) if re.fullmatch(r"-?[0-9]{1,10}", code) else None
