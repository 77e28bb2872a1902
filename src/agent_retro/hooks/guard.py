"""Whether any guard could apply to a call. Only then is the matcher loaded, and without it nothing is stopped."""

from __future__ import annotations

import os

from agent_retro.base.folders import data_folder
from agent_retro.base.snapshot import list_folder, load_snapshot, short_key
from agent_retro.hooks.protocol import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Compiled = dict[str, Any]
    """An accepted guard, as `lessons.guards.acceptance.compile_guards` gives it."""


def before(event: Event) -> Answer | None:
    """Warn, ask or deny."""
    guards = _cued(event, _accepted(event), "before")
    if not guards or not _load_matcher():
        return None
    from agent_retro.hooks.enforcement import enforce

    return enforce(event, guards)


def after(event: Event) -> Answer | None:
    """Give hints, and remember what an order or an override depends on."""
    guards = _cued(event, _accepted(event), "after")
    if any(guard["mode"] == "hint" for guard in guards):
        printed = " ".join([event.output, *(call.path for call in event.calls)]).lower()
        guards = [one for one in guards if any(word in printed for word in one["printed"])]
    if not guards or not _load_matcher():
        return None
    from agent_retro.hooks.enforcement import note_result

    return note_result(event, guards)


def _accepted(event: Event) -> list[Compiled]:
    folder = os.path.join(data_folder(), "guards")  # as `guards_folder`, whose module every call would have to load
    stores = [os.path.join(folder, name) for name in list_folder(folder) if name.endswith(".json")]
    if not stores or not event.calls:
        return []

    def build() -> list[Compiled]:
        if not _load_matcher():
            raise ImportError("Guards are idle, because retro's packages are missing. Run the plugin's bin/retro.")
        from agent_retro.lessons.guards.acceptance import compile_guards

        return compile_guards(event.checkout)

    package = os.path.dirname(os.path.dirname(__file__))
    code = [os.path.join(package, "triggers", "cues.py"), os.path.join(package, "signals", "causes.py")]
    sources = [*code, os.path.join(data_folder(), "projects.json"), *stores]
    return list(load_snapshot(f"guards-{short_key(event.root)}", sources, build))


def _cued(event: Event, guards: list[Compiled], moment: str) -> list[Compiled]:
    if not guards:
        return []
    from agent_retro.triggers.cues import flatten, may_fit

    calls = [(call.sort, flatten(call.command, call.path, call.added, event.cwd)) for call in event.calls]
    return [guard for guard in guards if any(may_fit(guard[moment], sort, flat) for sort, flat in calls)]


def _load_matcher() -> bool:
    from agent_retro.base.environment import load_dependencies

    return load_dependencies()
