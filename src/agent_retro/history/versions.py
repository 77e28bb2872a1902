"""The version of a stored JSON record. It is read first, since a newer record may have any other shape."""

from __future__ import annotations

import msgspec

from agent_retro.base.errors import RetroError


class _Versioned(msgspec.Struct):
    version: int


def check_version(content: bytes, known: int, source: object) -> None:
    """Raises RetroError for another version, and msgspec.DecodeError for what is no record at all."""
    version = msgspec.json.decode(content, type=_Versioned).version
    if version != known:
        raise RetroError(f"{source} has format version {version}; this retro reads {known}. Update retro.")
