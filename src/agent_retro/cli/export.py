from __future__ import annotations

import collections
from collections.abc import Iterator
from pathlib import Path

import click

from agent_retro.base.text import count
from agent_retro.cli.options import json_option
from agent_retro.cli.saving import check_out
from agent_retro.cli.scope import reads_history
from agent_retro.export.anonymity import pseudonym
from agent_retro.export.bundle import Line, bundle_lines
from agent_retro.export.files import write_lines, write_part
from agent_retro.export.tables import COLUMNS, parts
from agent_retro.findings.retrospective import find_all
from agent_retro.history.history import History
from agent_retro.views.output import echo, print_json


@click.command()
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["bundle", "jsonl", "parquet"]),
    default="bundle",
    show_default=True,
    help="A bundle for a teammate, or tables for other tools.",
)
@click.option("--out", type=click.Path(path_type=Path), help="The bundle's file, or the tables' folder.")
@click.option("--full", is_flag=True, help="All the stored text of every step, not only the signals' short quotes.")
@json_option
@reads_history
def command(history: History, file_format: str, out: Path | None, full: bool, as_json: bool) -> None:
    """Write redacted history for a teammate's retrospective, or as tables.

    \b
    Examples:
      retro export --out mine.jsonl
      retro export --format parquet --all-projects --out tables
    """
    if file_format == "bundle":
        _bundle(history, out, full, as_json)
        return
    top, name = (out or Path("retro-tables")).expanduser().absolute(), pseudonym(history.project)
    rows = dict.fromkeys(COLUMNS, 0)
    for part in parts(history, find_all(history), quotes=full):
        rows[part.table] += write_part(top, name, part, file_format)
    if as_json:
        print_json({"out": top, "format": file_format, "rows": rows})
    else:
        echo(f"Wrote {', '.join(count(number, table[:-1]) for table, number in rows.items())} under {top}.")


def _bundle(history: History, out: Path | None, full: bool, as_json: bool) -> None:
    if history.scope.all_projects:
        raise click.UsageError("A bundle holds one project. Leave out --all-projects, or use --format jsonl.")
    path = (out or Path.cwd()).expanduser().absolute()
    if path.is_dir():
        path /= f"{history.project.name}-{pseudonym(history.project)}.retro.jsonl"
    check_out(path)
    kinds: collections.Counter[str] = collections.Counter()

    def counted() -> Iterator[Line]:
        for line in bundle_lines(history, [] if full else find_all(history), full=full):
            kinds[next(iter(line))] += 1
            yield line

    write_lines(path, counted())
    if as_json:
        rows = {f"{kind}s": kinds[kind] for kind in ("session", "step", "signal")}
        print_json({"out": path, "format": "bundle", "rows": rows})
        return
    held = f"the text of {count(kinds['step'], 'step')}" if full else f"{count(kinds['signal'], 'signal')} with quotes"
    echo(f"Wrote {path}: {count(kinds['session'], 'session')}, {held}.")
    echo("It is plain text. Read it before you send it, and delete any line that you would keep to yourself.")
    echo("Whoever receives it runs `retro --from FOLDER` on the folder that holds everyone's bundles.")
