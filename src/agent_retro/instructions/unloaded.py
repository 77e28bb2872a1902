"""The instructions that never reach an agent: why, and what would make them load."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.instructions.changes import Change, add_lines, rewrite
from agent_retro.instructions.markdown import imports
from agent_retro.instructions.model import AGENT_NAMES, Cause, InstructionFile, Instructions, Skip
from agent_retro.instructions.targets import is_shared, link_as_text


@dataclass(frozen=True)
class Unloaded:
    file: InstructionFile
    first: int
    """The number of the line from which on nothing loads."""
    cause: Cause
    reason: str
    fix: str
    changes: list[Change] = field(default_factory=list)
    """The fix, for `propose_changes`. There are none where it is a setting, or takes judgment."""


def unloaded(instructions: Instructions, agents: Sequence[str]) -> list[Unloaded]:
    """The project's files, and ends of files, that none of the agents loads. The first agent is the one to mend it for.

    A name in the wrong case is listed also where this file system forgives it.
    """
    agents = [agent for agent in agents if agent in instructions.loadings] or list(instructions.loadings)
    found = []
    for file in instructions.files:
        if file.owner not in ("team", "personal") or file.kind not in ("instructions", "rule", "index"):
            continue
        loads = [file.loading[agent] for agent in agents if agent in file.loading]
        agent = next((agent for agent in agents if agent in file.skips), agents[0])
        if file.proper_name and file.lines and (not loads or _is_forgiven(instructions, file)):
            found.append(_misnamed(instructions, file))
        elif loads and all(load.cut for load in loads):
            found.append(_cut(instructions, file, max(file.cuts.keys() & agents, key=file.cuts.__getitem__)))
        elif not loads and (file.kind != "index" or agent in file.skips):
            share = _share_untold(instructions, file, agents)
            found += [_unread(instructions, file, agent, copy=share < 0.5)] if share else []
    return found


def _share_untold(instructions: Instructions, file: InstructionFile, agents: Sequence[str]) -> float:
    """A copy for another agent, or a file that only imports one, keeps nothing from these."""
    told = {line.text.strip() for line in instructions.lines(agents)}
    own = [line.text.strip() for line in file.lines if not line.heading and not line.comment]
    untold = sum(text not in told and not (text.startswith("@") and imports([text])) for text in own)
    return 0 if link_as_text(file.path) or not own else untold / len(own)


def _is_forgiven(instructions: Instructions, file: InstructionFile) -> bool:
    proper = instructions.project.checkout / file.proper_name
    return proper.exists() and proper.samefile(file.path)


def _misnamed(instructions: Instructions, file: InstructionFile) -> Unloaded:
    project, proper = instructions.project, file.proper_name
    reason = f"Agents look for {proper}, and on Linux {file.name} is another name."
    if _is_forgiven(instructions, file):
        return Unloaded(file, 1, "wrong case", reason, f"Rename it: git mv {file.name} {proper}")
    if os.path.lexists(project.checkout / proper):
        return Unloaded(file, 1, "wrong case", reason, f"Move its rules into {proper}.")
    changes = [rewrite(project, proper, file.document.text), rewrite(project, file.path, None)]
    return Unloaded(file, 1, "wrong case", reason, f"Rename it to {proper}.", changes)


def _cut(instructions: Instructions, file: InstructionFile, agent: str) -> Unloaded:
    reason = f"{AGENT_NAMES[agent]} does not load all of {file.name}: {file.reasons[agent]}."
    return Unloaded(file, file.cuts[agent], "past limit", reason, room_advice(instructions, file, agent))


def room_advice(instructions: Instructions, file: InstructionFile, agent: str) -> str:
    if file.kind == "index":
        return "`retro memory compact` proposes how to make room."
    return f"Shorten {file.name}, or raise {instructions.loadings[agent].limit_setting}."


def _unread(instructions: Instructions, file: InstructionFile, agent: str, *, copy: bool) -> Unloaded:
    cause, why = file.skips.get(agent, Skip("wrong file", ""))
    name = AGENT_NAMES[agent]
    reason = f"{name} does not load {file.name}: {why}." if why else f"{name} does not read {file.name}."
    if cause == "excluded":
        return Unloaded(file, 1, cause, reason, "Change that setting, or delete the file.")
    if copy:  # an import would have the rest load twice
        return Unloaded(file, 1, cause, reason, f"Most of it is a copy. Move what differs to a file that {name} loads.")
    try:
        fix, changes = _way_in(instructions, file, agent)
    except RetroError:
        fix, changes = "", []
    return Unloaded(file, 1, cause, reason, fix or f"Move its rules into a file that {name} loads.", changes)


def _way_in(instructions: Instructions, file: InstructionFile, agent: str) -> tuple[str, list[Change]]:
    """An import for an agent that follows them; for another, the move to its own name, which the old file imports."""
    project, loading = instructions.project, instructions.loadings[agent]
    by_path = file.kind == "rule" and "start" not in file.loads.values()
    if not is_shared(instructions, file.path) or by_path or not loading.shared_names:
        return "", []
    folder = project.checkout.joinpath(*takewhile(lambda part: part[0] != ".", file.name.split("/")[:-1]))
    paths = [folder / name for name in loading.shared_names]
    own = next((path for path in paths if (read := instructions.file(path)) and agent in read.loading), paths[0])
    if link_as_text(own):
        return f"{own.name} is a link that git checked out as text. Set core.symlinks, and check it out again.", []
    if loading.imports and file.path.suffix not in loading.not_imported:
        change = add_lines(project, own, [_import_of(file.path, own)])
        return f"Import it from {change.file}.", [change]
    if (
        os.path.lexists(own)
        or file.kind == "rule"
        or file.imports
        or not any(instructions.loadings[other].imports for other in file.loading)
    ):
        return "", []
    changes = [rewrite(project, own, file.document.text), rewrite(project, file.path, _import_of(own, file.path))]
    return f"Move its text to {changes[0].file}, and import that from {file.name}.", changes


def _import_of(path: Path, importer: Path) -> str:
    return "@" + Path(os.path.relpath(path, importer.parent)).as_posix().replace(" ", "\\ ")
