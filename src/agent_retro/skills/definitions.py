"""A skill's text as it was when a session used it, and the other files that belong to the skill."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from agent_retro.agents.excerpt import GAP
from agent_retro.agents.model import Session
from agent_retro.base.errors import RetroError
from agent_retro.base.git import git
from agent_retro.base.memory_index import front_matter_end
from agent_retro.base.paths import is_rooted, portable
from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import read_text
from agent_retro.instructions.markdown import links
from agent_retro.instructions.model import InstructionFile, Instructions, Skill, located, shown_name
from agent_retro.signals.skills import SKILL_FILE, short_name
from agent_retro.skills.spans import Span

Source = Literal["file", "git", "transcript", "excerpt", "today", "pinned", "unavailable"]
Role = Literal["reference", "agent", "script"]

SOURCES: dict[Source, str] = {
    "file": "the file, unchanged since",
    "git": "from git, as it was then",
    "transcript": "from the transcript, as it was then; lines count from the start of that text",
    "excerpt": "from the transcript, which holds only part of it; lines count within that part",
    "today": "the file as it is today; it may have changed since",
    "pinned": "as the study first saw it; the file has changed since",
    "unavailable": "definition unavailable",
}
MAX_FILES = 30
MAX_USES = 5

_PLACEHOLDER = re.compile(r"\$ARGUMENTS|\$\{?\d|\$\{CLAUDE_|!`")


@dataclass
class Definition:
    skill: str
    source: Source
    file: str = ""
    """As shown. Where the skill is not installed here, it is the path in the transcript."""
    lines: list[str] = field(default_factory=list)
    installed: Skill | None = None


class PinnedText(msgspec.Struct):
    """The text that a logged finding gives line numbers of, kept so that they hold when the file changes."""

    name: str
    """The skill's, or that of one of its other files."""
    lines: list[str]


class SkillFile(msgspec.Struct, omit_defaults=True):
    role: Role
    name: str
    file: str = ""
    """Empty where it is not on this machine."""
    steps: list[int] = []
    """Where the session read or started it."""


def find_definition(instructions: Instructions, session: Session, name: str, span: Span | None) -> Definition:
    """A file that agrees with the transcript comes before it, because its line numbers are the real ones."""
    installed = instructions.skill(name)
    folder = session.relative(span.start.folder) if span and span.start.folder else ""
    file = installed.file.name if installed else posixpath.join(folder, SKILL_FILE) if folder else ""
    today = _redacted("\n".join(installed.file.document.lines)) if installed else _uninstalled(span)
    then = _redacted(_in_git(instructions, file, span.first.time if span else 0.0))
    told = _loaded_text(span) if span else ""
    options: list[tuple[Source, list[str]]] = [("git", then), ("today", today)]
    if told and GAP not in told:
        lines = _redacted(told)
        agreeing: list[tuple[Source, list[str]]] = [("file", today), ("git", then)]
        options = [*(option for option in agreeing if _agrees(option[1], lines)), ("transcript", lines)]
    elif told:
        options.append(("excerpt", _redacted(told)))
    source, lines = next((option for option in options if any(option[1])), ("unavailable", []))
    return Definition(name, "file" if source == "git" and lines == today else source, file, lines, installed)


def _loaded_text(span: Span) -> str:
    """The skill's text as the transcript has it, without the arguments that the client appends."""
    body = next((step.text for step in span.steps if step.number == span.start.body), "")
    if not body and span.start.by == "read" and span.first.output.startswith("---"):
        # A command that printed more than the one file cannot be cut back to it.
        return span.first.output if not re.search(r"[;&\n]", span.first.text) else ""
    return body.replace("\r\n", "\n").partition("\nARGUMENTS: ")[0].strip()


def related_files(instructions: Instructions, definition: Definition, spans: Sequence[Span]) -> list[SkillFile]:
    """What the skill links to or its runs read in its folder, and the agents that they start."""
    return [*_references(instructions, definition, spans), *_agents(instructions, spans)][:MAX_FILES]


def as_file(lines: Sequence[str]) -> InstructionFile:
    """A text that need not be on disk, for the code that reads the rules of instruction files."""
    return InstructionFile(
        Path(SKILL_FILE), SKILL_FILE, "skill", "team", content="\n".join(lines).encode("utf-8", "replace")
    )


def file_lines(instructions: Instructions, file: str) -> list[str]:
    try:
        return _redacted(read_text(located(instructions.project, file)))
    except RetroError:
        return []


def _uninstalled(span: Span | None) -> list[str]:
    """The file where the session found it, as in a plugin of another agent's."""
    path = posixpath.join(span.start.folder, SKILL_FILE) if span else ""
    try:
        return _redacted(read_text(path)) if os.path.isabs(path) and not path.startswith("//") else []
    except (RetroError, ValueError):
        return []


def _redacted(text: str) -> list[str]:
    return load_redactor().redact(text.replace("\r\n", "\n")).rstrip("\n").split("\n") if text else []


def _in_git(instructions: Instructions, file: str, time: float) -> str:
    if not file or not time or is_rooted(file) or file.startswith(".."):
        return ""
    checkout = instructions.project.checkout
    commit = (git(checkout, "rev-list", "-1", f"--before={int(time)}", "HEAD") or "").strip()
    return (git(checkout, "cat-file", "blob", f"{commit}:{file}") or "") if commit else ""


def _agrees(file: list[str], told: list[str]) -> bool:
    written, loaded = (
        [line.strip() for line in lines[front_matter_end(lines) :] if line.strip()] for lines in (file, told)
    )
    fixed = [line for line in written if not _PLACEHOLDER.search(line)]
    return written == loaded or (0 < len(fixed) < len(written) and set(fixed) <= set(loaded))


def _references(instructions: Instructions, definition: Definition, spans: Sequence[Span]) -> Iterator[SkillFile]:
    names = [link.target.partition("#")[0] for line in definition.lines for link in links(line)]
    names += re.findall(r"(?<![\w/])(?:references|scripts|templates|assets)/[\w./-]+\.\w+", "\n".join(definition.lines))
    for span in spans:
        inside = span.start.folder + "/" if span.start.folder else "\0"
        paths = (portable(step.path) for step in span.all_steps if step.action == "read")
        names += [path.removeprefix(inside) for path in paths if path.startswith(inside)]
    folder = definition.installed.file.path.parent if definition.installed else None
    calls = [step for span in spans for step in span.all_steps if step.kind == "call"]
    for name in dict.fromkeys(name.removeprefix("./") for name in names):
        if name and name != SKILL_FILE and name.isprintable() and not re.match(r"\w+:|/|.*\.\.", name):
            here = folder and os.path.isfile(folder / name)
            used = [call.number for call in calls if name in portable(call.path or call.text)]
            file = shown_name(instructions.project, folder / name) if folder and here else ""
            yield SkillFile("script" if name.startswith("scripts/") else "reference", name, file, used[:MAX_USES])


def _agents(instructions: Instructions, spans: Sequence[Span]) -> Iterator[SkillFile]:
    defined = {file.path.stem: file.name for file in instructions.files if file.kind == "agent"}
    calls = [step for span in spans for step in span.steps if step.action == "agent" and step.name]
    for name in dict.fromkeys(call.name for call in calls):
        started = [call.number for call in calls if call.name == name]
        yield SkillFile("agent", name, defined.get(short_name(name), ""), started[:MAX_USES])
