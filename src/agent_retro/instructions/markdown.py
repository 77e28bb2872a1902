"""The little of Markdown that instruction files need: headings, imports, links and notices."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent_retro.base.memory_index import fenced_lines, front_matter_end, hidden_lines

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_IMPORT = re.compile(r"(?:^|(?<=[\s(]))@((?:\\ |[^\s`()])+)")
_LINK = re.compile(r"\[((?:\\.|[^\[\]\\]){0,500})\]\((?:<([^<>]{1,500})>|([^()]{1,500}))\)")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])\s+")
_GENERATED = re.compile(
    r"auto-?generated|@generated|generated (?:automatically|by|from|with)|do not (?:edit|modify)|^<!-- source: ", re.I
)
_SAYS_GENERATED = re.compile(
    r"this (?:file|document) (?:is|was|has been) (?:auto-?|automatically )?(?:generated|compiled|built|synced)"
    r"|^\W*(?:auto-?)?generated (?:file|by|from)\b.{0,200}\b(?:do not|don't|never) (?:edit|modify)"
    r"|^\W*(?:do not edit|auto-?generated)(?: this file| directly| by hand| manually)*\s*(?:$|[^\w\s`])",
    re.I,
)


class Heading(NamedTuple):
    at: int
    level: int
    title: str


class Link(NamedTuple):
    title: str
    target: str
    start: int
    end: int


def headings(lines: Sequence[str]) -> list[Heading]:
    skipped = fenced_lines(lines) | hidden_lines(lines)
    found = ((index, _HEADING.match(line)) for index, line in enumerate(lines) if index not in skipped)
    return [Heading(index, len(match[1]), match[2].strip().rstrip("#").rstrip()) for index, match in found if match]


def section_span(lines: Sequence[str], title: str) -> tuple[int, int] | None:
    """The index of the heading with that title, and that of the next heading or the end."""
    found = headings(lines)
    wanted = title.lstrip("#").strip().casefold()
    for position, heading in enumerate(found):
        if heading.title.casefold() == wanted:
            return heading.at, found[position + 1].at if position + 1 < len(found) else len(lines)
    return None


def imports(lines: Sequence[str]) -> list[str]:
    """What follows each `@` outside code and comments."""
    marked = [index for index, line in enumerate(lines) if "@" in line]
    skipped = fenced_lines(lines) | hidden_lines(lines) if marked else set()
    prose = (re.sub(r"`[^`]*`", " ", lines[index]) for index in marked if index not in skipped)
    names = (name.replace("\\ ", " ").partition("#")[0] for line in prose for name in _IMPORT.findall(line))
    return list(dict.fromkeys(name.rstrip(".,;:!?*") for name in names if name and "\0" not in name))


def inert(text: str) -> str:
    """The text with what a client would take for an import or a comment set as code."""
    parts = re.split(r"(`[^`]*`)", text)
    parts[::2] = [re.sub(r"(?<![^\s(])@[^\s`()]*[\w/]|<!--", r"`\g<0>`", prose) for prose in parts[::2]]
    return "".join(parts)


def links(line: str) -> list[Link]:
    return [Link(match[1], (match[2] or match[3]).strip(), *match.span()) for match in _LINK.finditer(line)]


def is_bullet(line: str) -> bool:
    return bool(_BULLET.match(line))


def without_bullet(line: str) -> str:
    match = _BULLET.match(line)
    return line[match.end() if match else 0 :].strip()


def generated_notice(lines: Sequence[str], index: int | None = None) -> str:
    """The line which says that a program writes this file, or the block around `index`; empty where none does."""
    start = front_matter_end(lines)
    for line in [line.strip() for line in lines[start : start + 12] if line.strip()][:5]:
        comment = line.startswith("<!--") and not re.search(r"\b(?:begin|start)\b", line, re.I)
        if _GENERATED.search(line) if comment else not line.startswith("<!--") and _SAYS_GENERATED.search(line):
            return line
    for line in reversed(lines[: index or 0]):
        if line.lstrip().startswith("<!--") and "retro" not in line:
            if re.search(r"\bend\b|<!--\s*/", line, re.I):
                break
            if re.search(r"\b(?:begin|start)\b", line, re.I) and (_GENERATED.search(line) or "managed" in line.lower()):
                return line.strip()
    return ""
