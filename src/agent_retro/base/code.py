"""A mark of retro's own code, so that what it computed is computed again after an upgrade."""

from __future__ import annotations

import functools
import os
import zlib
from collections.abc import Iterator

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


@functools.cache
def code_mark(*parts: str) -> str:
    """Changes with any Python file or word list in these folders or files of the package."""
    checksum = 0
    for part in parts:
        for path in _sources(os.path.join(_PACKAGE, part)):
            with open(path, "rb", buffering=0) as file:
                checksum = zlib.crc32(file.read(), checksum)
    return f"{checksum:08x}"


def _sources(path: str) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    for parent, inner, names in os.walk(path):
        inner[:] = sorted(name for name in inner if name != "__pycache__")
        yield from (parent + os.sep + name for name in sorted(names) if name.endswith((".py", ".toml", ".txt")))
