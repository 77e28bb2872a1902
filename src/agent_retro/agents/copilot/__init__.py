"""GitHub Copilot CLI."""

from pathlib import Path

from agent_retro.agents.agent import Agent, chosen_folder


def home() -> Path:
    return chosen_folder("COPILOT_HOME", "~/.copilot")


def history() -> list[Path]:
    return [home() / "session-state"]


AGENT = Agent("copilot", "Copilot", home, history, reader=f"{__name__}.reader", loads=f"{__name__}.instructions")
