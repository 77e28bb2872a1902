"""Gemini CLI."""

from pathlib import Path

from agent_retro.agents.agent import Agent, chosen_folder


def home() -> Path:
    return chosen_folder("GEMINI_CLI_HOME", "~") / ".gemini"


def history() -> list[Path]:
    """The second folder is for runs in the macOS sandbox."""
    return [home() / "tmp", home().parent / ".cache" / ".gemini" / "tmp"]


AGENT = Agent("gemini", "Gemini", home, history, reader=f"{__name__}.reader", loads=f"{__name__}.instructions")
