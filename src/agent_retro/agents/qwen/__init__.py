"""Qwen Code."""

from pathlib import Path

from agent_retro.agents.agent import Agent, chosen_folder


def home() -> Path:
    return chosen_folder("QWEN_HOME", "~/.qwen")


def history() -> list[Path]:
    return [chosen_folder("QWEN_RUNTIME_DIR", str(home())) / "projects"]


AGENT = Agent("qwen", "Qwen Code", home, history, reader=f"{__name__}.reader", loads=f"{__name__}.instructions")
