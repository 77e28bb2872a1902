"""Codex: the bare rollouts of 2025, the enveloped ones, and today's paginated ones."""

from pathlib import Path

from agent_retro.agents.agent import Agent, chosen_folder


def home() -> Path:
    return chosen_folder("CODEX_HOME", "~/.codex")


def history() -> list[Path]:
    return [home() / "sessions", home() / "archived_sessions"]


AGENT = Agent("codex", "Codex", home, history, reader=f"{__name__}.reader", loads=f"{__name__}.instructions")
