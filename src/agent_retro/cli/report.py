from __future__ import annotations

import functools
import os
from pathlib import Path

import click

from agent_retro.base.text import count
from agent_retro.cli.options import json_option
from agent_retro.cli.saving import check_out, save_out
from agent_retro.cli.scope import reads_history
from agent_retro.cli.sources import source_tags
from agent_retro.history.history import History
from agent_retro.views.output import print_result, remark
from agent_retro.views.report.content import gather_report
from agent_retro.views.report.document import render
from agent_retro.views.suggestions import discreet

DEFAULT_NAME = "retro-report.html"
DEFAULT_FINDINGS = 50


@click.command()
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help=f"Where to write it [{DEFAULT_NAME}].")
@click.option("--open", "show", is_flag=True, help="Show it in the browser.")
@click.option("--no-quotes", is_flag=True, help="Leave out everything that was typed to the agent.")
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
    with discreet(source_tags(history)):
        content = render(report).encode()
    save_out(os.fspath(path), content)
    held = f"{count(len(report['findings']), 'finding')}, {count(len(report['lessons']), 'lesson')}"
    lines = [f"Wrote {path}: {held}, {len(content) / 1000:,.0f} KB."]
    lines += (
        [] if no_quotes else ["It quotes what was typed to the agent. Read it before you send it, or add --no-quotes."]
    )
    print_result(as_json, {"out": path, "bytes": len(content), **report}, *lines)
    if show:
        # Last of all, so that under `retro demo` the browser starts in the user's own home.
        click.get_current_context().find_root().call_on_close(functools.partial(_open, path))


def _target(out: Path | None) -> Path:
    if str(out) == "-":
        raise click.UsageError("--out takes a file's name. --json prints the report's content.")
    path = Path(os.path.abspath(os.path.expanduser(out or "")))
    if path.is_dir():
        path /= DEFAULT_NAME
    check_out(path)
    return path


def _open(path: Path) -> None:
    import webbrowser

    if not webbrowser.open(path.as_uri()):
        remark(f"No browser could be started. Open {path} in one.")
