"""Learned patterns as proposals, or as a patch where retro must not write."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agent_retro.base.atomic import write_atomic
from agent_retro.base.errors import RetroError
from agent_retro.base.text import count
from agent_retro.history.history import History
from agent_retro.instructions.changes import change_to
from agent_retro.instructions.document import read_content
from agent_retro.instructions.generated import generated_notice
from agent_retro.instructions.model import Instructions, Skill
from agent_retro.instructions.targets import is_shared
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.private_text import private_part, secret_in
from agent_retro.proposals.proposing import propose_changes
from agent_retro.proposals.store import list_proposals
from agent_retro.skills.health import SkillHealth
from agent_retro.skills.learned import Revision, source_patch, with_learned_patterns

KIND = "learned patterns"


@dataclass
class Updates:
    proposals: list[Proposal] = field(default_factory=list)
    patches: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def update_skills(
    history: History,
    instructions: Instructions,
    skills: Sequence[SkillHealth],
    wordings: Mapping[str, str],
    left_out: Sequence[str],
) -> Updates:
    """Among several skills, one that cannot be updated is noted and does not stop the others."""
    results = Updates()
    done: set[str] = set()
    for skill in skills:
        try:
            # A skill may have run under two names. The more used one speaks for its file.
            if (skill.patterns or len(skills) == 1) and (not skill.file or skill.file not in done):
                done.add(skill.file)
                _update(history, instructions, skill, wordings, left_out, results)
        except RetroError as error:
            if len(skills) == 1:
                raise RetroError(f"{skill.name}: {error}") from error
            results.notes.append(f"{skill.name}: {error}")
    return results


def _update(
    history: History,
    instructions: Instructions,
    health: SkillHealth,
    wordings: Mapping[str, str],
    left_out: Sequence[str],
    results: Updates,
) -> None:
    skill = instructions.skill(health.name)
    lines = skill.file.document.lines if skill else []
    if skill and (problem := skill.file.problem or generated_notice(lines)):
        raise RetroError(
            problem if skill.file.problem else f"{skill.file.name} is generated ({problem}). Edit its source."
        )
    known = [pattern.id for pattern in health.patterns]
    written = re.findall(r"<!-- (s-\w+)", "\n".join(lines))
    if strange := [id for id in wordings if id not in known] + [id for id in left_out if id not in known + written]:
        raise RetroError(f"it has no pattern {strange[0]}. `retro skills {health.name}` lists its patterns.")
    in_cache = skill and skill.file.owner == "plugin" and not skill.file.path.is_relative_to(history.project.checkout)

    def objection(line: str) -> str:
        public = not skill or in_cache or is_shared(instructions, skill.file.path)
        return "a secret" if secret_in(line) else private_part(history.project, line) if public else ""

    update = with_learned_patterns(lines, health.patterns, wordings=wordings, left_out=left_out, objection=objection)
    results.notes += [f"{health.name}: {note}" for note in update.notes]
    if update.lines == lines:
        state = "its learned patterns are up to date" if update.section else "no pattern gives a line to add"
        results.notes.append(f"{health.name}: {state}.")
    elif not skill:
        where = "is not installed here, so retro cannot write it. Add this at the end of its SKILL.md:"
        results.notes.append("\n".join([f"{health.name} {where}", "", *update.section, ""]))
    elif in_cache:
        results.patches.append(_patch(history, skill, update))
    else:
        results.proposals.append(_proposal(history, health, skill, update))


def _patch(history: History, skill: Skill, update: Revision) -> dict[str, str]:
    patch = source_patch(skill, update.lines)
    path = history.project.make_data("patches") / (re.sub(r"[^\w-]", "-", skill.name) + ".patch")
    write_atomic(path, patch.encode())
    return {"skill": skill.name, "file": str(path), "patch": patch}


def _proposal(history: History, health: SkillHealth, skill: Skill, update: Revision) -> Proposal:
    name = skill.file.name
    waiting = (proposal for proposal in list_proposals(history.project) if proposal.waiting and proposal.kind == KIND)
    draft = Proposal(
        changes=[change_to(name, read_content(skill.file.path), update.lines)],
        kind=KIND,
        reason=f"What {count(health.runs, 'run')} of {health.name} in {count(health.sessions, 'session')} have shown.",
        evidence=[example for pattern in update.patterns for example in pattern.examples],
        sessions=[session for pattern in update.patterns for session in pattern.sessions],
    )
    earlier = next((proposal.id for proposal in waiting if proposal.changes[0].file == name), "")
    return propose_changes(history, draft, replaces=earlier)
