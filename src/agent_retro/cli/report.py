from __future__ import annotations

import functools
import os
from pathlib import Path

import click
import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import count
from agent_retro.cli.options import json_option
from agent_retro.cli.saving import save_out
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.views.output import echo, print_json, remark
from agent_retro.views.report.content import gather_report
from agent_retro.views.report.document import render

DEFAULT_NAME = "retro-report.html"
DEFAULT_FINDINGS = 50


@click.command()
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help=f"Where to write it [{DEFAULT_NAME}].")
@click.option("--open", "show", is_flag=True, help="Show it in the browser.")
@click.option("--no-quotes", is_flag=True, help="Leave out everything that people typed.")
@click.option(
    "--limit", type=click.IntRange(min=1), default=DEFAULT_FINDINGS, show_default=True, help="So many findings."
)
@json_option
@reads_history
def command(history: History, out: Path | None, show: bool, no_quotes: bool, limit: int, as_json: bool) -> None:
    """Write one HTML page: what to change, whether the last changes worked, and where the effort goes.

    \b
    Examples:
      retro report --open
      retro report --since 2w --no-quotes --out for-the-team.html
    """
    path = _target(out)
    report = gather_report(history, limit=limit, quotes=not no_quotes)
    content = render(report).encode()
    save_out(os.fspath(path), content)
    if as_json:
        print_json({"out": path, "bytes": len(content), **msgspec.structs.asdict(report)})
    else:
        held = (count(len(report.findings), "finding"), count(len(report.lessons), "lesson"))
        echo(f"Wrote {path}: {', '.join(held)}, {len(content) / 1000:,.0f} KB.")
        if report.quotes:
            echo("It quotes what people typed. Read it before you send it, or add --no-quotes.")
    if show:
        # Last of all, so that under `retro demo` the browser starts in the user's own home.
        click.get_current_context().find_root().call_on_close(functools.partial(_open, path))


def _target(out: Path | None) -> Path:
    if str(out) == "-":
        raise click.UsageError("--out takes a file's name. --json prints the report's content.")
    path = Path(os.path.abspath(os.path.expanduser(out or "")))
    if path.is_dir():
        path /= DEFAULT_NAME
    replaceable = path.is_file() and (path.suffix.lower() in (".html", ".htm") or not path.stat().st_size)
    if path.exists() and not replaceable:
        raise RetroError(f"{path} exists and is not an HTML file, so it was left alone. Give --out another path.")
    return path


def _open(path: Path) -> None:
    import webbrowser

    if not webbrowser.open(path.as_uri()):
        remark(f"No browser could be started. Open {path} in one.")
