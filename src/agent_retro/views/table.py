"""Rows as aligned columns."""

from __future__ import annotations

from collections.abc import Sequence

from agent_retro.views.output import styled
from agent_retro.views.quotes import columns


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], *, right: Sequence[str] = ()) -> list[str]:
    """Cells are unstyled text on one line. The columns named in `right` hold numbers."""
    widths = [max(columns(row[column]) for row in (headings, *rows)) for column in range(len(headings))]

    def line(row: Sequence[str]) -> str:
        cells = []
        for cell, heading, width in zip(row, headings, widths, strict=True):
            padding = " " * (width - columns(cell))
            cells.append(padding + cell if heading in right else cell + padding)
        return "  ".join(cells).rstrip()

    return [styled(line(headings), "faint"), *map(line, rows)]
