"""Sessions that are one JSON document with a list of `messages`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from agent_retro.agents.source import Cursor, loose_json, mapping

_MESSAGES = re.compile(r'"messages"\s*:\s*\[\s*')
_COMMA = re.compile(r"[\s,]*")
_MAX_REPAIRS = 20


def document_messages(text: str, cursor: Cursor, opening: re.Pattern[str]) -> Iterator[dict[str, Any]]:
    """One at a time, so that each has its line. After damage, reading goes on at the next `opening` of a message."""
    start = _MESSAGES.search(text)
    cursor.bad_lines += start is None
    cursor.line, counted, count = 1, 0, 0
    while start and not text.startswith("]", position := start.end()) and cursor.bad_lines < _MAX_REPAIRS:
        message, end = object_at(text, position)
        if not end:
            cursor.bad_lines += 1
            following = opening.search(text, position + 1)
            start = following and _COMMA.match(text, following.start())
            continue
        cursor.line, counted, count = cursor.line + text.count("\n", counted, position), position, count + 1
        yield message
        start = _COMMA.match(text, end)
    cursor.line = count  # what the share of unknown records is taken of


def object_at(text: str, position: int) -> tuple[dict[str, Any], int]:
    """The JSON object that starts here, and its end, which is 0 if it is damaged."""
    try:
        end = json.JSONDecoder(strict=False).raw_decode(text, position)[1]
    except (ValueError, RecursionError):
        return {}, 0
    return mapping(loose_json(text[position:end])), end
