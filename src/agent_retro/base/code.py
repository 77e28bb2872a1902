"""A mark of retro's own code, so that what it computed is computed again after an upgrade."""

from __future__ import annotations

import functools
import os
import zlib

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


@functools.cache
def code_mark(*folders: str) -> str:
    """Changes with any Python file or word list in these folders of the package."""
    checksum = 0
    for folder in folders:
        for parent, inner, names in os.walk(os.path.join(_PACKAGE, folder)):
            inner[:] = sorted(name for name in inner if name != "__pycache__")
            for name in sorted(name for name in names if name.endswith((".py", ".toml", ".txt"))):
                with open(os.path.join(parent, name), "rb") as file:
                    checksum = zlib.crc32(file.read(), checksum)
    return f"{checksum:08x}"
