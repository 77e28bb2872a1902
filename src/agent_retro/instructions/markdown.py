"""The Markdown of instruction files: blocks, headings, imports, links and notices."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from agent_retro.base.memory_index import fenced_lines, hidden_lines

_TAG_LINE = re.compile(r"\s*</?[A-Za-z][^<>]*>\s*")
_IMPORT = re.compile(r"(?:^|(?<=[\s(]))@((?:\\ |[^\s`()])+)")
_LINK = re.compile(r"\[((?:\\.|[^\[\]\\]){0,500})\]\((?:<([^<>]{1,500})>|([^()]{1,500}))\)")
_BULLET = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)])\s+")


class Block(NamedTuple):
    """A heading, a paragraph, a table's row or fenced code, from the index `start` up to `end`."""

    start: int
    end: int
    lead: int
    """The start of the block that it hangs under, or -1."""
    level: int
    """Of a heading; otherwise 0."""
    title: str
    is_head: bool
    """It is a table's first row."""


class Heading(NamedTuple):
    at: int
    end: int
    level: int
    title: str


class Link(NamedTuple):
    title: str
    target: str
    start: int
    end: int


def blocks(lines: Sequence[str]) -> list[Block]:
    return _blocks(tuple(lines))


@functools.lru_cache(maxsize=64)
def _blocks(lines: tuple[str, ...]) -> list[Block]:
    """People wrap rules in tags and indent them, so neither hides the Markdown within, as it would in a browser."""
    from markdown_it import MarkdownIt

    hidden, fenced = hidden_lines(lines), fenced_lines(lines)
    shown = (
        "" if at in hidden or (at not in fenced and _TAG_LINE.fullmatch(line)) else line
        for at, line in enumerate(lines)
    )
    text = "\n".join(re.sub("[\r\n]", " ", line) for line in shown)
    tokens = MarkdownIt().enable("table").disable(["inline", "html_block", "code", "reference"]).parse(text)
    found: list[Block] = []
    leads = [-1]  # for each list, item or table that is open
    for position, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        last = found[-1] if found and not found[-1].level else None
        introduced = last.start if last and lines[last.end - 1].rstrip("*_ ").endswith((":", "：")) else leads[-1]
        if token.type in ("bullet_list_open", "ordered_list_open"):
            leads.append(last.start if last and len(leads) > 1 and tokens[position - 1].nesting else introduced)
        elif token.type == "tbody_open":
            leads.append(found[-1].start)
        elif token.type in ("bullet_list_close", "ordered_list_close", "tbody_close"):
            leads.pop()
        elif token.type == "heading_open":
            found.append(
                Block(start, end, -1, int(token.tag[1]), " ".join(tokens[position + 1].content.split()), False)
            )
        elif token.type in ("paragraph_open", "tr_open", "fence"):
            lead = introduced if token.type == "fence" else leads[-1]
            found.append(Block(start, end, lead, 0, "", tokens[position - 1].type == "thead_open"))
    return found


def headings(lines: Sequence[str]) -> list[Heading]:
    return [Heading(block.start, block.end, block.level, block.title) for block in blocks(lines) if block.level]


def section_span(lines: Sequence[str], title: str, apart: Sequence[range] = ()) -> tuple[int, int] | None:
    """The index of the last line of the heading with that title, and that of the next heading or the end.

    The lines in `apart` belong to no section, and end the one that they follow.
    """
    found = [heading for heading in headings(lines) if not any(heading.at in block for block in apart)]
    wanted = title.lstrip("#").strip().casefold()
    start = next((heading.end - 1 for heading in found if heading.title.casefold() == wanted), None)
    if start is None:
        return None
    ends = [*(heading.at for heading in found), *(block.start for block in apart), len(lines)]
    return start, min(end for end in ends if end > start)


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
