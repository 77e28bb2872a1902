"""The changes that keep a memory small. No entry is ever moved to another place."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from agent_retro.instructions.changes import Addition, Change, change_to, cut_hunk
from agent_retro.instructions.memory import LINE_AIM, Memory, Pointer, entry_body, entry_summary, index_line
from agent_retro.instructions.model import InstructionFile, Line
from agent_retro.language.wording import key_words
from agent_retro.state.journal import digest

_COUNT = re.compile(r"\*\*Recorded:\*\* (\d{1,6}) times")


def dropping(lines: Iterable[Line]) -> list[Change]:
    return [_replacing(line, []) for line in lines]


def deleting(memory: Memory, entry: InstructionFile) -> list[Change]:
    return [change_to(entry.name, _content(entry), None), *dropping(lines_of(memory, entry))]


def shortening(pointer: Pointer, entry: InstructionFile) -> list[Change]:
    """What the line says and the entry does not goes into the entry. Its own summary is the cue, where that fits."""
    said = " ".join(entry.document.text.split())
    detail = [text for text in (pointer.title, pointer.cue) if len(text) > 40 and " ".join(text.split()) not in said]
    summary = entry_summary(entry)
    line = index_line(pointer.title, pointer.target, summary, LINE_AIM)
    if not summary or not line.endswith(summary):
        line = index_line(pointer.title, pointer.target, pointer.cue, LINE_AIM)
    if pointer.cue and pointer.cue not in (*detail, line[-len(pointer.cue) :]) and pointer.cue not in said:
        detail.append(pointer.cue)
    indent = pointer.line.text[: len(pointer.line.text) - len(pointer.line.text.lstrip())]
    moved = [Change(entry.name, "edit", additions=[Addition(detail)])] if detail else []
    return [*moved, _replacing(pointer.line, [indent + line])]


def merging(memory: Memory, kept: InstructionFile, others: Sequence[InstructionFile]) -> list[Change]:
    """`kept` gains every line that only another had, and how often the fact was recorded."""
    total = sum(int(found[1]) if (found := _COUNT.search(entry.document.text)) else 1 for entry in (kept, *others))
    lines = [line for line in kept.document.lines if not _COUNT.match(line)]
    while lines and not lines[-1].strip():
        lines.pop()
    for other in others:
        body = entry_body(other)
        if not key_words(entry_summary(other)) <= key_words(" ".join([*lines, *body])):
            body = [entry_summary(other), "", *body]
        if any(line.strip() and line not in lines and not _COUNT.match(line) for line in body):
            lines += ["", *(line for line in body if not _COUNT.match(line))]
    change = change_to(kept.name, _content(kept), [*lines, "", f"**Recorded:** {total} times"])
    return [change, *(part for other in others for part in deleting(memory, other))]


def lines_of(memory: Memory, entry: InstructionFile) -> list[Line]:
    return [pointer.line for pointer in memory.pointers if pointer.entry is entry]


def _replacing(line: Line, new: list[str]) -> Change:
    hunk = cut_hunk(line.file.document.lines, (line.number - 1, 1, new))
    return Change(line.file.name, "edit", digest(_content(line.file)), [hunk])


def _content(file: InstructionFile) -> bytes:
    return file.document.spliced([])
