"""The `[plugin]` table of the settings. Hooks get it through `hook_settings`, and never import this file."""

from __future__ import annotations

import contextlib
from dataclasses import asdict, dataclass
from typing import Any

from agent_retro.base.errors import RetroError
from agent_retro.base.privacy import load_redactor
from agent_retro.base.settings import read_settings, read_settings_file, settings_file

OFFERS = ("daily", "session", "off")


@dataclass(frozen=True)
class PluginSettings:
    """A threshold of 0 switches its reason off."""

    offer: str = "daily"
    offer_after_hour: int = 16
    offer_sessions: int = 3
    offer_days: int = 7
    edits: int = 3
    files: int = 2
    minutes: int = 20
    commits: int = 1
    edits_with_tests: int = 2
    calls: int = 30
    failures: int = 3
    pushback: int = 2
    keep_days: int = 14
    update_index: bool = True


def check_plugin_settings(values: dict[str, Any], source: str) -> None:
    """Raise RetroError for a value of the right type that makes no sense."""
    if values.get("offer", "off") not in OFFERS:
        raise RetroError(f"{source}: `offer` in [plugin] must be one of {', '.join(OFFERS)}, not {values['offer']!r}.")
    for key, value in values.items():
        if isinstance(value, int) and (value < 0 or (key == "offer_after_hour" and value > 23)):
            raise RetroError(f"{source}: `{key}` in [plugin] cannot be {value}.")


def compile_settings(checkout: str) -> dict[str, Any]:
    """All that the hooks need of the settings, as plain values."""
    values = own = asdict(read_settings("plugin", PluginSettings))
    check_plugin_settings(own, settings_file())
    # The team's file holds only thresholds, so a fault in it need stop nothing. `retro doctor` names it.
    with contextlib.suppress(RetroError):
        joined = asdict(read_settings("plugin", PluginSettings, checkout))
        check_plugin_settings(joined, checkout)
        # Pruning reaches the logs of every project, so one repository's file has no say in it.
        values = joined | {"keep_days": own["keep_days"]}
    history = read_settings_file(settings_file()).get("history", {})
    exclude, retention = history.get("exclude", []), history.get("retention_days")
    if not isinstance(exclude, list) or not all(isinstance(entry, str) for entry in exclude):
        raise RetroError(f"{settings_file()}: `exclude` in [history] must be a list of texts in quotes.")
    values["retention_days"] = max(retention, 0) if isinstance(retention, int) else 0
    return {**values, "exclude": exclude, "patterns": load_redactor().patterns}
