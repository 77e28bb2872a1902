"""What could enforce a line that agents do not follow."""

from __future__ import annotations

import re

from agent_retro.findings.model import Finding
from agent_retro.findings.written.topics import topic_of
from agent_retro.instructions.model import Line

_TASK = re.compile(
    r"(?:^\s*|`)((?:(?:npm|pnpm|yarn|bun|mise|uv|poetry|pdm|hatch|deno|composer)(?: run)?"
    r"|make|just|task|cargo|mix|rake|mvn|\./gradlew) [\w:-]+)(?=`|\s*$|\s+#)"
)
_MOST_COMMANDS = 3


def enforcement(finding: Finding, line: Line) -> str:
    """A noun phrase, with the project's own commands where the line or its section has them; empty if none is known."""
    subject, topic = finding.subject, topic_of(finding)
    if subject.get("category") == "lint" and subject.get("command"):
        return f"a hook that runs `{subject['command']}`"
    if topic and topic.command and (commands := _commands(line, topic.command)):
        return f"a Stop hook that runs `{' && '.join(commands)}`"
    if subject.get("fix") and finding.terms:
        return f"a guard that stops `{finding.terms[0]}` and names `{subject['fix']}`"
    if finding.kind == "refusal" and subject.get("command"):
        return f"a guard that stops `{subject['command']}`"
    return topic.guard if topic else ""


def _commands(line: Line, wanted: str) -> list[str]:
    """Those of the line itself, or else of the code in its section."""
    section = [one for one in line.file.lines if one.section == line.section and one.code]
    for lines in ([] if line.code else [line], section):
        named = (command for one in lines for command in _TASK.findall(one.text) if re.search(wanted, command))
        # Of a task's variants, such as `dup` and `dup:staged`, one is enough.
        firsts: dict[str, str] = {}
        for command in named:
            firsts.setdefault(command.partition(":")[0], command)
        if firsts:
            return list(firsts.values())[:_MOST_COMMANDS]
    return []
