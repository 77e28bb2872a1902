"""Exports on disk. A file appears whole or not at all, and is written in bounded memory."""

from __future__ import annotations

import contextlib
import itertools
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.formats import TABLES
from agent_retro.base.text import escaped_json
from agent_retro.export.tables import COLUMNS, Part, Row

_ROWS_AT_A_TIME = 20_000


def write_lines(path: Path, lines: Iterable[Row]) -> int:
    """JSON lines that are safe to `cat`. Returns how many."""
    written = 0
    with _draft(path) as draft, open(draft, "w", encoding="utf-8", newline="\n") as file:
        for line in lines:
            file.write(escaped_json(msgspec.json.format(msgspec.json.encode(line).decode(), indent=0)) + "\n")
            written += 1
    return written


def write_part(top: Path, name: str, part: Part, file_format: str) -> int:
    """Returns the number of rows. A part that is known to be empty has no file, not even an earlier export's."""
    path = top / part.table / part.folder / f"{name}.{file_format}"
    if part.rows == []:
        path.unlink(missing_ok=True)
        return 0
    times = [column for column, kind in COLUMNS[part.table].items() if kind == "time"]
    rows = (
        {**row, **{name: datetime.fromtimestamp(row[name], UTC) if row[name] else None for name in times}}
        | {"version": TABLES.version}
        for row in part.rows
    )
    return write_lines(path, rows) if file_format == "jsonl" else _write_parquet(path, part.table, rows)


def _write_parquet(path: Path, table: str, rows: Iterator[Row]) -> int:
    try:
        import pyarrow as arrow
        from pyarrow import parquet
    except ImportError as error:
        python = shlex.quote(sys.executable)
        install = f"uv pip install --python {python}" if shutil.which("uv") else f"{python} -m pip install"
        raise RetroError(
            f"Parquet needs the `parquet` extra. Add it with `{install} pyarrow`, or use --format jsonl."
        ) from error
    types = {
        "text": arrow.string(),
        "integer": arrow.int64(),
        "number": arrow.float64(),
        "boolean": arrow.bool_(),
        "time": arrow.timestamp("us", "UTC"),
        "texts": arrow.list_(arrow.string()),
    }
    schema = arrow.schema([(name, types[kind]) for name, kind in {**COLUMNS[table], "version": "integer"}.items()])
    written = 0
    with _draft(path) as draft, parquet.ParquetWriter(draft, schema, compression="zstd") as writer:
        while batch := list(itertools.islice(rows, _ROWS_AT_A_TIME)):
            writer.write_table(arrow.Table.from_pylist(batch, schema))
            written += len(batch)
    return written


@contextlib.contextmanager
def _draft(path: Path) -> Iterator[Path]:
    if path.exists() and not path.is_file():
        raise RetroError(f"{path} is not a regular file. Give --out another path.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield draft
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
