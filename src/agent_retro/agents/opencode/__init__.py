"""OpenCode."""

import os
from pathlib import Path

from agent_retro.agents.agent import Agent, chosen_folder


def home() -> Path:
    return chosen_folder("XDG_CONFIG_HOME", "~/.config") / "opencode"


def history() -> list[Path]:
    """Builds other than releases have a database of their own."""
    folder = chosen_folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
    return [folder / (os.environ.get("OPENCODE_DB") or "opencode.db"), *sorted(folder.glob("opencode-*.db"))]


AGENT = Agent("opencode", "OpenCode", home, history, reader=f"{__name__}.reader", loads=f"{__name__}.instructions")
