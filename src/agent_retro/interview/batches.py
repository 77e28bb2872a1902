"""A project's open batch: saved once, reused by each later step, and closed into the ledger."""

from __future__ import annotations

import time
from pathlib import Path

from agent_retro.base.activity import load_activity, mark_processed
from agent_retro.base.errors import RetroError
from agent_retro.base.folders import make_data_folder, recording_disabled
from agent_retro.base.hook_state import hook_settings
from agent_retro.base.logs import batches_folder
from agent_retro.base.projects import Project
from agent_retro.base.waiting import forget_waiting, mark_worthy
from agent_retro.history.history import History
from agent_retro.interview.gathering import gather
from agent_retro.interview.ledger import Entry, Outcome, append_batch
from agent_retro.interview.model import Batch
from agent_retro.state.journal import deciding
from agent_retro.state.records import read_record, write_record

FRESH_SECONDS = 30 * 60
"""A batch with no answer yet is gathered anew once it is this old."""


def open_batch(history: History, current: str, *, anew: bool = False) -> tuple[Batch, str]:
    """The open batch, gathered and saved unless one is under way; and why it could not be saved, if so."""
    if history.scope.all_projects:
        raise RetroError("An interview is about one project. Run it there, without --all-projects.")
    saved = None if anew else read_record(_path(history.project), Batch)
    if saved and (saved.begun or _is_fresh(saved, history, current)):
        return saved, ""
    batch = gather(history, current)
    if recording_disabled():
        return batch, "RETRO_DISABLE is set, so answers cannot be kept. Unset it, and run `retro batch` again."
    try:
        with deciding("retro batch"):
            if batch.sessions:
                save_batch(history.project, batch)
            else:
                _path(history.project).unlink(missing_ok=True)
    except RetroError as error:
        return batch, str(error) if batch.sessions else ""
    return batch, ""


def _is_fresh(batch: Batch, history: History, current: str) -> bool:
    scope = history.scope
    narrowed = scope.sources or scope.since or scope.until or scope.agents or scope.excluded_sessions
    return not narrowed and batch.opened_in == current and time.time() - batch.made < FRESH_SECONDS


def saved_batch(project: Project) -> Batch:
    if batch := read_record(_path(project), Batch):
        return batch
    raise RetroError(f"No interview is open in {project.name}. `retro batch` opens one.")


def save_batch(project: Project, batch: Batch) -> None:
    make_data_folder("batches")
    write_record(_path(project), batch)


def close_batch(project: Project, outcome: Outcome) -> tuple[Batch, Entry]:
    """Enter exactly the batch's sessions in the ledger. If this is killed, running it again completes it."""
    with deciding(f"retro batch {'finish' if outcome == 'finished' else 'skip'}"):
        batch, settings = saved_batch(project), hook_settings(str(project.checkout))
        entry = append_batch(project, batch, outcome)
        for work in batch.sessions:
            if work.logged:
                mark_processed(work.id, work.last)
                forget_waiting(work.id.__eq__)
                # What the session has done since the batch was gathered waits for the next one.
                if reasons := load_activity(work.id).reasons(settings):
                    mark_worthy(str(project.root), work.id, reasons)
        _path(project).unlink()
    return batch, entry


def _path(project: Project) -> Path:
    return Path(batches_folder(), f"{project.id}.json")
