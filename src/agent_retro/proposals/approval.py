"""The user's decisions on proposals. This is the one place where their files are written."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection

from agent_retro.base.errors import RetroError
from agent_retro.base.git import git
from agent_retro.base.projects import Project, find_project
from agent_retro.instructions.answers import Answer, Answers, answers_file, read_answers
from agent_retro.instructions.changes import Outcome
from agent_retro.instructions.comparison import Comparison
from agent_retro.instructions.document import read_content
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions
from agent_retro.instructions.reversal import Reversal, is_absent, reversal_of, take_back
from agent_retro.instructions.targets import checked_target
from agent_retro.proposals.dismissals import Dismissal, dismissals_in_force, keeping, list_dismissals, withdrawing
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.preview import preview
from agent_retro.proposals.store import find_proposal, list_proposals, moved, saving
from agent_retro.state.journal import ConflictError, Write, commit, deciding, digest, missing_folders, remove_empty
from agent_retro.state.records import encoded, record_bytes


def apply(project: Project, name: str) -> Proposal:
    """Write all of a proposal's changes, around whatever was edited since, or none."""
    with deciding(f"retro apply {name}"):
        proposal = find_proposal(project, name)
        if not proposal.waiting and proposal.state != "undone":
            raise _not_waiting(proposal)
        applied = moved(proposal, "applied")
        try:
            outcomes = preview(load_instructions(project), applied)
        except ConflictError as error:
            raise ConflictError(f"{error}\nNothing was written. {_how_to_redraft(proposal)}") from error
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
        others = [
            other
            for other in list_proposals(project)
            if other.id != proposal.id and other.checkout == proposal.checkout
        ]
        earlier = [reversal for other in others for reversal in other.reversals]
        instructions = load_instructions(_where_applied(project, proposal))
        writes = []
        for reversal in proposal.reversals:
            path = checked_target(instructions, reversal.file)
            content = read_content(path)
            if is_absent(reversal, content):
                _check_not_elsewhere(instructions.project, proposal, reversal)
            try:
                restored = take_back(reversal, content, earlier)
            except ConflictError as error:
                advice = f"`retro review {proposal.id}` shows the change, to take it out by hand."
                raise ConflictError(f"{error}\nNothing was written. {advice}") from error
            writes.append(Write(path, content, restored, reversal.mode or 0o666))
        _check_nothing_new_drops_out(instructions, proposal, writes)
        undone = moved(proposal, "undone")
        commit([*writes, saving(project, undone)])
        made = {folder for other in (proposal, *others) for folder in other.folders}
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
            other
            for other in list_proposals(project)
            if other.finding == dismissed.finding and other.id != dismissed.id
        ]
        writes = []
        if dismissed.finding and not any(other.waiting or other.state == "applied" for other in siblings):
            latest = max((cited.time for cited in dismissed.evidence), default=0.0)
            dismissal = Dismissal(dismissed.finding, reason, dismissed.changed, dismissed.sessions, latest)
            writes.append(keeping(project, [*list_dismissals(project), dismissal]))
        commit([*writes, saving(project, dismissed)])
    return dismissed


def dismiss_finding(project: Project, dismissal: Dismissal) -> None:
    """Put a finding away, with the proposals that wait for it."""
    with deciding(f"retro dismiss {dismissal.finding}"):
        waiting = [other for other in list_proposals(project) if other.waiting and other.finding == dismissal.finding]
        writes = [saving(project, moved(other, "dismissed", dismissal.reason)) for other in waiting]
        commit([*writes, keeping(project, [*list_dismissals(project), dismissal])])


def restore(project: Project, name: str, sessions: Collection[str] = ()) -> str:
    """Bring back a dismissed finding, or a dismissed proposal with its finding. Returns its full id.

    `sessions` are those in scope, whose findings may have been dismissed in another folder.
    """
    with deciding(f"retro dismiss --restore {name}"):
        dismissals = dismissals_in_force(project, sessions)
        writes = []
        if name.startswith(("f-", "r-")):
            named = list({dismissal.finding for dismissal in dismissals if dismissal.finding.startswith(name)})
            if len(named) != 1:
                raise RetroError(f"{name} names no one dismissed finding. `retro dismiss --list` shows them.")
            full = finding = named[0]
        else:
            proposal = find_proposal(project, name)
            if proposal.state != "dismissed":
                raise RetroError(f"{proposal.id} is {proposal.state}, not dismissed.")
            full, finding = proposal.id, proposal.finding
            writes.append(saving(project, moved(proposal, "open")))
        commit([*withdrawing([dismissal for dismissal in dismissals if dismissal.finding == finding]), *writes])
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


def _check_not_elsewhere(project: Project, proposal: Proposal, reversal: Reversal) -> None:
    """A change that is not in the file was taken out by hand, unless it is on another branch and never came here."""
    lines = [line for hunk in reversal.hunks for line in (*hunk.old, *hunk.new) if line.strip()]
    if not lines:
        return
    search = ("log", "-1", "-m", "--full-history", "--no-textconv", "--format=%S", f"-S{max(lines, key=len)}")
    file = ("--", f":(literal){reversal.file}")
    elsewhere = git(project.checkout, *search, "--branches", "--remotes", "--glob=refs/stas[h]", "--not", "HEAD", *file)
    holder = (elsewhere or "").partition("\n")[0]
    if holder and not git(project.checkout, *search, f"--since=@{proposal.changed - 1:.0f}", "HEAD", *file):
        where = "in git's stash" if holder == "refs/stash" else f"on the branch {holder}"
        raise RetroError(f"{proposal.id} is not in {reversal.file} here, but {where}. Undo it where it is checked out.")


def _check_nothing_new_drops_out(instructions: Instructions, proposal: Proposal, writes: list[Write]) -> None:
    """What did not load before the change may stop loading again. A file that was written since may not."""
    after = load_instructions(instructions.project, {write.path: write.after for write in writes})
    outcomes = {write.path: Outcome(write.path.name, write.before, write.after) for write in writes}
    as_left = {reversal.digest for reversal in proposal.reversals}
    for loss in Comparison(instructions, after, outcomes, {}).losses():
        is_new = os.path.getmtime(loss.path) > proposal.changed and digest(read_content(loss.path)) not in as_left
        if is_new and not loss.intended and loss.agent in instructions.agents_in_use(proposal.in_use):
            raise ConflictError(f"{loss.text}\nNothing was written. Move or shorten those rules, then undo it.")


def _where_applied(project: Project, proposal: Proposal) -> Project:
    """Another worktree of the project, if it was applied there and that still exists."""
    if proposal.checkout == os.fspath(project.checkout) or not os.path.isdir(proposal.checkout):
        return project
    other = find_project(proposal.checkout)
    return other if other.id == project.id else project
