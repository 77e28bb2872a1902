"""The user's decisions on proposals. This is the one place where their files are written."""

from __future__ import annotations

import os
import stat

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project, find_project
from agent_retro.instructions.answers import Answer, Answers, answers_file, read_answers
from agent_retro.instructions.changes import ConflictError
from agent_retro.instructions.document import read_content
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.reversal import reversal_of, take_back
from agent_retro.instructions.targets import checked_target
from agent_retro.lessons.dismissals import Dismissal, keeping, list_dismissals
from agent_retro.lessons.journal import Write, commit, deciding, missing_folders, remove_empty
from agent_retro.lessons.model import Proposal
from agent_retro.lessons.preview import preview
from agent_retro.lessons.records import encoded, record_bytes
from agent_retro.lessons.store import find_proposal, list_proposals, moved, saving


def apply(project: Project, name: str) -> Proposal:
    """Write all of a proposal's changes, around whatever was edited since, or none."""
    with deciding(f"retro apply {name}"):
        proposal = find_proposal(project, name)
        if not proposal.waiting and proposal.state != "undone":
            raise _not_waiting(proposal)
        try:
            previewed = preview(load_instructions(project), proposal.changes, proposal.agents)
            if previewed.unloaded and not proposal.unloaded:
                raise ConflictError(f"Things have changed since it was proposed. {previewed.unloaded[0]}")
        except ConflictError as error:
            raise ConflictError(f"{error}\nNothing was written. {_how_to_redraft(proposal)}") from error
        outcomes = previewed.outcomes
        applied = moved(proposal, "applied")
        previewed.describe(applied)
        applied.checkout = os.fspath(project.checkout)
        applied.folders = [os.fspath(folder) for folder in missing_folders(list(outcomes))]
        applied.reversals = [
            reversal_of(change, outcome, 0 if outcome.before is None else stat.S_IMODE(os.stat(path).st_mode))
            for change, (path, outcome) in zip(proposal.changes, outcomes.items(), strict=True)
        ]
        writes = [Write(path, outcome.before, outcome.after) for path, outcome in outcomes.items()]
        commit([*writes, *_answering(project, applied), saving(project, applied)])
    return applied


def undo(project: Project, name: str) -> Proposal:
    """Take an applied proposal back out, and keep every edit made since."""
    with deciding(f"retro undo {name}"):
        proposal = find_proposal(project, name)
        if proposal.state != "applied":
            raise RetroError(f"{proposal.id} is {proposal.state}, so there is nothing to undo.")
        others = [one for one in list_proposals(project) if one.id != proposal.id and one.checkout == proposal.checkout]
        instructions = load_instructions(_where_applied(project, proposal))
        writes = []
        for reversal in proposal.reversals:
            path = checked_target(instructions, reversal.file)
            content = read_content(path)
            try:
                restored = take_back(reversal, content, [each for one in others for each in one.reversals])
            except ConflictError as error:
                advice = f"`retro review {proposal.id}` shows the change, to take it out by hand."
                raise ConflictError(f"{error}\nNothing was written. {advice}") from error
            writes.append(Write(path, content, restored, reversal.mode or 0o666))
        undone = moved(proposal, "undone")
        commit([*writes, saving(project, undone)])
        made = {folder for one in (proposal, *others) for folder in one.folders}
        remove_empty([folder for write in writes for folder in write.path.parents if os.fspath(folder) in made])
    return undone


def defer(project: Project, name: str, reason: str = "") -> Proposal:
    with deciding("retro review"):
        deferred = moved(_waiting(project, name), "deferred", reason)
        commit([saving(project, deferred)])
    return deferred


def dismiss(project: Project, name: str, reason: str = "") -> Proposal:
    """Put a proposal away, and with it its finding, unless another proposal still stands for that."""
    with deciding(f"retro dismiss {name}"):
        dismissed = moved(_waiting(project, name), "dismissed", reason)
        siblings = [
            one for one in list_proposals(project) if one.finding == dismissed.finding and one.id != dismissed.id
        ]
        writes = []
        if dismissed.finding and not any(one.waiting or one.state == "applied" for one in siblings):
            latest = max((cited.time for cited in dismissed.evidence), default=0.0)
            dismissal = Dismissal(dismissed.finding, reason, dismissed.changed, dismissed.sessions, latest)
            writes.append(keeping(project, [*list_dismissals(project), dismissal]))
        commit([*writes, saving(project, dismissed)])
    return dismissed


def dismiss_finding(project: Project, dismissal: Dismissal) -> None:
    """Put a finding away, with the proposals that wait for it."""
    with deciding(f"retro dismiss {dismissal.finding}"):
        waiting = [one for one in list_proposals(project) if one.waiting and one.finding == dismissal.finding]
        writes = [saving(project, moved(one, "dismissed", dismissal.reason)) for one in waiting]
        commit([*writes, keeping(project, [*list_dismissals(project), dismissal])])


def restore(project: Project, name: str) -> str:
    """Bring back a dismissed finding, or a dismissed proposal with its finding. Returns its full id."""
    with deciding(f"retro dismiss --restore {name}"):
        dismissals = list_dismissals(project)
        writes = []
        if name.startswith("f-"):
            named = [one.finding for one in dismissals if one.finding.startswith(name)]
            if len(named) != 1:
                raise RetroError(f"{name} names no one dismissed finding. `retro dismiss --list` shows them.")
            full = finding = named[0]
        else:
            proposal = find_proposal(project, name)
            if proposal.state != "dismissed":
                raise RetroError(f"{proposal.id} is {proposal.state}, not dismissed.")
            full, finding = proposal.id, proposal.finding
            writes.append(saving(project, moved(proposal, "open")))
        commit([keeping(project, [one for one in dismissals if one.finding != finding]), *writes])
    return full


def _answering(project: Project, applied: Proposal) -> list[Write]:
    if not (applied.finding and applied.lesson and applied.lesson.line):
        return []
    answer = Answer(applied.finding, applied.lesson.file, applied.lesson.line, applied.changed)
    path = answers_file(project)
    return [Write(path, record_bytes(path), encoded(Answers(answers=[*read_answers(project), answer])), 0o600)]


def _waiting(project: Project, name: str) -> Proposal:
    proposal = find_proposal(project, name)
    if not proposal.waiting:
        raise _not_waiting(proposal)
    return proposal


def _not_waiting(proposal: Proposal) -> RetroError:
    advice = {
        "applied": f"`retro undo {proposal.id}` takes it back.",
        "undone": f"`retro apply {proposal.id}` writes it again.",
        "dismissed": f"`retro dismiss --restore {proposal.id}` brings it back.",
        "replaced": f"{proposal.journal[-1].reason} took its place.",
    }
    return RetroError(f"{proposal.id} is already {proposal.state}. {advice[proposal.state]}")


def _how_to_redraft(proposal: Proposal) -> str:
    if proposal.request:
        return f"`retro propose {proposal.id}` drafts it again, for the files as they are now."
    return "Run the command that proposed it again."


def _where_applied(project: Project, proposal: Proposal) -> Project:
    """Another worktree of the project, if it was applied there and that still exists."""
    if proposal.checkout == os.fspath(project.checkout) or not os.path.isdir(proposal.checkout):
        return project
    other = find_project(proposal.checkout)
    return other if other.id == project.id else project
