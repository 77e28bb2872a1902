"""What the agents load before a change, held against what they would load after it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from agent_retro.instructions.changes import Change, Outcome, work_out
from agent_retro.instructions.document import read_content
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import AGENT_NAMES, EAGERNESS, InstructionFile, Instructions, Line, When
from agent_retro.instructions.targets import checked_target
from agent_retro.instructions.unloaded import room_advice

_MOVE_FIRST = "Move those rules to the new file first, or choose another --target."


class Loss(NamedTuple):
    agent: str
    text: str
    intended: bool
    """The change itself takes out the import that brought the file in."""
    advice: str
    path: Path


@dataclass(frozen=True)
class Comparison:
    before: Instructions
    after: Instructions
    outcomes: Mapping[Path, Outcome]
    written: Mapping[InstructionFile, tuple[Outcome, list[Line]]]
    """The files that gain lines, with those lines. An entry is read through its index line, so only that counts."""

    def reached(self, file: InstructionFile) -> dict[str, When]:
        """Who loads all of the file's new lines, and when."""
        lines = self.written[file][1]
        return {agent: when for agent, when in file.loads.items() if all(line.loads(agent) for line in lines)}

    def misses(self, agents: Iterable[str]) -> dict[str, str]:
        """For each of the agents that would load none of the new lines, why not."""
        reached = {agent for file in self.written for agent in self.reached(file)}
        return {agent: self._why_not(agent) for agent in agents if self.written and agent not in reached}

    def losses(self) -> list[Loss]:
        """What loads now, stays on disk, and would load no longer."""
        remaining = {file.path: file for file in self.after.files}
        losses = []
        for old in self.before.files:
            new = remaining.get(old.path)
            for agent, load in old.loading.items():
                now = new.loading.get(agent) if new else None
                kept = now and not now.cut and EAGERNESS[now.when] <= EAGERNESS[load.when]
                if not kept and load.when != "demand" and (line := self._first_lost(old, new, agent)):
                    part = f"the end of {old.name}, from “{line.text[:80]}”" if now and now.cut else old.name
                    reason = new.reasons.get(agent) if new else None
                    text = f"{AGENT_NAMES[agent]} would stop loading {part}{f': {reason}' if reason else ''}."
                    advice = room_advice(self.before, old, agent) if now and now.cut else _MOVE_FIRST
                    losses.append(Loss(agent, text, not reason, advice, old.path))
        return losses

    def _first_lost(self, old: InstructionFile, new: InstructionFile | None, agent: str) -> Line | None:
        if old.path in self.outcomes and self.outcomes[old.path].after is None:
            return None
        if new and agent in new.cuts:  # counted, as a file may say the same twice
            kept = Counter(line.text for line in new.lines if line.loads(agent))
            pushed = Counter(line.text for line in old.lines if line.loads(agent)) - kept
            return next((line for line in new.lines if line.text in pushed and line.number >= new.cuts[agent]), None)
        untold = {line.text for line in (new or old).lines} - {line.text for line in self.after.lines([agent])}
        return next((line for line in old.lines if line.loads(agent) and line.text in untold), None)

    def _why_not(self, agent: str) -> str:
        file = next((file for file in self.written if agent in file.skips), next(iter(self.written)))
        native = file.kind in ("index", "entry")
        unread = f"native memory is {AGENT_NAMES[self.after.memory_agent]}'s alone" if native else "it does not read it"
        advice = f" {room_advice(self.after, file, agent)}" if agent in file.cuts else ""
        return f"{AGENT_NAMES[agent]} will not load this from {file.name}: {file.reasons.get(agent, unread)}.{advice}"


def compare(instructions: Instructions, changes: Iterable[Change]) -> Comparison:
    """A file that is generated from a changed one counts as generated again."""
    outcomes: dict[Path, Outcome] = {}
    for change in changes:
        outputs = [Change(name, "edit", additions=change.additions) for name in change.generates]
        for part in (change, *outputs):
            path = checked_target(instructions, part.file)
            outcomes[path] = work_out(part, read_content(path))
    after = load_instructions(instructions.project, {path: outcome.after for path, outcome in outcomes.items()})
    written = {
        file: (outcome, lines)
        for path, outcome in outcomes.items()
        if (file := after.file(path)) and (lines := _new_lines(file, outcome))
    }
    if any(file.kind == "index" for file in written):
        written = {file: parts for file, parts in written.items() if file.kind != "entry"}
    return Comparison(instructions, after, outcomes, written)


def _new_lines(file: InstructionFile, outcome: Outcome) -> list[Line]:
    indexes = {at + offset for at, (_, _, lines) in outcome.placed() for offset in range(len(lines))}
    return [line for line in file.lines if line.number - 1 in indexes and not line.comment]
