"""Cursor: the editor's agent, and its command line."""

from pathlib import Path

from agent_retro.agents.agent import Agent


def home() -> Path:
    return Path.home() / ".cursor"


def history() -> list[Path]:
    return sorted(home().glob("projects/*/agent-transcripts"))


AGENT = Agent(
    "cursor",
    "Cursor",
    home,
    history,
    reader=f"{__name__}.reader",
    loads=f"{__name__}.instructions",
    lacks=("times", "results", "tokens"),
    guarded=False,
)
