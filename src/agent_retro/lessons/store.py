"""The proposals of a project, a file each. Reading waits for no lock, and works where writing is refused."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Collection
from pathlib import Path

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import data_folder
from agent_retro.base.projects import Project, known_projects
from agent_retro.findings.model import Evidence
from agent_retro.lessons.journal import Write, deciding, recover
from agent_retro.lessons.model import Event, Proposal, State
from agent_retro.lessons.records import encoded, read_record, record_bytes, write_record


def list_proposals(project: Project) -> list[Proposal]:
    """In every state, oldest first."""
    found = (read_record(path, Proposal) for path in _paths(project))
    return sorted(filter(None, found), key=lambda proposal: proposal.journal[0].time if proposal.journal else 0.0)


def find_proposal(project: Project, name: str) -> Proposal:
    """By its id, or the start of it."""
    start = "p-" + name.strip().lower().removeprefix("p-")
    paths = [path for path in _paths(project) if len(start) > 2 and path.stem.startswith(start)]
    if len(paths) > 1:
        raise RetroError(f"{name} could be any of {', '.join(path.stem for path in paths)}.")
    if paths and (proposal := read_record(paths[0], Proposal)):
        return proposal
    if name.startswith("f-"):
        raise RetroError(f"{name} is a finding, not a proposal. `retro propose {name}` drafts one.")
    for other, known in known_projects().items() if re.fullmatch(r"p-[0-9a-f]+", start) else ():
        if known.get("roots") and any(Path(data_folder(), "projects", other, "proposals").glob(f"{start}*.json")):
            root = next(filter(os.path.isdir, known["roots"]), known["roots"][-1])
            raise RetroError(f"{name} belongs to {Path(root).name}, not to {project.name}. Run this in {root}.")
    raise RetroError(f"There is no proposal {name} in {project.name}. `retro review --list` shows them.")


def moved(proposal: Proposal, state: State, reason: str = "") -> Proposal:
    """The proposal with one more entry in its journal."""
    return msgspec.structs.replace(proposal, journal=[*proposal.journal, Event(state, time.time(), reason)])


def saving(project: Project, proposal: Proposal) -> Write:
    """The write that stores the proposal, for `commit`."""
    path = project.make_data("proposals") / f"{proposal.id}.json"
    return Write(path, record_bytes(path), encoded(proposal), 0o600)


def forget_evidence(sessions: Collection[str]) -> None:
    """Take every quote of these sessions out of the proposals of all projects."""
    _change_evidence(lambda evidence: [cited for cited in evidence if cited.session not in sessions])


def redact_evidence(redact: Callable[[str], str]) -> None:
    """Put the quotes of all proposals through new patterns. Their changes are the user's own text, and stay."""
    _change_evidence(lambda evidence: [msgspec.structs.replace(one, quote=redact(one.quote)) for one in evidence])


def _change_evidence(change: Callable[[list[Evidence]], list[Evidence]]) -> None:
    paths = sorted(Path(data_folder(), "projects").glob("*/proposals/p-*.json"))
    if not paths:
        return
    with deciding("the command"):
        for path in paths:
            proposal = read_record(path, Proposal)
            if proposal and (evidence := change(proposal.evidence)) != proposal.evidence:
                proposal.evidence = evidence
                if proposal.request:
                    proposal.request.evidence = evidence
                write_record(path, proposal)


def _paths(project: Project) -> list[Path]:
    recover()
    return sorted((project.data / "proposals").glob("p-*.json"))
