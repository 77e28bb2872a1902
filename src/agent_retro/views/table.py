"""Rows as aligned columns."""

from __future__ import annotations

from collections.abc import Sequence

from agent_retro.views.output import styled


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], *, right: Sequence[str] = ()) -> list[str]:
    """Cells are unstyled text on one line. The columns named in `right` hold numbers."""
    widths = [max(len(row[column]) for row in (headings, *rows)) for column in range(len(headings))]

    def line(row: Sequence[str]) -> str:
        cells = zip(row, headings, widths, strict=True)
        return "  ".join(
            cell.rjust(width) if name in right else cell.ljust(width) for cell, name, width in cells
        ).rstrip()

    return [styled(line(headings), "faint"), *map(line, rows)]
