"""The one check before every write: what the changes would do to the files as they are now, and to what loads."""

from __future__ import annotations

import os
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.base.text import estimate_tokens
from agent_retro.instructions.changes import Change, Outcome
from agent_retro.instructions.comparison import Comparison, compare
from agent_retro.instructions.document import parse_document
from agent_retro.instructions.generated import generated_error, generator_of, managed_block, source_of
from agent_retro.instructions.memory import memories
from agent_retro.instructions.model import InstructionFile, Instructions, shown_name
from agent_retro.instructions.targets import is_shared, link_as_text
from agent_retro.proposals.model import Proposal, Reach
from agent_retro.state.journal import ConflictError


def preview(instructions: Instructions, proposal: Proposal) -> dict[Path, Outcome]:
    """What becomes of each file, by its real path. It puts into the proposal what the approver is shown.

    Refuses a file that may not be written, a lesson that its agents would not load, and a change that takes
    something away from an agent in use.
    """
    comparison = compare(instructions, proposal.changes)
    named = {change.file for change in proposal.changes}
    outcomes = {path: outcome for path, outcome in comparison.outcomes.items() if outcome.file in named}
    if len(outcomes) < len(named):
        raise RetroError(f"Two of {', '.join(sorted(named))} are one file. Draft the proposal again.")
    for path, outcome in outcomes.items():
        _check_writable(instructions, path, outcome)
    proposal.diff = "".join(outcome.diff() for outcome in outcomes.values())
    proposal.shared = [outcome.file for path, outcome in outcomes.items() if is_shared(instructions, path)]
    proposal.in_use = instructions.agents_in_use({*proposal.agents, *proposal.in_use})
    proposal.reach = [_reach(comparison, file) for file in comparison.written]
    proposal.unloaded = [*_check_reach(comparison, proposal), *_check_losses(comparison, proposal)]
    proposal.afterwards = [_regenerating(instructions, change) for change in proposal.changes if change.generates]
    changed = [memory for memory in memories(comparison.after) if memory.index and memory.index.path in outcomes]
    proposal.measures = [f"{memory.role or 'native'} memory: {memory.measured.describe()}" for memory in changed]
    return outcomes


def _check_reach(comparison: Comparison, proposal: Proposal) -> list[str]:
    """A skill or a file of the user's own may be one agent's by nature, so any agent in use will do."""
    missed = comparison.misses(proposal.agents)
    if missed and proposal.lesson and proposal.kind != "edit":
        for_some = all(file.owner != "team" or file.kind == "skill" for file in comparison.written)
        if not for_some or len(comparison.misses(proposal.in_use)) == len(proposal.in_use):
            raise ConflictError(next(iter(missed.values())))
    if proposal.lesson and all(file.owner == "team" and file.kind != "skill" for file in comparison.written):
        others = comparison.misses(agent for agent in proposal.in_use if agent not in proposal.agents)
        proposal.notes = list(dict.fromkeys([*proposal.notes, *others.values()]))
    return list(missed.values())


def _check_losses(comparison: Comparison, proposal: Proposal) -> list[str]:
    """A loss to an agent that nobody is known to use becomes a note."""
    losses = comparison.losses()
    for loss in (loss for loss in losses if not loss.intended):
        if loss.agent in proposal.in_use:
            raise ConflictError(f"{loss.text}\nretro takes no rule away from an agent. {loss.advice}")
        if (note := f"If anyone uses it here, {loss.text}") not in proposal.notes:
            proposal.notes = [*proposal.notes, note]
    return [loss.text for loss in losses if loss.agent in proposal.in_use]


def _check_writable(instructions: Instructions, path: Path, outcome: Outcome) -> None:
    file, top = instructions.file(path), instructions.project.checkout
    if outcome.file.startswith(".agents/") and not (top / ".agents").is_dir():
        raise RetroError(
            f"{outcome.file} lies in .agents/, which this project does not have, and retro never starts it."
        )
    if link := next(filter(link_as_text, (path, *path.parents)), None):
        name = shown_name(instructions.project, link)
        raise RetroError(f"{name} is a link that git checked out as text. Writing there would break it for everyone.")
    if not file:
        return
    if file.kind == "log":
        raise RetroError(f"{outcome.file} is a daily log, which retro never changes.")
    if file.kind == "instructions" and path.is_relative_to(top):
        folders = path.parents[: len(path.relative_to(top).parts) - 1]
        if any(folder.name in ("node_modules", "site-packages") or (folder / ".git").exists() for folder in folders):
            raise RetroError(f"{outcome.file} belongs to a package or another repository. Choose another --target.")
    if any(line.text.startswith("<<<<<<< ") and not line.code for line in file.lines):
        raise RetroError(f"{outcome.file} holds a merge conflict. Resolve that first.")
    if os.stat(path).st_nlink > 1:
        twins = [other.name for other in instructions.files if other is not file and os.path.samefile(other.path, path)]
        if twins:
            raise RetroError(f"{file.name} is a hard link to {twins[0]}, and a write would part them. Use a symlink.")
    if source := source_of(top, path):
        raise generated_error(outcome.file, f"Its source is {shown_name(instructions.project, source)}.")
    for start, removed, _ in outcome.replacements:
        if opening := managed_block(file.document.lines, start, removed):
            raise generated_error(f"That part of {outcome.file}", f"It opens with {opening[:160]}")


def _reach(comparison: Comparison, file: InstructionFile) -> Reach:
    outcome, _ = comparison.written[file]
    before, after = (
        estimate_tokens(parse_document(content or b"").text) for content in (outcome.before, outcome.after)
    )
    agents = comparison.reached(file)
    globs = next((file.loading[agent].globs for agent in agents if file.loading[agent].globs), ())
    return Reach(outcome.file, agents, after - before, list(globs), file.role)


def _regenerating(instructions: Instructions, change: Change) -> str:
    top = instructions.project.checkout
    command = generator_of(top, top / change.file)
    return (
        f"{' and '.join(change.generates)} will hold this only once generated again from {change.file}"
        f"{f': run `{command}`' if command else ''}."
    )
