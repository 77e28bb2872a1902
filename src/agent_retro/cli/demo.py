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

from agent_retro.base.aliases import with_command
from agent_retro.base.errors import RetroError
from agent_retro.cli.main import NAMES, retro
from agent_retro.cli.open_history import open_history
from agent_retro.cli.options import json_option
from agent_retro.demo.stage import Demo, build_demo
from agent_retro.demo.story import story_text
from agent_retro.guards.acceptance import list_guards
from agent_retro.guards.replay import replay
from agent_retro.history.scope import Scope
from agent_retro.judge.answers import read_answer, take_answer
from agent_retro.judge.pages import next_page
from agent_retro.retrospective.follow_up import follow_lessons
from agent_retro.retrospective.page import gather_page
from agent_retro.state.stores import OBSERVATIONS
from agent_retro.views.demo import demo_json, demo_lines, kept_lines
from agent_retro.views.output import echo, print_json, remark, rewording

_PATH_OPTIONS = ("--out", "--file", "--from")
_DECIDING = (
    *("propose", "dismiss", "finish", "label", "batch", "interview", "next", "track", "compact", "update"),
    *("review", "fix", "approve", "set", "disable", "remove"),
)
_AFRESH = "Without --keep the demo starts afresh, with no proposals. Give the --keep that was shown with this one."
_SUGGESTION = re.compile(rf"(?<![\w/.-])retro(?= (?:{'|'.join(sorted(set(NAMES) - {'demo'}))})\b| --|`)")


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--keep", type=click.Path(path_type=Path), metavar="DIR", help="Leave the demo here, or go on with it.")
@json_option
@click.argument("words", nargs=-1, type=click.UNPROCESSED, metavar="[COMMAND]...")
@click.pass_context
def command(context: click.Context, keep: Path | None, as_json: bool, words: tuple[str, ...]) -> None:
    """Try retro on a made-up history: its retrospective, or any other command. None of your data is touched.

    \b
    Examples:
      retro demo
      retro demo lessons
      retro demo report --open
      retro demo --keep playground
    """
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
                _replay_judge()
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


def _replay_judge() -> None:
    """Once for a demo: a recorded answer goes through the same proof as any other."""
    if not OBSERVATIONS.path().exists():
        with open_history(Scope(), quiet=True) as history:
            page, _ = next_page(history, ())
            take_answer(history, read_answer(story_text("answer.json")) | {"page": page and page.id})


def _show(kept: Demo | None, as_json: bool) -> None:
    with open_history(Scope(), quiet=True) as history:
        page, followed = gather_page(history), follow_lessons(history)
        replays = {known.guard.name: replay(history, known.guard.enforced) for known in list_guards(history.project)}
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
