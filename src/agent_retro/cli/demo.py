from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click
from click.shell_completion import CompletionItem, ShellComplete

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
_DECIDING = (
    *("propose", "dismiss", "finish", "label", "batch", "interview", "next", "track", "compact", "update"),
    *("approve", "set", "disable", "remove"),
)
_AFRESH = "Without --keep the demo starts afresh, with no proposals. Give the --keep that was shown with this one."
_SUGGESTION = re.compile(rf"(?<![\w/.-])retro(?= (?:{'|'.join(sorted(set(NAMES) - {'demo'}))})\b| --|`)")


def _complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    """Commands only: any id would be the user's own, and none of the demo's."""
    words = list(context.params.get("arguments") or ())
    if words and not isinstance(retro.get_command(context, words[0]), click.Group):
        return []
    return [one for one in ShellComplete(retro, {}, "retro", "").get_completions(words, typed) if one.value != "demo"]


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--keep", type=click.Path(path_type=Path), metavar="DIR", help="Leave the demo here, or go on with it.")
@json_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[COMMAND]...", shell_complete=_complete)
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
    words, keep = _without_keep(arguments, keep)
    # What such a command leaves is the next one's subject, so the demo has to outlive it.
    lasting = not keep and bool(set(words[:2]) & set(_DECIDING) or "--open" in words) and "--dry-run" not in words
    with contextlib.ExitStack() as removal:
        folder = Path(keep or tempfile.mkdtemp(prefix="retro-demo-")).expanduser()
        if not keep:
            removal.callback(shutil.rmtree, folder, ignore_errors=True)
        kept = f"retro demo --keep {shlex.quote(os.fspath(keep or folder))}"
        place = folder.absolute() if keep or lasting else Path.cwd()
        inner = _prepare(context, [*words, *["--json"] * as_json], place) if words else None
        demo = build_demo(folder)
        try:
            with demo.entered(), _leading_back(kept if keep or lasting else "retro demo"):
                if inner:
                    inner()
                else:
                    _show(demo if keep else None, as_json)
        except RetroError as error:
            afresh = not keep and any(word.startswith("p-") for word in words)
            error.args = (_reworded(str(error), kept if keep else "retro demo") + f"\n{_AFRESH}" * afresh,)
            raise
        if lasting:
            removal.pop_all()
            remark(f"\nThis demo stays in a temporary folder. To go on with it: {kept}")


def _without_keep(arguments: Sequence[str], keep: Path | None) -> tuple[list[str], Path | None]:
    """--keep may also follow the other command."""
    words: list[str] = []
    rest = iter(arguments)
    for word in rest:
        option, equals, value = word.partition("=")
        if option != "--keep" or "--" in words:
            words.append(word)
        elif folder := value if equals else next(rest, ""):
            keep = Path(folder)
        else:
            raise click.UsageError("--keep takes a folder.")
    return words, keep


def _show(kept: Demo | None, as_json: bool) -> None:
    with open_history(Scope(), quiet=True) as history:
        page, followed = gather_page(history, PAGE_ITEMS), follow_lessons(history)
        replays = {one.guard.name: replay(history, one.guard.trigger) for one in list_guards(history.project)}
        if as_json:
            print_json(demo_json(page, followed, replays, kept))
        else:
            echo("\n".join(demo_lines(page, followed, replays) + (kept_lines(kept) if kept else [])))


def _prepare(context: click.Context, arguments: list[str], place: Path) -> Callable[[], None]:
    """The other command, to run once inside the demo. Its paths mean what they mean here, in the caller's folder.

    A report without --out goes into `place`.
    """
    name, other, rest = retro.resolve_command(context, with_command(list(_anchored(arguments))))
    if other is None or name == "demo":
        raise click.UsageError("Name another command, as in `retro demo lessons`.")
    # Without --out these two write into the working folder, which by then is the demo's.
    tables = name == "export" and any(word.rpartition("=")[2] in ("jsonl", "parquet") for word in rest)
    outs = {"report": place / "retro-demo-report.html", "export": Path.cwd() / ("retro-demo-tables" if tables else "")}
    defaults = {"out": outs[name]} if name in outs else None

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


def _reworded(text: str, typed: str) -> str:
    return _SUGGESTION.sub(lambda _: typed, text)


@contextlib.contextmanager
def _leading_back(typed: str) -> Iterator[None]:
    """Every command that the output suggests leads back into the demo, and never to the user's own history."""
    token = rewording.set(lambda text: _reworded(text, typed))
    try:
        yield
    finally:
        rewording.reset(token)
