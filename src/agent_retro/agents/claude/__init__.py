"""Claude Code, from 1.0 on."""

import os
from pathlib import Path

from agent_retro.agents.agent import Agent, chosen_folder


def home() -> Path:
    return chosen_folder("CLAUDE_CONFIG_DIR", "~/.claude").absolute()


def history() -> list[Path]:
    former = [] if os.environ.get("CLAUDE_CONFIG_DIR") else [Path.home() / ".config" / "claude"]
    return [folder / "projects" for folder in (home(), *former)]


AGENT = Agent("claude", "Claude Code", home, history, reader=f"{__name__}.reader", loads=f"{__name__}.instructions")
