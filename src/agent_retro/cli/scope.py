"""The scope options, which every command that reads history takes."""

from __future__ import annotations

import datetime
import functools
import os
import re
import sys
from collections.abc import Callable
from typing import Any, overload

import click

from agent_retro.agents.known import AGENTS
from agent_retro.base.errors import NoTranscriptsError
from agent_retro.base.text import MAX_TEXT_FILE_BYTES
from agent_retro.cli.open_history import open_history
from agent_retro.cli.options import Command, together
from agent_retro.cli.sources import STDIN_NAME, tagged_source
from agent_retro.history.scope import Scope
from agent_retro.views.output import remark
from agent_retro.views.suggestions import carrying, place_words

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


from_option = click.option(
    "--from",
    "sources",
    multiple=True,
    metavar="PATH",
    type=click.Path(allow_dash=True, readable=False),
    help="Read only this file or folder, or - for stdin. Repeatable.",
)
_scope_options = together(
    click.option("--all-projects", is_flag=True, help="Every project, not only this one."),
    from_option,
    click.option("--since", metavar="DATE", callback=_moment, help="From this day on: 2026-03-01, 7d or 2w."),
    click.option("--until", metavar="DATE", callback=_moment, help="Up to and including this day."),
    click.option(
        "--agent",
        "agents",
        multiple=True,
        metavar="NAME",
        type=click.Choice([*AGENTS, "pasted", "claude-code", "interview"], case_sensitive=False),
        help=f"Only this agent: {', '.join(AGENTS)}, pasted. Repeatable.",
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
        scope = Scope(
            all_projects, source_paths(sources), since, until, agents, tuple(filter(None, excluded + own)), show_all
        )
        with (
            carrying(place_words(sources, all_projects), _filter_words(scope)),
            open_history(scope, required=required) as history,
        ):
            return command(history=history, **others)

    return _scope_options(with_history)


def _filter_words(scope: Scope) -> list[str]:
    words = [word for agent in scope.agents for word in ("--agent", agent)]
    for option, seconds in (("--since", scope.since), ("--until", scope.until)):
        if seconds:
            moment = datetime.datetime.fromtimestamp(seconds)
            day = moment.date() - datetime.timedelta(option == "--until")
            words += [option, str(day) if moment.time() == datetime.time() else moment.isoformat(timespec="seconds")]
    return words


def source_paths(sources: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_source, dict.fromkeys(sources)))


def _source(source: str) -> str:
    if source != "-":
        path = os.path.expanduser(source)
        if re.fullmatch(r"tag:[0-9a-f]{8}", source) and not os.path.exists(path):
            return tagged_source(source)
        if not os.path.exists(path):
            raise NoTranscriptsError(f"--from {source}: there is no such file or folder.")
        return os.path.realpath(path)
    import tempfile

    if sys.stdin.isatty():
        remark("Paste the conversation, then press Ctrl-D (on Windows: Ctrl-Z, Enter).")
    folder = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    path = os.path.join(os.path.realpath(folder), STDIN_NAME)
    with open(path, "wb") as file:
        while piece := sys.stdin.buffer.read(MAX_TEXT_FILE_BYTES):
            file.write(piece)
    return path
