"""The proposals of a project, a file each. Reading waits for no lock, and works where writing is refused."""

from __future__ import annotations

import os
import re
import time
from pathlib import Path

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import data_folder
from agent_retro.base.projects import Project, known_projects
from agent_retro.proposals.model import Event, Proposal, State
from agent_retro.state.journal import Write, recover
from agent_retro.state.records import encoded, read_record, record_bytes


def list_proposals(project: Project) -> list[Proposal]:
    """In every state, oldest first."""
    found = (read_record(path, Proposal) for path in _paths(project))
    return sorted(filter(None, found), key=lambda proposal: proposal.journal[0].time if proposal.journal else 0.0)


def find_proposal(project: Project, name: str) -> Proposal:
    """By its id or the start of it, or by the id of its finding or its rule."""
    start = "p-" + name.strip().lower().removeprefix("p-")
    paths = [path for path in _paths(project) if len(start) > 2 and path.stem.startswith(start)]
    if len(paths) > 1:
        raise RetroError(f"{name} could be any of {', '.join(path.stem for path in paths)}.")
    if paths and (proposal := read_record(paths[0], Proposal)):
        return proposal
    if name.startswith(("f-", "r-")):
        return _of_finding(project, name)
    if re.fullmatch(r"[\w./-]+\.mdc?:\d+", name):
        raise RetroError(f"{name} is a rule, not a proposal. `retro review {name}` drafts its fix, and asks you.")
    for other, known in known_projects().items() if re.fullmatch(r"p-[0-9a-f]+", start) else ():
        if known.get("roots") and any(Path(data_folder(), "projects", other, "proposals").glob(f"{start}*.json")):
            root = next(filter(os.path.isdir, known["roots"]), known["roots"][-1])
            raise RetroError(f"{name} belongs to {Path(root).name}, not to {project.name}. Run this in {root}.")
    raise RetroError(f"There is no proposal {name} in {project.name}. `retro review --list` shows them.")


def _of_finding(project: Project, name: str) -> Proposal:
    own = [
        proposal for proposal in list_proposals(project) if proposal.finding.startswith(name) or proposal.rule == name
    ]
    live = [proposal for proposal in own if proposal.waiting or proposal.state == "applied"] or own[-1:]
    if len(live) > 1:
        raise RetroError(f"{name} could be any of {', '.join(proposal.id for proposal in live)}.")
    if not live:
        raise RetroError(f"{name} has no proposal yet. `retro review {name}` drafts one, and asks you.")
    return live[0]


def moved(proposal: Proposal, state: State, reason: str = "") -> Proposal:
    """The proposal with one more entry in its journal."""
    return msgspec.structs.replace(proposal, journal=[*proposal.journal, Event(state, time.time(), reason)])


def saving(project: Project, proposal: Proposal) -> Write:
    """The write that stores the proposal, for `commit`."""
    path = project.make_data("proposals") / f"{proposal.id}.json"
    return Write(path, record_bytes(path), encoded(proposal), 0o600)


def _paths(project: Project) -> list[Path]:
    recover()
    return sorted((project.data / "proposals").glob("p-*.json"))
