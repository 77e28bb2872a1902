"""Which shared files must hold a line for given agents to load it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.instructions.loading import gemini_names
from agent_retro.instructions.markdown import generated_notice
from agent_retro.instructions.model import InstructionFile, Instructions

_COPILOT_FILE = ".github/copilot-instructions.md"
_NAMED_PATH = re.compile(r"[\w./-]*\w\.(?:md|mdc|markdown|txt|tmpl|tpl|j2|jinja|in)\b")


def shared_files(instructions: Instructions, agents: Sequence[str]) -> list[Path]:
    """As few files as reach all the agents. One is made only for an agent that loads none, and hides no other."""
    top = instructions.project.checkout
    names = ("CLAUDE.md", "AGENTS.override.md", "AGENTS.md", ".claude/CLAUDE.md", *gemini_names(top), _COPILOT_FILE)
    existing = {top / name: file for name in names if (file := instructions.file(name))}
    reached = {
        path: {agent for agent, when in file.loads.items() if when == "start"} for path, file in existing.items()
    }
    chosen: list[Path] = []
    waiting = set(agents)

    def merit(path: Path) -> tuple[int, bool, int, bool, int]:
        file = existing[path]
        served = waiting & reached[path]
        by_hand = not generated_notice(file.document.lines)
        # Copilot's command line reads the others' files too, but its other forms may not.
        its_own = served == {"copilot"} and file.name == _COPILOT_FILE
        return len(served), by_hand, len(served - set(file.cuts)), its_own, len(reached[path])

    while any(waiting & served for served in reached.values()):
        chosen.append(max(existing, key=merit))
        waiting -= reached[chosen[-1]]
    hides_agents_file = any(map(instructions.file, ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")))
    if "codex" in waiting:
        chosen.append(top / "AGENTS.md")
        waiting -= {"copilot"} if hides_agents_file else {"copilot", "claude"}
    for agent, name in (("claude", "CLAUDE.md"), ("gemini", gemini_names(top)[0]), ("copilot", _COPILOT_FILE)):
        if agent in waiting and not (agent == "copilot" and waiting & {"claude", "gemini"}):
            chosen.append(top / name)
    return list(dict.fromkeys(chosen))


def source_of(instructions: Instructions, file: InstructionFile, index: int | None = None) -> Path | None:
    """The file that this one, or the block around `index`, is generated from; None where it is written by hand."""
    notice = generated_notice(file.document.lines, index)
    if not notice:
        return None
    top = instructions.project.checkout
    named = {Path(os.path.realpath(top / name)) for name in _NAMED_PATH.findall(notice)}
    sources = [path for path in named if path != file.path and path.is_relative_to(top) and path.is_file()]
    if len(sources) != 1:
        raise generated_error(file.name, notice)
    return sources[0]


def generated_error(name: str, notice: str) -> RetroError:
    return RetroError(
        f"{name} is generated, so a change to it would be overwritten. It says: {notice[:160]}\n"
        "Change its source instead, with `edits` in a proposal file, or choose another --target."
    )
