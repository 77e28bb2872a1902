"""The XML-like tags in which clients wrap their own text."""

from __future__ import annotations

import re

_CLIENT_TAG = re.compile(r"<([a-z]+[-_][\w-]+)[\s>]")
_ATTRIBUTE = re.compile(r'(\w{1,40})="([^"]*)"')


def between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def attributes(tag: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(tag[:2000]))


def is_wrapped(text: str) -> bool:
    """Whether all of the text lies in a tag with a compound name, as no HTML that a person pastes does."""
    opening = _CLIENT_TAG.match(text)
    return bool(opening and opening[1] != "pasted_content" and text.rstrip().endswith(f"</{opening[1]}>"))


def without(text: str, tags: tuple[str, ...]) -> str:
    """The text with these elements cut out."""
    for tag in tags:
        if f"</{tag}>" not in text:
            continue
        *pieces, rest = text.split(f"</{tag}>")
        kept = []
        for piece in pieces:
            start = max(piece.rfind(f"<{tag}>"), piece.rfind(f"<{tag} "))
            kept.append(piece[:start] if start >= 0 else f"{piece}</{tag}>")
        text = "".join([*kept, rest])
    return text.strip()
