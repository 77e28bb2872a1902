"""From what is amiss in a memory to proposals, and to candidates where code cannot judge."""

from __future__ import annotations

import bisect
import itertools
import re
import time
from dataclasses import dataclass, field
from typing import Literal

from agent_retro.audit.staleness import stale_entries
from agent_retro.base.errors import RetroError
from agent_retro.base.memory_index import Measure, measure
from agent_retro.base.text import count
from agent_retro.findings.model import Evidence
from agent_retro.history.history import History
from agent_retro.instructions import tidying
from agent_retro.instructions.budget import dispensable_lines, promotion, saved_at
from agent_retro.instructions.changes import Change
from agent_retro.instructions.health import Health
from agent_retro.instructions.memory import entry_summary, entry_type
from agent_retro.instructions.model import InstructionFile, Line
from agent_retro.language.wording import key_words, likeness, opposed
from agent_retro.memory.entry_use import entry_uses
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.proposing import propose_changes
from agent_retro.proposals.store import list_proposals

ROOMY = 0.8
"""Look-up facts are demoted until the index takes no more than this share of its budget."""
UNUSED_DAYS = 120
UNUSED_SESSIONS = 5
TRIPPED_SESSIONS = 2
_ALIKE = 0.55
_NEARLY_THE_SAME = 0.75

Kind = Literal["shorten", "demote", "merge", "delete", "promote"]


@dataclass
class Tidying:
    """One proposal's worth. Each can be approved without the others."""

    kind: Kind
    reason: str
    changes: list[Change]
    notes: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)


@dataclass(frozen=True)
class Candidate:
    """For a person or an agent to word."""

    kind: Kind
    places: list[str]
    question: str


class Compaction:
    """Plans for one memory. It gives each line and each entry to one tidying at most."""

    def __init__(self, history: History, health: Health) -> None:
        self.health, self.memory = health, health.memory
        self.tidyings: list[Tidying] = []
        self.candidates: list[Candidate] = []
        self.left_out: list[str] = []
        self._history = history
        self._taken: set[InstructionFile | Line] = set()
        self._uses = entry_uses(history, self.memory.entries)
        self._drop_broken_links()
        self._delete_stale()
        self._merge_duplicates()
        self._delete_unused()
        self._promote()
        self._shorten_and_demote()

    def proposals(self, *, save: bool) -> list[Proposal]:
        """What the user has dismissed, and what may not be written, leaves the plan."""
        dismissed = [proposal for proposal in list_proposals(self._history.project) if proposal.state == "dismissed"]
        planned, self.tidyings, proposals = self.tidyings, [], []
        for step in planned:
            if any(other.kind == step.kind and _lines(step.changes) <= _lines(other.changes) for other in dismissed):
                continue
            draft = Proposal(
                kind=step.kind, reason=step.reason, changes=step.changes, evidence=step.evidence, notes=step.notes
            )
            try:
                proposal = propose_changes(self._history, draft, save=save)
            except RetroError as error:
                if isinstance(error.__cause__, OSError):
                    raise
                self.left_out.append(f"{step.reason} {error}")
            else:
                proposals.append(proposal)
                self.tidyings.append(step)
        return proposals

    def projected(self) -> Measure:
        """The index once every tidying is approved."""
        changes = [change for step in self.tidyings for change in step.changes if change.file == self._index_name()]
        replaced = {hunk.start: hunk.new for change in changes for hunk in change.hunks if hunk.old}
        added = [line for change in changes for hunk in change.hunks if not hunk.old for line in hunk.new]
        added += [line for change in changes for addition in change.additions for line in addition.lines]
        lines = [new for at, line in enumerate(self.memory.lines) for new in replaced.get(at, [line])]
        return measure([*lines, *added], self.memory.budget)

    def _index_name(self) -> str:
        return self.memory.index.name if self.memory.index else self.health.name

    def _is_free(self, entry: InstructionFile) -> bool:
        """Not spoken for, readable, and on no line that also leads elsewhere."""
        alone = all(pointer.alone for pointer in self.memory.pointers if pointer.entry is entry)
        return entry not in self._taken and alone and bool(entry.document.lines)

    def _plan(self, planned: Tidying, *entries: InstructionFile) -> None:
        self.tidyings.append(planned)
        self._taken.update(entries, *(tidying.lines_of(self.memory, entry) for entry in entries))

    def _drop_broken_links(self) -> None:
        lines = [pointer.line for pointer in self.health.broken if pointer.alone]
        if lines:
            reason = f"Drop {count(len(lines), 'index line')} whose entry does not exist."
            self.tidyings.append(Tidying("delete", reason, tidying.dropping(lines)))
            self._taken.update(lines)
        for pointer in self.health.broken:
            if not pointer.alone:
                self._ask("delete", f"Its link to {pointer.target} is broken. Is the rest still true?", pointer.line)

    def _delete_stale(self) -> None:
        for entry, stale in stale_entries(self._history.project, self.memory.entries).items():
            gone = ", ".join(stale.gone[:3])
            if stale.certain and self._is_free(entry):
                reason = f"Delete {entry.path.name}: it is about {gone}, which the repository no longer holds."
                self._plan(Tidying("delete", reason, tidying.deleting(self.memory, entry)), entry)
            else:
                self._ask("delete", f"It names {gone}, which is no longer there. Mend it, or delete it?", entry)

    def _merge_duplicates(self) -> None:
        """The first in the index is kept, so the fact loads at least as surely as before."""
        order = {pointer.entry: pointer.line.number for pointer in reversed(self.memory.pointers)}
        entries = sorted(self.memory.entries, key=lambda entry: (entry not in order, order.get(entry, 0)))
        summaries = {entry: entry_summary(entry) for entry in entries}
        for position, kept in enumerate(entries):
            if not self._is_free(kept):
                continue
            alike = [
                other for other in entries[position + 1 :] if likeness(summaries[kept], summaries[other]) >= _ALIKE
            ]
            alike = [
                other
                for other in alike
                if _numbers(summaries[other]) == _numbers(summaries[kept]) and self._is_free(other)
            ]
            same = [other for other in alike if _is_duplicate(summaries[kept], summaries[other])]
            if same:
                reason = (
                    f"Merge {', '.join(other.path.name for other in same)} into {kept.path.name}, which says the same."
                )
                self._plan(Tidying("merge", reason, tidying.merging(self.memory, kept, same)), kept, *same)
            elif alike and opposed(summaries[kept], summaries[alike[0]]):
                self._ask("merge", "They may contradict each other. Which one stands?", kept, alike[0])
            elif alike:
                self._ask("merge", "They are alike. Are they one fact?", kept, alike[0])

    def _delete_unused(self) -> None:
        """Only as far back as the history reaches. A correction in the index does its work without being read."""
        starts = [
            session.started
            for session in self._history.sessions()
            if session.started and session.agent in self.memory.agents
        ]
        for entry in filter(self._is_free, self.memory.entries) if starts else ():
            since = max(saved_at(entry), self._uses[entry].last_read, min(starts))
            days, sessions = int((time.time() - since) / 86400), sum(start > since for start in starts)
            if days < UNUSED_DAYS or sessions < UNUSED_SESSIONS:
                continue
            unused = f"none of {sessions} sessions read it in {days} days"
            if entry not in self.health.unindexed and entry_type(entry) not in ("reference", "project"):
                self._ask("delete", f"Its index line may be all that is needed: {unused}. Does it still hold?", entry)
            else:
                reason = f"Delete {entry.path.name}: {unused}."
                self._plan(Tidying("delete", reason, tidying.deleting(self.memory, entry)), entry)

    def _promote(self) -> None:
        for entry in filter(self._is_free, self.health.unindexed):
            trips = list(self._uses[entry].trips.values())
            if len(trips) < TRIPPED_SESSIONS:
                continue
            spared = {line.text for line in self._taken if isinstance(line, Line)}
            promoted = promotion(self._history.project, self.memory, entry, spared)
            reason = f"Put {entry.path.name} into the index: {len(trips)} sessions tripped before they found it."
            self._plan(Tidying("promote", reason, promoted.changes, promoted.notes, trips), entry)
            self._taken.update(promoted.demoted)

    def _shorten_and_demote(self) -> None:
        """Shortening loses nothing, so only what it cannot save is demoted."""
        free = [pointer for pointer in self.memory.pointers if pointer.alone and pointer.line not in self._taken]
        long = {
            pointer.line: tidying.shortening(pointer, pointer.entry)
            for pointer in free
            if pointer.entry and pointer.entry.document.lines and pointer.line in self.health.too_long
        }
        look_ups = {pointer.line for pointer in free if pointer.entry and entry_type(pointer.entry) == "reference"}
        order = [line for line in dispensable_lines(self.memory) if line not in self._taken]
        shorten, demote = Tidying("shorten", "", []), Tidying("demote", "", [])
        self.tidyings += [shorten, demote]
        demotable = [line for line in order if line in look_ups]
        drops = tidying.dropping(demotable)

        def is_roomy(number: int) -> bool:
            gone = set(demotable[:number])
            shorten.changes = [change for line, changes in long.items() if line not in gone for change in changes]
            demote.changes = drops[:number]
            return self.projected().share <= ROOMY

        demoted = demotable[: bisect.bisect_left(range(len(demotable)), True, key=is_roomy)]
        is_roomy(len(demoted))
        shortened = long.keys() - set(demoted)
        shorten.reason = f"Shorten {count(len(shortened), 'long index line')}, with the detail moved into the entry."
        demote.reason = f"Demote {count(len(demoted), 'look-up fact')}: the index line goes, and the entry stays."
        self.tidyings = [step for step in self.tidyings if step.changes]
        for line in self.health.too_long:
            if line not in long and line not in self._taken:
                self._ask("shorten", f"It has {len(line.text)} characters, and no one entry for its detail.", line)
        if self.projected().cut:
            rest = itertools.islice((line for line in order if line not in demoted), 10)
            self._ask("demote", "The index would still be over its budget. These would be missed least.", *rest)

    def _ask(self, kind: Kind, question: str, *about: InstructionFile | Line) -> None:
        self.candidates.append(
            Candidate(kind, [part.place if isinstance(part, Line) else part.name for part in about], question)
        )


def _is_duplicate(text: str, other: str) -> bool:
    """One says all that the other says, with the same sign. "Tabs in Go" and "tabs in C" are two facts."""
    first, second = key_words(text), key_words(other)
    return (
        likeness(text, other) >= _NEARLY_THE_SAME and (first <= second or second <= first) and not opposed(text, other)
    )


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))


def _lines(changes: list[Change]) -> set[str]:
    return {line for change in changes for line in (*change.old_lines, *change.new_lines)}
