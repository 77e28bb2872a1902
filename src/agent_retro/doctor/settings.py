"""Every table of the user's and the team's settings, checked at once and not when a command first needs it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from agent_retro.base.plugin_settings import PluginSettings, check_plugin_settings
from agent_retro.base.privacy import PrivacySettings, load_redactor
from agent_retro.base.projects import Project
from agent_retro.base.settings import read_settings_file, read_table, settings_file, team_settings_file
from agent_retro.doctor.model import Check
from agent_retro.history.settings import HistorySettings, history_settings
from agent_retro.judge.settings import JudgeSettings, judge_settings
from agent_retro.signals.pushback.teaching import PushbackSettings

TEAM_TABLES: dict[str, type[Any]] = {"plugin": PluginSettings, "pushback": PushbackSettings}
USER_TABLES: dict[str, type[Any]] = {
    **TEAM_TABLES,
    "history": HistorySettings,
    "privacy": PrivacySettings,
    "judge": JudgeSettings,
}


def check_user_settings() -> Iterator[Check]:
    history_settings()
    load_redactor()
    judge_settings()
    yield from _check_file(settings_file(), USER_TABLES)


def check_team_settings(project: Project) -> Iterator[Check]:
    yield from _check_file(team_settings_file(project.checkout), TEAM_TABLES)


def _check_file(path: str, tables: dict[str, type[Any]]) -> Iterator[Check]:
    if not os.path.lexists(path):
        return
    unread = [name for name in read_settings_file(path) if name not in tables]
    for name in unread:
        where = f"It belongs in each person's own {os.path.basename(path)}." if name in USER_TABLES else ""
        yield Check(
            "settings", "problem", f"{path}: [{name}] is never read.", where or f"It takes {', '.join(tables)}."
        )
    values = {name: read_table(path, name, table) for name, table in tables.items()}
    check_plugin_settings(values["plugin"], path)
    if not unread:
        yield Check("settings", "ok", path)
