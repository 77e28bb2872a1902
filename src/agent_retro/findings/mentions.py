"""The lines of the instructions that send an agent to a path which is not there."""

from __future__ import annotations

from agent_retro.findings.model import Finding
from agent_retro.instructions.model import Instructions, Line


def misleading_lines(instructions: Instructions, finding: Finding) -> list[tuple[Line, str]]:
    path, right = finding.subject.get("path", ""), finding.subject.get("correct_path", "")
    return [
        (line, line.text.replace(path, right) if right else "")
        for line in instructions.lines()
        if path and path in line.text
    ]
