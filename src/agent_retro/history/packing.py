"""Records as the index stores them: MessagePack under Zstandard."""

from __future__ import annotations

from typing import Any

import msgspec
import zstandard

from agent_retro.agents.model import Step

_compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
_decompress = zstandard.ZstdDecompressor().decompress
_encode = msgspec.msgpack.Encoder().encode


class DamagedRecordError(Exception):
    """Stored bytes are not what was written."""


def pack(value: object) -> bytes:
    return _compress(_encode(value))


def unpack(blob: bytes, kind: Any) -> Any:
    try:
        return msgspec.msgpack.decode(_decompress(blob), type=kind)
    except (zstandard.ZstdError, msgspec.DecodeError, TypeError) as error:
        raise DamagedRecordError(str(error)) from error


def unpack_steps(blob: bytes | None) -> list[Step]:
    steps: list[Step] = unpack(blob, list[Step]) if blob else []
    return steps
