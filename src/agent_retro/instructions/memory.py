"""A memory folder: an index, and one file for each fact."""

from __future__ import annotations

import os
import re
import time
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote

import msgspec

from agent_retro.base.memory_index import NATIVE_BUDGET, ROLE_BUDGET, Budget, Measure, front_matter_end, measure
from agent_retro.instructions.front_matter import scalar, text_of
from agent_retro.instructions.markdown import links, without_bullet
from agent_retro.instructions.model import InstructionFile, Instructions, Line
from agent_retro.language.clauses import sentence_spans

LINE_AIM = 120
LINE_LIMIT = 150

EntryType = Literal["feedback", "project", "reference"]


class Pointer(msgspec.Struct, frozen=True):
    """A line of an index that links to a file. `entry` is None where that is missing, or is no entry."""

    line: Line
    title: str
    target: str
    path: Path
    cue: str
    entry: InstructionFile | None
    alone: bool
    """The line is a bullet that starts with this link and holds no other."""


class Memory(msgspec.Struct, frozen=True):
    folder: Path
    role: str
    agents: list[str]
    """Those that can read it."""
    index: InstructionFile | None
    entries: list[InstructionFile]
    pointers: list[Pointer]

    @property
    def budget(self) -> Budget:
        return ROLE_BUDGET if self.role else NATIVE_BUDGET

    @property
    def lines(self) -> list[str]:
        return self.index.document.lines if self.index else []

    @property
    def measured(self) -> Measure:
        return measure(self.lines, self.budget)

    @property
    def unindexed(self) -> list[InstructionFile]:
        linked = {pointer.entry for pointer in self.pointers}
        named = set(re.findall(r"[\w.-]+\.md\b|(?<=\[\[)[^\[\]]+(?=\]\])", "\n".join(self.lines)))
        names = {
            entry: (entry.path.name, entry.path.stem, text_of(entry.front_matter, "name")) for entry in self.entries
        }
        return [entry for entry in self.entries if entry not in linked and named.isdisjoint(names[entry])]


def memories(instructions: Instructions) -> list[Memory]:
    """Native memory first, even if it is empty; then each role's."""
    roles = dict.fromkeys(file.role for file in instructions.files if file.role)
    return [memory_of(instructions, role) for role in ("", *roles)]


def memory_of(instructions: Instructions, role: str = "") -> Memory:
    top = instructions.project.checkout / ".agents" / "memory"
    files = [file for file in instructions.files if file.role == role]
    index = next((file for file in files if file.kind == "index"), None)
    entries = {file.path: file for file in files if file.kind == "entry"}
    folder = top / role if role else instructions.memory_folder
    pointers = []
    for line in index.lines if index else ():
        found = [] if line.code or line.comment else links(line.text)
        for link in found:
            target = unquote(link.target.partition("#")[0].partition(' "')[0])
            if target and "\0" not in target and not re.match(r"[a-zA-Z][\w+.-]+:", target):
                path = Path(os.path.realpath(folder / os.path.expanduser(target)))
                cue = line.text[link.end :].lstrip(" *_:—–-").rstrip()
                alone = len(found) == 1 and not without_bullet(line.text[: link.start]).strip("*_")
                pointers.append(Pointer(line, link.title, link.target, path, cue, entries.get(path), alone))
    agents = list(instructions.loadings) if role else [instructions.memory_agent]
    return Memory(folder, role, agents, index, list(entries.values()), pointers)


def entry_type(entry: InstructionFile) -> str:
    """The client nests the type under `metadata` now, and used to write it at the top."""
    return text_of(entry.front_matter, "metadata.type", "type").lower()


def entry_body(entry: InstructionFile) -> list[str]:
    lines = entry.document.lines
    return "\n".join(lines[front_matter_end(lines) :]).strip().split("\n")


def entry_summary(entry: InstructionFile) -> str:
    """Its description, or else the first line of its text."""
    first = next((without_bullet(line.text) for line in entry.lines if not line.heading and not line.comment), "")
    return " ".join((text_of(entry.front_matter, "description") or first)[:1000].split())


def entry_text(name: str, kind: EntryType, description: str, body: list[str], session: str = "") -> str:
    """An entry with the front matter that the current client writes."""
    origin = session if re.fullmatch(r"[0-9a-f-]{36}", session) else scalar(session)
    front = [
        f"name: {scalar(name)}",
        f"description: {scalar(description)}",
        "metadata:",
        "  node_type: memory",
        f"  type: {kind}",
        *[f"  originSessionId: {origin}"] * bool(session),
        f"  modified: {time.strftime('%Y-%m-%dT%H:%M:%S.000Z', time.gmtime())}",
    ]
    return "\n".join(["---", *front, "---", "", *body, ""])


def index_line(title: str, target: str, cue: str, limit: int = LINE_LIMIT) -> str:
    """A bullet of at most `limit` characters, unless the link alone is longer. The cue is cut before the title."""
    target = quote(unquote(target), safe="/#") if re.search(r"[\s()<>]", target) else target
    title = re.sub(r"[\[\]\\]", "", title)
    room = limit - len(f"- []({target})")
    start = (
        f"- [{cut_text(title, max(8, room if len(title) + len(cue) + 3 <= room else min(40, room // 2)))}]({target})"
    )
    room = limit - len(start) - 3
    return f"{start} — {cut_text(cue, room)}" if cue and room >= min(10, len(cue)) else start


def cut_text(text: str, width: int) -> str:
    """Cut at a sentence's end or a semicolon where one is near, else at a word, and never inside a code span."""
    if len(text) <= width:
        return text
    head = text[: width - 1]
    if head.count("`") % 2 and head.rindex("`") > 0:
        return head[: head.rindex("`")].rstrip(" ,;:(") + "…"
    ends = [end for _, end in sentence_spans(text) if end <= width]
    if ends and ends[-1] > width // 2:
        return text[: ends[-1]]
    if (clause := head.rpartition("; ")[0]) and len(clause) > width // 2 and clause.count("`") % 2 == 0:
        return clause + "…"
    word = head.rpartition(" ")[0]
    return (word if len(word) > width // 2 and word.count("`") % 2 == 0 else head).rstrip(" ,;:") + "…"
