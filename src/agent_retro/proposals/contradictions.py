"""The standing rules that a lesson goes against, and the same lesson in their place."""

from __future__ import annotations

import re
from dataclasses import dataclass

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.history.history import History
from agent_retro.instructions.markdown import inert
from agent_retro.instructions.model import Instructions
from agent_retro.instructions.rules import Rule, rules_of
from agent_retro.language.clauses import is_negated, sentences
from agent_retro.language.wording import contradicts, likeness
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.proposing import propose
from agent_retro.proposals.request import Edit


@dataclass(frozen=True)
class Contradiction:
    rule: Rule
    sentence: str


def contradicted(instructions: Instructions, proposal: Proposal) -> list[Contradiction]:
    """Among the rules that its agents load: the one that its finding conflicts with, and those worded against it."""
    if not proposal.request or proposal.request.edits or not proposal.lesson:
        return []
    lesson, found = proposal.lesson.text, []
    files = dict.fromkeys(line.file for line in instructions.lines(proposal.agents))
    for rule in (rule for file in files for rule in rules_of(file)):
        parts = [part for part in sentences(rule.text) if part != inert(lesson)]
        if rule.line.code or not parts or not any(map(rule.line.loads, proposal.agents)):
            continue
        against = [part for part in parts if contradicts(lesson, f"{rule.lead.rstrip(':*')} {part}")]
        if not against and any(line.text.strip() == proposal.conflicts_with for line in rule.lines):
            against = [max(parts, key=lambda part: likeness(lesson, part))]
        found += [Contradiction(rule, part) for part in against[:1]]
    return found


def replacing_rules(history: History, proposal: Proposal, found: list[Contradiction], *, save: bool = True) -> Proposal:
    """The proposal drafted again, with its lesson in place of each contradicting sentence."""
    assert proposal.request
    edits, served = [], set()
    for contradiction in found:
        rule = contradiction.rule
        written = "\n".join(line.text for line in rule.lines)
        wrapped = re.search(r"[\s>]+".join(map(re.escape, contradiction.sentence.split())), written)
        # Under "Never:" the lesson would read as its opposite, and an index line stands for a whole entry.
        if not wrapped or is_negated(rule.lead) or rule.file.kind == "index":
            raise RetroError(f"retro cannot reword {rule.place}. Edit that line yourself.")
        edit = Edit(rule.file.name, wrapped[0], line=rule.first + written.count("\n", 0, wrapped.start()))
        if rule.file in served:
            edit.delete = True
        else:
            edit.new = inert(proposal.request.lesson)
            served.add(rule.file)
        edits.append(edit)
    return propose(history, msgspec.structs.replace(proposal.request, edits=edits), save=save, replaces=proposal)
