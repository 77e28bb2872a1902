"""TOML that may have come from anyone, as a repository's does."""

from __future__ import annotations

from typing import Any

MAX_TOML_BYTES = 256 * 1024
MAX_DOTS_IN_LINE = 200
"""tomllib's memory grows with the square of a dotted key's length: one key of 200 KB takes over 20 GB."""


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError with the cause."""
    import tomllib  # Python 3.11

    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > MAX_DOTS_IN_LINE:
            raise ValueError(f"line {number} is over the limit of {MAX_DOTS_IN_LINE} dots; split it")
    try:
        # An editor may leave an end-of-file mark, and joining files a second byte order mark.
        return tomllib.loads(text.lstrip("\ufeff").rstrip("\x1a\0 \n"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
