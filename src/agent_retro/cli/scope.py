"""The scope options, and opening the history for a command."""

from __future__ import annotations

import contextlib
import datetime
import functools
import os
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from typing import Any, overload

import click

from agent_retro.base.errors import NoTranscriptsError, RetroError
from agent_retro.base.folders import data_folder
from agent_retro.base.projects import find_project
from agent_retro.base.repository import is_excluded
from agent_retro.base.settings import settings_file
from agent_retro.base.text import MAX_TEXT_FILE_BYTES, count
from agent_retro.history.database import Database, index_file, is_damage, is_unwritable
from agent_retro.history.history import History
from agent_retro.history.packing import DamagedRecordError
from agent_retro.history.scope import Scope
from agent_retro.history.settings import history_settings
from agent_retro.signals.analysis import analysis
from agent_retro.transcripts.readers import READERS
from agent_retro.views.output import remark
from agent_retro.views.progress import IndexProgress

Command = Callable[..., Any]

_OWN_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


def current_session() -> str:
    """The id of the agent's session that this is run from; empty at a plain terminal."""
    return next(filter(None, map(os.environ.get, _OWN_SESSION_VARIABLES)), "")


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> float:
    """A day counts whole: --since from its start, --until to its end."""
    if not text:
        return 0.0
    try:
        if ago := re.fullmatch(r"(\d+)([dw])", text):
            text = str(datetime.date.today() - datetime.timedelta(int(ago[1]) * (7 if ago[2] == "w" else 1)))
        whole_day = option.name == "until" and len(text) <= 10
        return (datetime.datetime.fromisoformat(text) + datetime.timedelta(whole_day)).timestamp()
    except (ValueError, OverflowError, OSError):
        raise click.BadParameter(f"{text!r} is not a date such as 2026-03-01, or an age such as 7d or 2w.") from None


_OPTIONS = (
    click.option("--all-projects", is_flag=True, help="Every project, not only this one."),
    click.option(
        "--from",
        "sources",
        multiple=True,
        metavar="PATH",
        type=click.Path(allow_dash=True, readable=False),
        help="Read only this file or folder, or - for stdin. Repeatable.",
    ),
    click.option("--since", metavar="DATE", callback=_moment, help="From this day on: 2026-03-01, 7d or 2w."),
    click.option("--until", metavar="DATE", callback=_moment, help="Up to and including this day."),
    click.option(
        "--agent",
        "agents",
        multiple=True,
        metavar="NAME",
        type=click.Choice([*READERS, "claude-code", "interview"], case_sensitive=False),
        help=f"Only this agent: {', '.join(READERS)}. Repeatable.",
    ),
    click.option("--exclude-session", "excluded", multiple=True, metavar="ID", help="Leave a session out. Repeatable."),
    click.option("--all", "show_all", is_flag=True, help="Include what an earlier retrospective has covered."),
)


@overload
def reads_history(command: Command, /) -> Command: ...
@overload
def reads_history(*, required: bool = True, own_session: bool = True) -> Callable[[Command], Command]: ...
def reads_history(command: Command | None = None, /, *, required: bool = True, own_session: bool = True) -> Command:
    """Give a command the scope options, and call it with `history`.

    Unless `required` is off, an empty scope ends it with exit code 3. With `own_session` off, the session that the
    command is run from is left out.
    """
    if command is None:
        return functools.partial(reads_history, required=required, own_session=own_session)

    @functools.wraps(command)
    def with_history(
        *,
        all_projects: bool,
        sources: tuple[str, ...],
        since: float,
        until: float,
        agents: tuple[str, ...],
        excluded: tuple[str, ...],
        show_all: bool,
        **others: Any,
    ) -> Any:
        own = () if own_session else tuple(os.environ.get(name, "") for name in _OWN_SESSION_VARIABLES)
        agents = tuple(agent.removesuffix("-code") for agent in agents)
        with contextlib.ExitStack() as stack:
            paths = tuple(_source(source, stack) for source in dict.fromkeys(sources))
            scope = Scope(all_projects, paths, since, until, agents, tuple(filter(None, excluded + own)), show_all)
            return command(history=stack.enter_context(open_history(scope, required=required)), **others)

    for option in reversed(_OPTIONS):
        option(with_history)
    return with_history


def _source(source: str, stack: contextlib.ExitStack) -> str:
    if source != "-":
        path = os.path.expanduser(source)
        if not os.path.exists(path):
            raise NoTranscriptsError(f"--from {source}: there is no such file or folder.")
        return os.path.realpath(path)
    import tempfile

    if sys.stdin.isatty():
        remark("Paste the conversation, then press Ctrl-D (on Windows: Ctrl-Z, Enter).")
    path = os.path.join(os.path.realpath(stack.enter_context(tempfile.TemporaryDirectory())), "stdin")
    with open(path, "wb") as file:
        while piece := sys.stdin.buffer.read(MAX_TEXT_FILE_BYTES):
            file.write(piece)
    return path


@contextlib.contextmanager
def open_history(scope: Scope, *, required: bool = True, quiet: bool = False) -> Iterator[History]:
    """Update the index for this scope of the current project, and lend it."""
    excluded = is_excluded(os.getcwd(), history_settings().exclude)
    if excluded and required and not scope.all_projects:
        raise NoTranscriptsError(f"This project is excluded from retro: see `exclude` in {settings_file()}.")
    history = _updated(scope, remember=not excluded, quiet=quiet)
    database = history.database
    inode = _inode()
    try:
        with contextlib.closing(database):
            if history.redacted_anew and not database.unsaved:
                _redact_quotes()
            if database.unsaved and not quiet:
                remark(f"Nothing is saved in this run: {database.unsaved}.")
            elif not quiet and history.stored_sessions():
                _say_once_where_history_is_kept()
            if required and not history.sessions():
                raise NoTranscriptsError(_nothing_found(history))
            yield history
    except (sqlite3.Error, DamagedRecordError) as error:
        raise RetroError(f"{_repair(error, inode)} Run the command again.") from error


def _updated(scope: Scope, *, remember: bool, quiet: bool) -> History:
    """Goes on after a damaged index, and in memory after a full disk."""
    project = find_project(os.getcwd(), remember=remember)
    unsaved, repaired = "", False
    while True:
        inode = _inode()
        try:
            with contextlib.ExitStack() as on_failure:
                database = on_failure.enter_context(contextlib.closing(Database(unsaved=unsaved)))
                history = History(database, project, scope, analysis(), IndexProgress(quiet=quiet))
                on_failure.pop_all()
                return history
        except (sqlite3.Error, DamagedRecordError) as error:
            if isinstance(error, sqlite3.Error) and is_unwritable(error) and not unsaved:
                unsaved = f"{index_file()} cannot be written: {error}"
            elif repaired:
                raise RetroError(f"The index {index_file()} cannot be used: {error}.") from error
            else:
                remark(_repair(error, inode))
                repaired = True


def _redact_quotes() -> None:
    """New patterns have been through the index. These hold quotes from it."""
    from agent_retro.base.privacy import load_redactor, redact_batches
    from agent_retro.lessons.store import redact_evidence
    from agent_retro.study.log import redact_studies

    for redact_stored in (redact_evidence, redact_studies, redact_batches):
        redact_stored(load_redactor().redact)


def _repair(error: Exception, inode: int) -> str:
    from agent_retro.history.salvage import salvage

    if isinstance(error, sqlite3.Error) and not is_damage(error):
        raise RetroError(f"The index {index_file()} cannot be used: {error}.") from error
    return salvage(inode)


def _inode() -> int:
    """Tells the index that was opened from one that another process has put in its place."""
    try:
        return os.stat(index_file()).st_ino
    except OSError:
        return 0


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
    lines.append("Run retro in a project where you have used an agent, or try:")
    if whose:
        lines.append("  retro --all-projects   every project on this machine")
    lines.append("  retro --from PATH      transcripts that lie elsewhere; - takes a pasted conversation")
    lines.append("  retro demo             a made-up history")
    return "\n".join(lines)
