"""What the agents are told: the files, their lines, and who loads them when."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from agent_retro.base.errors import RetroError
from agent_retro.base.memory_index import fenced_lines, front_matter_end, hidden_lines
from agent_retro.base.projects import Project
from agent_retro.base.text import estimate_tokens
from agent_retro.instructions.document import Document, parse_document, read_content
from agent_retro.instructions.front_matter import FrontMatter, list_of, parse_front_matter, text_of
from agent_retro.instructions.markdown import headings

AGENT_NAMES = {"claude": "Claude Code", "codex": "Codex", "copilot": "Copilot", "gemini": "Gemini"}

FileKind = Literal["instructions", "rule", "index", "entry", "briefing", "log", "team", "skill", "command", "agent"]
"""`index`, `entry`, `briefing` and `log` are memory. `team` is `.agents/conventions.md` or `workflow.md`."""
Owner = Literal["team", "personal", "user", "plugin"]
"""`personal` is this user in this project; `user` is this user everywhere."""
When = Literal["start", "path", "demand"]
"""With every session; once a matching file is touched; only when the agent or the user asks for it."""


@dataclass(eq=False)
class InstructionFile:
    """One file, however many links lead to it. It is read when its content is first needed."""

    path: Path
    """With links resolved."""
    name: str
    """As shown: from the top of the project, or from `~`."""
    kind: FileKind
    owner: Owner
    loads: dict[str, When] = field(default_factory=dict)
    """By agent. One that is not listed never loads the file."""
    cuts: dict[str, int] = field(default_factory=dict)
    """By agent, the number of the first line that lies past its limit."""
    reasons: dict[str, str] = field(default_factory=dict)
    """By agent, why it loads less of the file than one would think."""
    globs: tuple[str, ...] = ()
    """The paths that make it load, where it loads by `path`."""
    role: str = ""
    """Whose memory it is, under `.agents/memory/`."""
    plugin: str = ""
    content: bytes | None = None
    problem: str = ""
    """Why it could not be read."""

    @cached_property
    def document(self) -> Document:
        try:
            return parse_document(self.content if self.content is not None else read_content(self.path) or b"")
        except RetroError as error:
            self.problem = str(error)
            return parse_document(b"")

    @cached_property
    def front_matter(self) -> FrontMatter:
        return parse_front_matter(self.document.lines)

    @cached_property
    def lines(self) -> list[Line]:
        """The lines that say something: not blank, not front matter."""
        texts = self.document.lines
        hidden, fenced = hidden_lines(texts), fenced_lines(texts)
        titles = {heading.at: heading for heading in headings(texts)}
        trail: dict[int, str] = {}
        section: tuple[str, ...] = ()
        lines = []
        for index in range(front_matter_end(texts), len(texts)):
            if heading := titles.get(index):
                trail = {level: title for level, title in trail.items() if level < heading.level}
                trail[heading.level] = heading.title
                section = tuple(trail.values())
            if texts[index].strip():
                lines.append(
                    Line(self, index + 1, texts[index], section, bool(heading), index in fenced, index in hidden)
                )
        return lines

    def tokens(self, agent: str) -> int:
        """An estimate of what the agent pays each time that it loads the file."""
        return estimate_tokens("\n".join(line.text for line in self.lines if line.loads(agent)))

    def paths_in(self, key: str) -> tuple[str, ...]:
        return tuple(list_of(self.front_matter, key))


@dataclass(frozen=True, eq=False)
class Line:
    file: InstructionFile
    number: int
    text: str
    section: tuple[str, ...] = ()
    """The headings above it, outermost first."""
    heading: bool = False
    code: bool = False
    comment: bool = False

    def loads(self, agent: str) -> When | None:
        if (self.comment and agent == "claude") or self.number >= self.file.cuts.get(agent, self.number + 1):
            return None
        return self.file.loads.get(agent)

    @property
    def place(self) -> str:
        return f"{self.file.name}:{self.number}"


@dataclass(frozen=True)
class Skill:
    """An installed skill or slash command. A plugin's is named `plugin:skill`."""

    name: str
    file: InstructionFile

    @property
    def description(self) -> str:
        return text_of(self.file.front_matter, "description")


@dataclass
class Instructions:
    project: Project
    files: list[InstructionFile]
    memory_folder: Path
    """Where native memory is, or would be."""
    memory_enabled: bool

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any file does, or what loads. It reads none of them."""
        digest = hashlib.sha256()
        for file in self.files:
            try:
                status = os.stat(file.path)
            except OSError:
                continue
            digest.update(ascii((str(file.path), status.st_mtime_ns, status.st_size, file.loads)).encode())
        return digest.hexdigest()[:16]

    @cached_property
    def skills(self) -> list[Skill]:
        """The project's first, then the user's, then the plugins'. Two agents' copies share a name."""
        order = {"team": 0, "personal": 1, "user": 2, "plugin": 3}
        found = [file for file in self.files if file.kind in ("skill", "command")]
        return [Skill(_skill_name(file), file) for file in sorted(found, key=lambda file: order[file.owner])]

    def skill(self, name: str) -> Skill | None:
        """By the name that it is run under, or the one that it gives itself."""
        name = name.lstrip("/$")
        return next((skill for skill in self.skills if skill.name == name), None) or next(
            (
                skill
                for skill in self.skills
                if name in (skill.name.rpartition(":")[2], text_of(skill.file.front_matter, "name"))
            ),
            None,
        )

    def file(self, name: str | Path) -> InstructionFile | None:
        """By its name as shown, or by any path that leads to it."""
        path = Path(os.path.realpath(located(self.project, name)))
        return next((file for file in self.files if file.path == path), None)

    def lines(self, agents: Sequence[str] = tuple(AGENT_NAMES)) -> Iterator[Line]:
        """The lines that one of the agents gets without asking for them."""
        for file in self.files:
            if any(file.loads.get(agent) in ("start", "path") for agent in agents):
                yield from (line for line in file.lines if any(map(line.loads, agents)))

    def find_line(self, name: str | Path, text: str) -> Line | None:
        """The first line of the file that holds the text, wherever it has moved."""
        file, wanted = self.file(name), " ".join(text.split())
        return next((line for line in file.lines if wanted in " ".join(line.text.split())), None) if file else None

    def tokens_at_start(self, agent: str) -> int:
        return sum(file.tokens(agent) for file in self.files if file.loads.get(agent) == "start")


def shown_name(project: Project, path: Path) -> str:
    """The way back is `located`."""
    for top, prefix in ((project.checkout, ""), (Path(os.path.realpath(Path.home())), "~/")):
        if path.is_relative_to(top):
            return prefix + path.relative_to(top).as_posix()
    return path.as_posix()


def located(project: Project, name: str | Path) -> Path:
    return project.checkout / os.path.expanduser(name)


def _skill_name(file: InstructionFile) -> str:
    if file.kind == "skill":
        own = file.path.parent.name
    else:
        own = file.name.removesuffix(".md").rpartition("/commands/")[2].replace("/", ":")
    return f"{file.plugin}:{own}" if file.plugin else own
