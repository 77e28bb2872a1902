"""Front matter as people write it. A YAML parser would reject `description: Use when: x`; the clients do not."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from agent_retro.base.memory_index import front_matter_end

FrontMatter = dict[str, str | list[str]]

_KEY = re.compile(r"""(\s*)["']?([\w.-]+)["']?\s*:(?:\s+(.*)|)""")
_BLOCK = re.compile(r"[|>][+\-\d]{0,2}")
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|\{[^{}]*\}|[^,])+""")
_PLAIN = re.compile(r"[^\W\d_][^:#\"\\]*")
_KEYWORDS = {"true", "false", "null", "yes", "no", "on", "off", "y", "n"}


def parse_front_matter(lines: Sequence[str]) -> FrontMatter:
    """The keys, lowered, with a nested one as `metadata.type`. What cannot be understood is skipped."""
    body = [line.rstrip() for line in lines[: max(0, front_matter_end(lines) - 1)] if line.strip() not in ("", "---")]
    raw: dict[str, list[str]] = {}
    parent, key, depth = "", "", 0
    for line in body:
        found = _KEY.fullmatch(line)
        indent = len(line) - len(line.lstrip())
        if found and (not key or indent <= depth):
            parent = parent if indent and parent else ""
        elif found and not parent and raw[key] == [""]:
            parent = key + "."
        else:
            if key and not line.lstrip().startswith("#"):
                raw[key].append(line.strip())
            continue
        key, depth = parent + found[2].lower(), indent
        raw[key] = [found[3] or ""]
    return {key: _value(parts) for key, parts in raw.items()}


def text_of(front: FrontMatter, *keys: str) -> str:
    """The first of the keys that has a value, as text."""
    value = next(filter(None, map(front.get, keys)), "")
    return value if isinstance(value, str) else ", ".join(value)


def list_of(front: FrontMatter, key: str) -> list[str]:
    """A list, also where it was written as one line with commas."""
    value = front.get(key, "")
    return value if isinstance(value, list) else _items(value)


def scalar(text: str) -> str:
    """One line of text as a value that any YAML parser reads back unchanged."""
    if _PLAIN.fullmatch(text) and text.isprintable() and text == text.strip() and text.lower() not in _KEYWORDS:
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _value(parts: list[str]) -> str | list[str]:
    first, rest = parts[0], parts[1:]
    if _BLOCK.fullmatch(first):
        return " ".join(rest)
    if not first and rest and all(part.startswith("-") for part in rest):
        return [item for part in rest if (item := _unquoted(part[1:]))]
    text = " ".join(filter(None, parts))
    return _items(text[1:-1]) if text.startswith("[") and text.endswith("]") else _unquoted(text)


def _items(text: str) -> list[str]:
    return [item for part in _ITEM.findall(text) if (item := _unquoted(part))]


def _unquoted(text: str) -> str:
    text = text.strip()
    if text.startswith('"'):
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text)
        except ValueError:
            return text[1:-1] if text.endswith('"') else text
        complete = text[end:].lstrip()[:1] in ("", "#")
        return str(value).encode("utf-8", "replace").decode() if complete else text
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1].replace("''", "'")
    return text.partition(" #")[0].rstrip()
