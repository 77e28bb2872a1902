"""What a session's start sees to, each at most once a day: memory budgets, old logs and the index."""

from __future__ import annotations

import os
import sys
import time

from agent_retro.base.environment import load_dependencies, source_folder
from agent_retro.base.folders import data_folder
from agent_retro.base.hook_state import done_today, first_today, state_file
from agent_retro.base.snapshot import list_folder, remove, short_key
from agent_retro.hooks.protocol import Event

_DAY = 86400
_UPDATE = """
import os, sys
if hasattr(os, "nice"):
    os.nice(19)
sys.path.insert(0, sys.argv.pop(1))
from agent_retro.cli.main import main
main()
"""


def memory_warning(event: Event) -> str:
    deed = f"memory-{short_key(event.root)}"
    if done_today(deed):
        return ""
    from agent_retro.base.memory_index import indexes_over_budget
    from agent_retro.base.text import one_line

    over = indexes_over_budget(event.cwd)
    if not over or not first_today(deed):
        return ""
    named = "; ".join(f"{one_line(path, 400)} ({measure.describe()})" for path, measure in over)
    return f"retro: memory is over budget, so its last lines never load: {named}. Ask for `retro memory compact`."


def prune(keep_days: int, retention_days: int) -> None:
    if not first_today("prune"):
        return
    from agent_retro.base.logs import prune_logs

    before = time.time() - max(keep_days, 2) * _DAY
    prune_logs(before)
    if retention_days:
        prune_logs(time.time() - retention_days * _DAY, even_waiting=True)
    for folder in (state_file("days"), os.path.join(data_folder(), "snapshots")):
        for name in list_folder(folder):
            if os.path.getmtime(os.path.join(folder, name)) < before:
                remove(os.path.join(folder, name))


def start_index_update() -> None:
    """Leave behind a process of the lowest priority. What it has to say goes to a file, for `retro doctor`."""
    if done_today("index") or not load_dependencies() or not first_today("index"):
        return
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.IDLE_PRIORITY_CLASS
    with open(state_file("index.log"), "wb") as log:
        subprocess.Popen(
            [sys.executable, "-I", "-c", _UPDATE, source_folder(), "index", "--all-projects", "--quiet"],
            cwd=data_folder(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
            creationflags=flags,
        )
