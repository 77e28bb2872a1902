"""Instructions as the transcripts recorded them, for where the files themselves are out of reach."""

from __future__ import annotations

import posixpath
from pathlib import Path

from agent_retro.base.paths import portable
from agent_retro.history.history import History
from agent_retro.instructions.model import InstructionFile, Instructions
from agent_retro.signals.words.utterances import Briefing

_LATEST = 8
"""So many of the latest records are read, which holds each file of a usual session."""


def recorded_files(history: History, instructions: Instructions) -> list[InstructionFile]:
    """The latest copy of each file that the project does not have here. Its name cites the step that holds it."""
    present = {file.path.name for file in instructions.files if file.owner == "team"}
    files: dict[str, InstructionFile] = {}
    for session, briefing in reversed(history.signals(Briefing)[-_LATEST:]):
        step = history.step(session, briefing.step)
        name = posixpath.basename(portable(step.path)) if step else ""
        if step and name and name not in present and name not in files:
            cited = f"{name} (in {session.short}:{step.number})"
            content = step.text.encode("utf-8", "replace")
            files[name] = InstructionFile(Path(name), cited, "instructions", "team", content=content)
    return list(files.values())
