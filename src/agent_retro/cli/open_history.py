"""Opening the history for a command, and saying what stands in the way."""

from __future__ import annotations

import contextlib
import importlib
import os
import sqlite3
from collections.abc import Iterator

from agent_retro.base.errors import NoTranscriptsError, RepairedError, RetroError
from agent_retro.base.folders import data_folder
from agent_retro.base.projects import find_project
from agent_retro.base.repository import is_excluded
from agent_retro.base.settings import settings_file
from agent_retro.base.text import count
from agent_retro.cli.sources import missing_sources, remember_sources
from agent_retro.history.database import (
    Database,
    index_file,
    index_inode,
    is_unwritable,
    repair_notice,
)
from agent_retro.history.history import History
from agent_retro.history.packing import DamagedRecordError
from agent_retro.history.scope import Scope
from agent_retro.history.settings import history_settings
from agent_retro.language.pieces import vocabulary
from agent_retro.signals.analysis import analysis
from agent_retro.views.output import remark
from agent_retro.views.progress import IndexProgress


@contextlib.contextmanager
def open_history(scope: Scope, *, required: bool = True, quiet: bool = False) -> Iterator[History]:
    """Update the index for this scope of the current project, and lend it."""
    excluded = is_excluded(os.getcwd(), history_settings().exclude)
    if excluded and required and not scope.all_projects:
        raise NoTranscriptsError(f"This project is excluded from retro: see `exclude` in {settings_file()}.")
    history = _updated(scope, remember=not excluded, quiet=quiet)
    database = history.database
    inode = index_inode()
    try:
        with contextlib.closing(database):
            if notice := repair_notice(seen=not quiet):
                remark(notice)
            if database.unsaved and not quiet:
                remark(f"Nothing is saved in this run: {database.unsaved}.")
            elif not quiet and history.stored_sessions():
                _say_once_where_history_is_kept()
            remember_sources(history)
            if not quiet and (missing := missing_sources(history)):
                remark(missing)
            if required and not history.sessions():
                raise NoTranscriptsError(_nothing_found(history))
            yield history
    except (sqlite3.Error, DamagedRecordError) as error:
        _repair(error, inode)
        raise RepairedError("The index was damaged, and has been repaired. Run the command again.") from error


def _updated(scope: Scope, *, remember: bool, quiet: bool) -> History:
    """Goes on after a damaged index, and in memory after a full disk."""
    project = find_project(os.getcwd(), remember=remember)
    unsaved, repaired = "", False
    while True:
        inode = index_inode()
        try:
            with contextlib.ExitStack() as on_failure:
                database = on_failure.enter_context(contextlib.closing(Database(unsaved=unsaved)))
                history = History(database, project, scope, analysis(), IndexProgress(_load_finders, quiet=quiet))
                on_failure.pop_all()
                return history
        except (sqlite3.Error, DamagedRecordError) as error:
            if isinstance(error, sqlite3.Error) and is_unwritable(error) and not unsaved:
                unsaved = f"{index_file()} cannot be written: {error}"
            elif repaired:
                raise RetroError(f"The index {index_file()} cannot be used: {error}.") from error
            else:
                _repair(error, inode)
                repaired = True


def _load_finders() -> None:
    """Most commands go on to findings, and loading what those need takes a tenth of a first run."""
    for module in ("findings.finders", "audit.rule_findings", "language.meaning", "shell.tree"):
        importlib.import_module(f"agent_retro.{module}")
    importlib.import_module("markdown_it")
    vocabulary()


def _repair(error: Exception, inode: int) -> None:
    from agent_retro.history.salvage import repair

    repair(error, inode)


def _say_once_where_history_is_kept() -> None:
    with contextlib.suppress(OSError), open(os.path.join(data_folder(), "introduced"), "xb"):
        remark(
            f"retro keeps a redacted copy of this history in {data_folder()}.\n"
            "It outlives the transcripts; `retro forget` deletes it.\n"
        )


def _nothing_found(history: History) -> str:
    if hidden := history.filtered_out():
        filters = "--since, --until, --agent or --exclude-session"
        return f"No sessions are left: {filters} leave out {count(hidden, 'session')}."
    scope, coverage = history.scope, history.coverage
    whose = "" if scope.sources or scope.all_projects else f" for {history.project.root}"
    lines = [f"No transcripts found{whose}. Looked in:"]
    lines += [f"  {root}{'' if os.path.exists(root) else ' (not there)'}" for root in coverage.roots]
    lines += [f"Skipped {path}: {reason}" for path, reason in list(coverage.skipped.items())[:5]]
    lines += [f"Much of {path} is in an unknown format: update retro." for path in coverage.drifted[:5]]
    if coverage.withheld_files:
        lines.append(f"Not read, because you forgot or excluded them: {count(coverage.withheld_files, 'transcript')}.")
    lines += filter(None, [coverage.offer()])
    lines.append("Run retro in a project where you have used an agent, or try:")
    if whose:
        lines.append("  retro --all-projects   every project on this machine")
    lines.append("  retro --from PATH      transcripts that lie elsewhere; - takes a pasted conversation")
    lines.append("  retro demo             a made-up history")
    return "\n".join(lines)
