"""What a set of changes would do to the files as they are now, and who would load the result."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.base.text import estimate_tokens
from agent_retro.instructions.changes import Change, Outcome, work_out
from agent_retro.instructions.destinations import generated_error
from agent_retro.instructions.document import parse_document, read_content
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.markdown import generated_notice
from agent_retro.instructions.memory import memories
from agent_retro.instructions.model import AGENT_NAMES, InstructionFile, Instructions, Line
from agent_retro.instructions.targets import checked_target
from agent_retro.lessons.model import Proposal, Reach


@dataclass(frozen=True)
class Preview:
    outcomes: dict[Path, Outcome]
    """By real path, in the order of the changes."""
    reach: list[Reach]
    unloaded: list[str]
    measures: list[str]

    def describe(self, proposal: Proposal) -> None:
        """Put into the proposal what its approver is shown."""
        proposal.diff = "".join(outcome.diff() for outcome in self.outcomes.values())
        proposal.reach, proposal.unloaded, proposal.measures = self.reach, self.unloaded, self.measures


def preview(instructions: Instructions, changes: Sequence[Change], agents: Sequence[str]) -> Preview:
    """Refuses a file that may not be written. `agents` are those that the new lines are meant for."""
    outcomes: dict[Path, Outcome] = {}
    for change in changes:
        path = checked_target(instructions, change.file)
        if path in outcomes:
            raise RetroError(f"{change.file} and {outcomes[path].file} are one file. Draft the proposal again.")
        outcomes[path] = work_out(change, read_content(path))
        _check_writable(instructions, path, outcomes[path])
    after = load_instructions(instructions.project, {path: outcome.after for path, outcome in outcomes.items()})
    written = {
        file: (outcome, lines)
        for path, outcome in outcomes.items()
        if (file := after.file(path)) and (lines := _new_lines(file, outcome))
    }
    # An entry is read only through its index line, so that line's reach is the one that counts.
    if any(file.kind == "index" for file in written):
        written = {file: parts for file, parts in written.items() if file.kind != "entry"}
    reach = [_reach(file, *parts) for file, parts in written.items()]
    unloaded = [
        _why_not(agent, list(written)) for agent in agents if written and not any(agent in one.agents for one in reach)
    ]
    changed = [memory for memory in memories(after) if memory.index and memory.index.path in outcomes]
    measures = [f"{memory.role or 'native'} memory: {memory.measured.describe()}" for memory in changed]
    return Preview(outcomes, reach, unloaded + _lost(instructions, after), measures)


def _check_writable(instructions: Instructions, path: Path, outcome: Outcome) -> None:
    file = instructions.file(path)
    if outcome.file.startswith(".agents/") and not (instructions.project.checkout / ".agents").is_dir():
        raise RetroError(
            f"{outcome.file} lies in .agents/, which this project does not have, and retro never starts it."
        )
    if file and file.kind == "log":
        raise RetroError(f"{outcome.file} is a daily log, which retro never changes.")
    if file and os.stat(path).st_nlink > 1:
        twins = [other.name for other in instructions.files if other is not file and os.path.samefile(other.path, path)]
        if twins:
            raise RetroError(f"{file.name} is a hard link to {twins[0]}, and a write would part them. Use a symlink.")
    lines = parse_document(outcome.before or b"").lines
    for start, _, _ in outcome.replacements if file else ():
        if notice := generated_notice(lines, start):
            raise generated_error(outcome.file, notice)


def _new_lines(file: InstructionFile, outcome: Outcome) -> list[Line]:
    indexes = {at + offset for at, (_, _, lines) in outcome.placed() for offset in range(len(lines))}
    return [line for line in file.lines if line.number - 1 in indexes and not line.comment]


def _reach(file: InstructionFile, outcome: Outcome, lines: list[Line]) -> Reach:
    agents = {agent: when for agent, when in file.loads.items() if all(line.loads(agent) for line in lines)}
    before, after = (estimate_tokens(parse_document(one or b"").text) for one in (outcome.before, outcome.after))
    return Reach(outcome.file, agents, after - before, list(file.globs), file.role)


def _why_not(agent: str, files: list[InstructionFile]) -> str:
    file = next((file for file in files if agent in file.reasons), files[0])
    unread = "native memory is Claude Code's alone" if file.kind in ("index", "entry") else "it does not read that file"
    return f"{AGENT_NAMES[agent]} will not load this from {file.name}: {file.reasons.get(agent, unread)}."


def _lost(before: Instructions, after: Instructions) -> list[str]:
    """What loads now, stays on disk, and would load no longer."""
    lost = []
    remaining = {file.path: file for file in after.files}
    for old in before.files:
        new = remaining.get(old.path)
        for agent in old.loads if new else ():
            if new and agent not in new.loads:
                lost.append(
                    f"{AGENT_NAMES[agent]} would stop loading {old.name}: {new.reasons.get(agent, 'see above')}."
                )
            elif new and agent in new.cuts and not old.role:
                loaded = {line.text for line in old.lines if line.loads(agent)}
                kept = {line.text for line in new.lines if line.loads(agent)}
                if pushed := next((line for line in new.lines if line.text in loaded and line.text not in kept), None):
                    lost.append(
                        f"{AGENT_NAMES[agent]} would stop loading the end of {old.name}, from: {pushed.text[:80]}"
                    )
    return lost
