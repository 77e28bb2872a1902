from __future__ import annotations

import contextlib
import os
import re
import shlex
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click

from agent_retro.base.errors import RetroError
from agent_retro.cli.main import NAMES, retro, with_command
from agent_retro.cli.opening import open_history
from agent_retro.cli.options import json_option
from agent_retro.demo.stage import Demo, build_demo
from agent_retro.history.scope import Scope
from agent_retro.lessons.follow_up import follow_lessons
from agent_retro.lessons.guards.acceptance import list_guards
from agent_retro.lessons.guards.replay import replay
from agent_retro.lessons.page import gather_page
from agent_retro.views.demo import demo_json, demo_lines, kept_lines
from agent_retro.views.output import echo, print_json, remark, rewording
from agent_retro.views.page import PAGE_ITEMS

_PATH_OPTIONS = ("--out", "--file", "--from")
_DECIDING = ("propose", "review", "apply", "undo", "dismiss", "finish", "next", "track", "compact", "update", "set")
_SUGGESTION = re.compile(rf"(?<![\w/.-])retro(?= (?:{'|'.join(sorted(set(NAMES) - {'demo'}))})\b| --|`)")


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--keep", type=click.Path(path_type=Path), metavar="DIR", help="Leave the demo here, or go on with it.")
@json_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[COMMAND]...")
@click.pass_context
def command(context: click.Context, keep: Path | None, as_json: bool, arguments: tuple[str, ...]) -> None:
    """Try retro on a made-up history: its retrospective, or any other command. None of your data is touched.

    \b
    Examples:
      retro demo
      retro demo lessons
      retro demo report --open
      retro demo --keep playground
    """
    typed = f"retro demo --keep {shlex.quote(os.fspath(keep))}" if keep else "retro demo"
    inner = _prepare(context, [*arguments, *["--json"] * as_json]) if arguments else None
    with contextlib.ExitStack() as stack:
        folder = keep or stack.enter_context(tempfile.TemporaryDirectory(prefix="retro-demo-"))
        demo = build_demo(Path(folder).expanduser())
        with demo.entered(), _suggesting(typed):
            if inner:
                inner()
            else:
                _show(demo if keep else None, as_json)
    if not keep and set(arguments[:2]) & set(_DECIDING):
        again = shlex.join(["retro", "demo", "--keep", "playground", *arguments])
        remark(f"\nThe demo starts afresh each time. To go on from here: {again}")


def _show(kept: Demo | None, as_json: bool) -> None:
    with open_history(Scope(), quiet=True) as history:
        page, followed = gather_page(history, PAGE_ITEMS), follow_lessons(history)
        replays = {one.guard.name: replay(history, one.guard.trigger) for one in list_guards(history.project)}
        if as_json:
            print_json(demo_json(page, followed, replays, kept))
        else:
            echo("\n".join(demo_lines(page, followed, replays) + (kept_lines(kept) if kept else [])))


def _prepare(context: click.Context, arguments: list[str]) -> Callable[[], None]:
    """The other command, to run once inside the demo. Its paths mean what they mean here, in the caller's folder."""
    name, other, rest = retro.resolve_command(context, with_command(list(_anchored(arguments))))
    if other is None or name == "demo":
        raise click.UsageError("Name another command, as in `retro demo lessons`.")
    # Without --out these two write into the working folder, which by then is the demo's.
    tables = name == "export" and any(word.rpartition("=")[2] in ("jsonl", "parquet") for word in rest)
    defaults = {"out": Path.cwd() / ("retro-tables" if tables else "")} if name in ("report", "export") else None

    def invoke() -> None:
        with other.make_context(f"demo {name}", rest, parent=context.parent, default_map=defaults) as inner:
            other.invoke(inner)

    return invoke


def _anchored(arguments: Sequence[str]) -> Iterator[str]:
    def absolute(path: str) -> str:
        return path if path in ("", "-") else os.path.abspath(os.path.expanduser(path))

    for previous, argument in zip(["", *arguments], arguments, strict=False):
        option, equals, value = argument.partition("=")
        if previous in _PATH_OPTIONS:
            yield absolute(argument)
        else:
            yield f"{option}={absolute(value)}" if equals and option in _PATH_OPTIONS else argument


@contextlib.contextmanager
def _suggesting(typed: str) -> Iterator[None]:
    """Every command that the output suggests leads back into the demo, and never to the user's own history."""

    def reword(text: str) -> str:
        return _SUGGESTION.sub(lambda _: typed, text)

    token = rewording.set(reword)
    try:
        yield
    except RetroError as error:
        error.args = (reword(str(error)),)
        raise
    finally:
        rewording.reset(token)
