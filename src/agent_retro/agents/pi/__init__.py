"""Pi."""

from pathlib import Path

from agent_retro.agents.agent import Agent, chosen_folder


def home() -> Path:
    return chosen_folder("PI_CODING_AGENT_DIR", "~/.pi/agent")


def history() -> list[Path]:
    return [chosen_folder("PI_CODING_AGENT_SESSION_DIR", str(home() / "sessions"))]


AGENT = Agent("pi", "Pi", home, history, reader=f"{__name__}.reader", loads=f"{__name__}.instructions")
