"""The `[history]` table of the user's settings. A team's file has no say in what is read or kept."""

from __future__ import annotations

from dataclasses import dataclass

from agent_retro.base.errors import RetroError
from agent_retro.base.settings import read_settings, settings_file


@dataclass(frozen=True)
class HistorySettings:
    roots: tuple[str, ...] = ()
    """More folders to look for transcripts in."""
    exclude: tuple[str, ...] = ()
    """Projects that are never recorded: folders, folder names or globs."""
    retention_days: int = 0
    """After this many days a session's text is deleted and its counts stay. 0 keeps it."""


def history_settings() -> HistorySettings:
    settings = read_settings("history", HistorySettings)
    if settings.retention_days < 0:
        raise RetroError(f"{settings_file()}: `retention_days` in [history] must be 0 (keep) or more.")
    return settings
