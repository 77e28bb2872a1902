"""What the agents are told: the files, their lines, and who loads them when."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from agent_retro.agents.known import AGENTS
from agent_retro.agents.loading import Loading
from agent_retro.base.errors import RetroError
from agent_retro.base.memory_index import fenced_lines, front_matter_end, hidden_lines
from agent_retro.base.projects import Project
from agent_retro.base.text import estimate_tokens
from agent_retro.instructions.document import Document, parse_document, read_content
from agent_retro.instructions.front_matter import FrontMatter, parse_front_matter, text_of
from agent_retro.instructions.markdown import headings

AGENT_NAMES = {name: agent.title for name, agent in AGENTS.items()}

FileKind = Literal["instructions", "rule", "index", "entry", "briefing", "log", "team", "skill", "command", "agent"]
"""`index`, `entry`, `briefing` and `log` are memory. `team` is `.agents/conventions.md` or `workflow.md`."""
Owner = Literal["team", "personal", "user", "plugin"]
"""`personal` is this user in this project; `user` is this user everywhere."""
When = Literal["start", "path", "launch", "demand"]
"""With every session; once a matching file is touched; in a session started in its folder; only when asked for."""
EAGERNESS: dict[When, int] = {"start": 0, "path": 1, "launch": 2, "demand": 3}
Cause = Literal["wrong file", "wrong case", "past limit", "hidden", "excluded"]


class Load(NamedTuple):
    """How one agent loads one file."""

    when: When
    globs: tuple[str, ...] = ()
    """The paths that make it load, from the top of the project."""
    cut: int = 0
    """The number of the first line that lies past the agent's limit."""
    implied: tuple[str, ...] = ()
    """Further globs that the agent reads into those."""


class Skip(NamedTuple):
    cause: Cause
    reason: str


@dataclass(eq=False)
class InstructionFile:
    """One file, however many links lead to it. It is read when its content is first needed."""

    path: Path
    """With links resolved."""
    name: str
    """As shown: from the top of the project, or from `~`."""
    kind: FileKind
    owner: Owner
    loading: dict[str, Load] = field(default_factory=dict)
    """By agent, for a session started at the top of the project. One that is not listed never loads the file."""
    skips: dict[str, Skip] = field(default_factory=dict)
    """By agent, why it loads less of the file than one would think."""
    imports: set[InstructionFile] = field(default_factory=set, repr=False)
    comments_dropped_by: set[str] = field(default_factory=set)
    proper_name: str = ""
    """The name that agents look for, where the file's own differs in the case of its letters."""
    role: str = ""
    """Whose memory it is, under `.agents/memory/`."""
    plugin: str = ""
    content: bytes | None = None
    problem: str = ""
    """Why it could not be read."""

    @property
    def loads(self) -> dict[str, When]:
        return {agent: load.when for agent, load in self.loading.items()}

    @property
    def cuts(self) -> dict[str, int]:
        return {agent: load.cut for agent, load in self.loading.items() if load.cut}

    @property
    def reasons(self) -> dict[str, str]:
        return {agent: skip.reason for agent, skip in self.skips.items()}

    @property
    def globs(self) -> tuple[str, ...]:
        return next((load.globs for load in self.loading.values() if load.globs), ())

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
        titles = {index: heading for heading in headings(texts) for index in range(heading.at, heading.end)}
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


class Line(msgspec.Struct, frozen=True, eq=False):
    file: InstructionFile
    number: int
    text: str
    section: tuple[str, ...] = ()
    """The headings above it, outermost first."""
    heading: bool = False
    code: bool = False
    comment: bool = False

    def loads(self, agent: str) -> When | None:
        load = self.file.loading.get(agent)
        return load.when if load and self.is_within(load, agent) else None

    def is_within(self, load: Load, agent: str) -> bool:
        return not (0 < load.cut <= self.number or (self.comment and agent in self.file.comments_dropped_by))

    @property
    def place(self) -> str:
        return f"{self.file.name}:{self.number}"


class Skill(msgspec.Struct, frozen=True):
    """An installed skill or slash command. A plugin's is named `plugin:skill`."""

    name: str
    file: InstructionFile

    @property
    def description(self) -> str:
        return text_of(self.file.front_matter, "description")


class Instructions(msgspec.Struct, dict=True):
    project: Project
    files: list[InstructionFile]
    loadings: Mapping[str, Loading]
    launch: Callable[[str, str], Mapping[InstructionFile, Load]]
    """How an agent loads each file in a session that starts in a folder, given from the top of the project."""

    @property
    def memory_agent(self) -> str:
        """The one whose native memory retro reads and writes."""
        return next(agent for agent, loading in self.loadings.items() if loading.memory)

    @cached_property
    def memory_folder(self) -> Path:
        """Where native memory is, or would be."""
        return Path(os.path.realpath(self.loadings[self.memory_agent].memory or ""))

    @property
    def memory_enabled(self) -> bool:
        return self.loadings[self.memory_agent].memory_enabled

    def agents_in_use(self, seen: Collection[str] = ()) -> list[str]:
        """Those `seen` at work, those on this machine, and those for which the project holds settings."""
        top = self.project.checkout
        return [
            name
            for name, loading in self.loadings.items()
            if name in seen or AGENTS[name].is_installed() or any((top / file).exists() for file in loading.settings)
        ]

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any file does, or what loads. It reads none of them."""
        digest = hashlib.sha256()
        for file in self.files:
            try:
                status = os.stat(file.path)
            except OSError:
                continue
            digest.update(ascii((str(file.path), status.st_mtime_ns, status.st_size, file.loading)).encode())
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
            if any(file.loads.get(agent) in ("start", "path", "launch") for agent in agents):
                yield from (line for line in file.lines if any(map(line.loads, agents)))

    def find_line(self, name: str | Path, text: str) -> Line | None:
        """The first line of the file that is the text, or else that holds it, wherever it has moved."""
        file, wanted = self.file(name), " ".join(text.split())
        holding = [line for line in file.lines if wanted in " ".join(line.text.split())] if file else []
        return min(holding, key=lambda line: line.text.split() != text.split(), default=None)

    def loaded(self, agent: str, launch: str = "", touched: Iterable[str] = ()) -> list[InstructionFile]:
        """What the agent has got unasked in a session started in the folder `launch`, once it has touched these paths.

        All are given from the top of the project.
        """
        paths = list(touched)
        return [file for file in self.files if self._load(file, agent, launch, paths)]

    def tells(self, line: Line, agent: str, launch: str = "", touched: Iterable[str] = ()) -> bool:
        """Whether the line is among what is `loaded`."""
        load = self._load(line.file, agent, launch, touched)
        return bool(load and line.is_within(load, agent))

    def _load(self, file: InstructionFile, agent: str, launch: str, touched: Iterable[str]) -> Load | None:
        if agent not in self.loadings:
            return None
        inside = launch.strip("./") and not os.path.isabs(launch) and ".." not in launch.split("/")
        load = (self.launch(agent, launch) if inside and file.kind != "index" else {file: file.loading.get(agent)}).get(
            file
        )
        if load and (
            load.when == "start"
            or (load.when == "path" and any(fits(path, load.globs + load.implied) for path in touched))
        ):
            return load
        return None

    def cost(self, file: InstructionFile, agent: str) -> int:
        """The tokens of the file, and of all that the agent imports with it."""
        reached = [file]
        for importer in reached if self.loadings[agent].imports else ():
            reached += importer.imports.difference(reached)
        return sum(part.tokens(agent) for part in reached)

    def tokens_at_start(self, agent: str) -> int:
        return sum(file.tokens(agent) for file in self.files if file.loads.get(agent) == "start")


def fits(path: str, globs: Sequence[str]) -> bool:
    """Whether a glob names the path, or a folder above it: `*` stops at a slash, and `**` and `{a,b}` work."""
    from wcmatch import glob

    patterns = [*globs, *(f"{pattern.rstrip('/')}/**" for pattern in globs)]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX
    try:
        return glob.globmatch(path, patterns, flags=flags)
    except Exception:  # braces that expand past the library's limit, for which it has no public exception
        return False


def is_home(project: Project) -> bool:
    """Whether the project's folder is the user's home, or holds it, so that its files reach other projects."""
    return Path(os.path.realpath(Path.home())).is_relative_to(project.checkout)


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
