"""The "Learned patterns" section of a SKILL.md. It stands between two marks, and nothing outside them is touched."""

from __future__ import annotations

import difflib
import re
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from agent_retro.base.errors import RetroError
from agent_retro.base.memory_index import fenced_lines
from agent_retro.base.text import harmless
from agent_retro.instructions.model import Skill
from agent_retro.skills.patterns import Pattern

BEGIN = "<!-- retro:learned-patterns v1 -->"
END = "<!-- /retro:learned-patterns -->"
HEADING = "## Learned patterns"
MAX_LINES = 6
MAX_CHARACTERS = 240

_BEGIN = re.compile(r"<!-- retro:learned-patterns v(\d+) -->")
# The checksum says that code worded the line. Without it, or once edited, the line is a person's and stays.
_ENTRY = re.compile(r"- (.*?) <!-- (s-[0-9a-f]{6})(?: ([0-9a-f]{4}))? -->")
_LEFT_OUT = re.compile(r"<!-- left out: ([\w -]*) -->")


@dataclass
class Revision:
    lines: list[str]
    """Of the whole file."""
    section: list[str]
    patterns: list[Pattern] = field(default_factory=list)
    """Those whose lines are new or changed."""
    notes: list[str] = field(default_factory=list)


def with_learned_patterns(
    lines: Sequence[str],
    patterns: Sequence[Pattern],
    *,
    wordings: Mapping[str, str],
    left_out: Collection[str],
    objection: Callable[[str], str],
) -> Revision:
    """`wordings` replace the lines that code drafts, by pattern id. `objection` says why a line may not be written."""
    start, end = _place(lines)
    author = "\n".join([*lines[:start], *lines[end:]]).casefold()
    entries, by_hand, dropped = _parse(lines[start + 1 : end - 1] if end > start else [])
    dropped = (dropped | set(left_out)) - set(wordings)
    update = Revision(list(lines), [])
    ranked = sorted(patterns, key=lambda pattern: (pattern.id not in wordings, -len(pattern.sessions)))
    for pattern in ranked:
        known = entries.get(pattern.id)
        if pattern.id in wordings:
            line = f"- {_checked(wordings[pattern.id])} <!-- {pattern.id} -->"
        elif not pattern.lesson or pattern.id in dropped or (known and not _is_drafted(known)):
            continue
        elif pattern.terms and all(term.casefold() in author for term in pattern.terms):
            update.notes.append(f"{pattern.id} is left out: the skill mentions {', '.join(pattern.terms)} already.")
            continue
        else:
            text = defused(pattern.lesson)[:MAX_CHARACTERS]
            line = f"- {text} <!-- {pattern.id} {_checksum(text)} -->"
        if problem := objection(line):
            update.notes.append(f"{pattern.id} is left out: its line would hold {problem}.")
        elif line != known:
            entries[pattern.id] = line
    kept = _bounded(
        {key: line for key, line in entries.items() if key not in dropped}, ranked, MAX_LINES - len(by_hand)
    )
    update.patterns = [pattern for pattern in ranked if pattern.id in kept and kept[pattern.id] not in lines]
    body = [*by_hand, *kept.values()]
    note = [f"<!-- left out: {' '.join(sorted(dropped))} -->"] if dropped else []
    if body or note:
        update.section = [BEGIN, *([HEADING, "", *body, ""] if body else []), *note, END]
    gap = [""] if update.section and start == end and lines and lines[-1].strip() else []
    update.lines = [*lines[:start], *gap, *update.section, *lines[end:]]
    return update


def defused(text: str) -> str:
    """A client runs !`command`, fills in $ARGUMENTS and loads @file when it reads a skill. These stay text."""
    text = harmless(" ".join(text.split())).replace("<!--", "<!‐‐").replace("-->", "‐‐>")
    text = re.sub(r"!+(?=`)", "", text)
    return re.sub(r"\$(?=ARGUMENTS|\d|\{)|(?<![^\s(“])@(?=\S)", "\\g<0> ", text)


def source_patch(skill: Skill, lines: Sequence[str]) -> str:
    """A patch that `git apply` takes at the top of the plugin's source."""
    parts = skill.file.path.parts
    top = max((at for at, part in enumerate(parts[:-1]) if part in ("skills", "commands")), default=len(parts) - 1)
    name, document = "/".join(parts[top:]), skill.file.document
    content = skill.file.path.read_bytes().decode("utf-8", "replace")
    old, ending = re.findall(r"[^\n]*\n|[^\n]+", content), "\r\n" if "\r\n" in content else "\n"
    written = dict(zip(document.lines, old, strict=False))
    new = [written[line] if written.get(line, "").endswith("\n") else line + ending for line in lines]
    diff = difflib.unified_diff(old, new, f"a/{name}", f"b/{name}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in diff)


def _place(lines: Sequence[str]) -> tuple[int, int]:
    """Where the section stands, or else the end of the file twice."""
    fenced = fenced_lines(lines)
    marks = [(at, line.strip()) for at, line in enumerate(lines) if at not in fenced]
    starts = [(at, match[1]) for at, line in marks if (match := _BEGIN.fullmatch(line))]
    ends = [at for at, line in marks if line == END]
    if not starts and not ends:
        if fenced_lines([*lines, "", "text"]) - fenced:
            raise RetroError("It ends inside a code block, which would swallow the section. Close the block.")
        return len(lines), len(lines)
    if len(starts) != 1 or len(ends) != 1 or ends[0] < starts[0][0]:
        raise RetroError(
            f"The marks around its learned patterns are damaged. Leave one {BEGIN} and, below it, one {END}."
        )
    if starts[0][1] != "1":
        raise RetroError(f"Its learned patterns have format version {starts[0][1]}; this retro reads 1. Update retro.")
    return starts[0][0], ends[0] + 1


def _parse(section: Sequence[str]) -> tuple[dict[str, str], list[str], set[str]]:
    entries, by_hand, dropped = {}, [], set[str]()
    for line in section:
        if entry := _ENTRY.fullmatch(line):
            entries[entry[2]] = line
        elif left_out := _LEFT_OUT.fullmatch(line):
            dropped.update(left_out[1].split())
        elif line.strip() and line != HEADING:
            by_hand.append(line)
    return entries, by_hand, dropped


def _bounded(entries: dict[str, str], ranked: Sequence[Pattern], room: int) -> dict[str, str]:
    """A line whose pattern no longer shows may be the reason for that, so it goes only when there is no room."""
    order = {pattern.id: position for position, pattern in enumerate(ranked)}
    by_worth = sorted(entries, key=lambda key: (_is_drafted(entries[key]), order.get(key, len(order))))
    return {key: line for key, line in entries.items() if key in by_worth[: max(0, room)] or not _is_drafted(line)}


def _is_drafted(line: str) -> bool:
    entry = _ENTRY.fullmatch(line)
    return bool(entry and entry[3] == _checksum(entry[1]))


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode('utf-8', 'replace')) & 0xFFFF:04x}"


def _checked(wording: str) -> str:
    text = defused(wording).removeprefix("- ")
    if not text or len(text) > MAX_CHARACTERS:
        raise RetroError(
            f"A learned pattern is one line of 1 to {MAX_CHARACTERS} characters; this one has {len(text)}."
        )
    return text
