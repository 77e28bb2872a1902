"""Room for one more line in a memory index."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from agent_retro.base.memory_index import INDEX_NAME, measure
from agent_retro.base.projects import Project
from agent_retro.instructions.changes import Addition, Change, add_lines, cut_hunk, rewrite, work_out
from agent_retro.instructions.document import parse_document
from agent_retro.instructions.front_matter import text_of
from agent_retro.instructions.markdown import is_bullet, links
from agent_retro.instructions.memory import LINE_AIM, Memory, Pointer, entry_summary, entry_text, entry_type, index_line
from agent_retro.instructions.model import InstructionFile, Line
from agent_retro.state.journal import digest

DEMOTED_NAME = "retro_reference_demoted-lines.md"
# What the agent can look up when it needs it goes first; what it must know unasked goes last.
_DISPENSABLE = ("missing", "reference", "", "project", "user", "feedback")


class Indexing(NamedTuple):
    changes: list[Change]
    demoted: list[Line]

    @property
    def notes(self) -> list[str]:
        return [
            f"The index is full, so this line is demoted; its fact stays on disk: {line.text}" for line in self.demoted
        ]


def indexing(project: Project, memory: Memory, line: str, spared: Collection[str] = ()) -> Indexing:
    """The changes that put the line where it loads, demoting others if the index is full.

    `spared` lines are not demoted. Where no demotion helps, the line is appended, and will not load.
    """
    plain = add_lines(project, memory.folder / INDEX_NAME, [line])
    if not memory.index:
        return Indexing([plain], [])
    content = memory.index.document.spliced([])
    cut = memory.measured.cut
    candidates = [
        other for other in dispensable_lines(memory) if other.text not in spared and (not cut or other.number < cut)
    ]
    for number in range(len(candidates) + 1):
        demoted = candidates[:number]
        hunks = [cut_hunk(memory.lines, (other.number - 1, 1, [])) for other in demoted]
        if cut:
            change = Change(plain.file, "edit", digest(content), [*hunks, cut_hunk(memory.lines, (cut - 1, 0, [line]))])
        else:
            change = Change(plain.file, "edit", digest(content), hunks, [Addition([line])])
        lines = parse_document(work_out(change, content).after or b"").lines
        new_cut = measure(lines, memory.budget).cut
        if not new_cut or lines.index(line) + 1 < new_cut:
            return Indexing([change, *_keeping(project, memory, demoted)], demoted)
    return Indexing([plain], [])


def promotion(project: Project, memory: Memory, entry: InstructionFile, spared: Collection[str] = ()) -> Indexing:
    """The changes that give an entry a line that loads. One that it has past the limit moves up."""
    hidden = next((pointer.line for pointer in memory.pointers if pointer.entry is entry and pointer.alone), None)
    if hidden and not 0 < memory.measured.cut <= hidden.number:
        return Indexing([], [])
    title = text_of(entry.front_matter, "name") or entry.path.stem
    target = Path(os.path.relpath(entry.path, os.path.realpath(memory.folder))).as_posix()
    line = hidden.text if hidden else index_line(title, target, entry_summary(entry), LINE_AIM)
    indexed = indexing(project, memory, line, spared)
    if hidden and indexed.changes[0].hunks:
        indexed.changes[0].hunks.append(cut_hunk(memory.lines, (hidden.number - 1, 1, [])))
    return indexed


def dispensable_lines(memory: Memory) -> list[Line]:
    """The index's one-line bullets, those that would be missed least first."""
    pointers = sorted((pointer for pointer in memory.pointers if pointer.alone), key=_worth)
    bullets = [
        line
        for line in (memory.index.lines if memory.index else ())
        if is_bullet(line.text) and not (line.code or line.comment or links(line.text))
    ]
    continued = {number for number, text in enumerate(memory.lines) if text.startswith((" ", "\t")) and text.strip()}
    lines = [*(pointer.line for pointer in pointers), *bullets]
    return [line for line in lines if continued.isdisjoint((line.number - 1, line.number))]


def saved_at(file: InstructionFile | None) -> float:
    with contextlib.suppress(OSError):
        return os.stat(file.path).st_mtime if file else 0.0
    return 0.0


def _worth(pointer: Pointer) -> tuple[int, float]:
    kind = entry_type(pointer.entry) if pointer.entry else "" if os.path.exists(pointer.path) else "missing"
    return _DISPENSABLE.index(kind if kind in _DISPENSABLE else ""), saved_at(pointer.entry)


def _keeping(project: Project, memory: Memory, demoted: list[Line]) -> list[Change]:
    """A line that links to no entry is the only copy of its fact, so it gets one."""
    texts = [line.text for line in demoted if not links(line.text)]
    path = memory.folder / DEMOTED_NAME
    if not texts:
        return []
    if path.exists():
        return [add_lines(project, path, texts)]
    return [rewrite(project, path, entry_text("demoted-lines", "reference", "Facts taken out of the index", texts))]
