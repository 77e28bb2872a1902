"""The next step for a finding or a rule, as something that waits for approval."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from agent_retro.audit.auditing import agents_in_use
from agent_retro.audit.leading import any_finding
from agent_retro.audit.model import Audited
from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.effect.measuring import Effect, measure
from agent_retro.effect.retirement import IDLE_DAYS, IDLE_SESSIONS
from agent_retro.findings.model import Finding, UnloadedFile
from agent_retro.guards.acceptance import propose_guard
from agent_retro.guards.files import Guard
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions, Line
from agent_retro.instructions.unloaded import unloaded
from agent_retro.language.clauses import sentences
from agent_retro.proposals.applied import list_lessons
from agent_retro.proposals.checks import ignored_error
from agent_retro.proposals.drafting import drafted
from agent_retro.proposals.model import Lesson, Proposal
from agent_retro.proposals.proposing import propose, propose_changes
from agent_retro.proposals.request import Edit, Request
from agent_retro.proposals.routing import NoPlaceError
from agent_retro.proposals.store import saving
from agent_retro.retrospective.escalation import propose_rung
from agent_retro.retrospective.ladder import idle_rung, next_rung
from agent_retro.retrospective.next_step import NextStep, next_step
from agent_retro.state.journal import commit, deciding
from agent_retro.triggers.drafting import trigger_at

_MOST_IDLE = 3
"""The dearest at a time, so that a long list of unused commands does not bury the rest."""


def propose_for(
    history: History, finding: Finding | None, given: Request, *, save: bool = True, replaces: Proposal | None = None
) -> Proposal:
    """What the user has `given`, completed from its finding. For a file that never loads, that is to make it load."""
    if not finding and given.finding:
        try:
            finding = any_finding(history, given.finding)
        except RetroError:
            if not replaces:  # that has its own evidence, also outside the scope that found it
                raise
    if finding and not given.lesson and not given.edits:
        step, detail = next_step(history, finding), finding.detail
        if isinstance(detail, UnloadedFile):
            if proposal := _loading(history, detail.file, detail.agents, finding, save=save):
                return proposal
            raise RetroError(f"retro cannot draft this change. {step.text}")
        if finding.status == "ignored" and not finding.mended:
            raise ignored_error(finding.where, finding.id)
        if step.kind == "none" or (step.kind == "advice" and given.target == "auto"):
            raise RetroError(f"{finding.id} gets no instruction. {step.text or finding.title}")
    request = drafted(load_instructions(history.project), finding, given) if finding else given
    return propose(history, request, finding, save=save, replaces=replaces)


def refusals(history: History, findings: Iterable[Finding]) -> Iterator[str]:
    """Why the judge's wordings would not be proposed, so that it can mend them. Nothing is saved."""
    for finding in findings:
        # A lesson for a skill is proposed by the study of that skill.
        worded = finding.kind == "routine" or finding.mended or (finding.lesson and not finding.skill)
        if worded and next_step(history, finding).kind in ("write", "word"):
            try:
                propose_for(history, finding, Request(), save=False)
            except NoPlaceError:
                continue
            except RetroError as error:
                yield f"{finding.id}: It cannot be proposed as it stands. {one_line(str(error), 600)}"


def _loading(
    history: History, name: str, agents: Sequence[str], finding: Finding | None = None, *, save: bool
) -> Proposal | None:
    """None where that takes a setting, or judgment."""
    part = next((part for part in unloaded(load_instructions(history.project), agents) if part.file.name == name), None)
    if not part or not part.changes:
        return None
    draft = Proposal(kind="import", reason=f"{part.reason} {part.fix}", changes=part.changes)
    if finding:
        draft.evidence, draft.finding, draft.sessions = finding.evidence, finding.id, finding.sessions
    return propose_changes(history, draft, save=save)


def word_fixes(history: History, instructions: Instructions, rules: Sequence[Audited]) -> None:
    """Set `fix` for those that the ladder decides."""
    idle = sorted(filter(_is_idle, rules), key=lambda rule: -rule.tokens)[:_MOST_IDLE]
    due = [*(rule for rule in rules if rule.verdict == "ignored"), *idle]
    for rule, (_, rung) in zip(due, _rungs(history, instructions, due), strict=True):
        if rung or rule.verdict == "ignored":
            rule.fix = " ".join([rung.text, *rung.notes]) if rung else "Make the line more specific."


def fix(history: History, rule: Audited, *, save: bool = True) -> Proposal | Guard | None:
    """None where there is nothing to do, or where `rule.fix` is advice that only the user can act on."""
    draft = _drafted(history, rule) if rule.fix else None
    if isinstance(draft, Proposal):
        draft.rule = rule.id
        if save:
            with deciding("retro rules fix"):
                commit([saving(history.project, draft)])
    elif draft and save:
        propose_guard(history.project, draft)
    return draft


def _drafted(history: History, rule: Audited) -> Proposal | Guard | None:
    instructions = load_instructions(history.project)
    if rule.verdict == "never loaded":
        return _loading(history, rule.file, agents_in_use(history), save=False)
    if rule.verdict == "stale":
        edits = _corrections(_lines(instructions, rule), rule)
        return propose(history, Request(why=rule.reason, edits=edits, evidence=rule.evidence), save=False)
    ((effect, rung),) = _rungs(history, instructions, [rule])
    return propose_rung(history, instructions, effect, rung, save=False) if rung else None


def _is_idle(rule: Audited) -> bool:
    """Time alone proves nothing in a project that rests, nor many sessions in one week."""
    return len(rule.idle) >= IDLE_SESSIONS and max(rule.idle) - min(rule.idle) >= IDLE_DAYS * 86400


def _lines(instructions: Instructions, rule: Audited) -> list[Line]:
    file = instructions.file(rule.file)
    return [line for line in file.lines if rule.line <= line.number <= rule.end_line] if file else []


def _rungs(
    history: History, instructions: Instructions, rules: Sequence[Audited]
) -> list[tuple[Effect, NextStep | None]]:
    """A rule climbs the ladder as its lesson does, or as a lesson would that had its words and its trigger."""
    known = {lesson.id: lesson for lesson in list_lessons(history.project, problems=[])} if rules else {}
    lessons = [known.get(rule.lesson) or _as_lesson(instructions, rule) for rule in rules]
    climbed = []
    for rule, effect in zip(rules, measure(history, lessons), strict=True):
        effect.verdict, effect.reason = "ignored" if rule.verdict == "ignored" else "no chance", rule.reason
        step = (
            next_rung(history, instructions, effect) if rule.verdict == "ignored" else idle_rung(instructions, effect)
        )
        climbed.append((effect, step))
    return climbed


def _as_lesson(instructions: Instructions, rule: Audited) -> Lesson:
    """An ignored check stands for its whole list, so that one guard asks for all."""
    line, text, trigger = _lines(instructions, rule)[0], rule.quote, rule.trigger
    if rule.verdict == "ignored" and rule.opening:
        line = next(other for other in line.file.lines if other.number == rule.opening)
        text, trigger = line.text.strip("#*:- "), trigger_at(line, instructions.project.checkout)
    return Lesson(
        text=text, file=rule.file, line=line.text.strip(), trigger=trigger, finding=rule.finding, since=rule.since
    )


def _corrections(lines: Sequence[Line], rule: Audited) -> list[Edit]:
    """Each name gives way to its new one. One that has none takes its place in a list, its brackets or its sentence."""
    edits = []
    for line in lines:
        text = line.text
        for old, new in rule.renamed.items():
            name = rf"(?<![\w./-]){re.escape(old)}(?![\w/-])"
            if new:
                text = re.sub(name, new.replace("\\", r"\\"), text)
            else:
                text = re.sub(rf"(?<=`), `{name}`|`{name}`, (?=`)| \([^()]*{name}[^()]*\)", "", text)
        if text != line.text:
            edits.append(Edit(rule.file, line.text, text, line.number))
    written = "\n".join(line.text for line in lines)
    left = "\n".join(next((edit.new or "" for edit in edits if edit.line == line.number), line.text) for line in lines)
    gone = [old for old, new in rule.renamed.items() if not new and old in left]
    if not gone:
        return edits
    whole = lines[0].code or written.lstrip().startswith("|")
    parts = [] if whole else sentences(left.replace("\n", " "))
    doomed = [part for part in parts if any(old in part for old in gone)]
    if len(doomed) == len(parts) or parts[0] in doomed:
        return [Edit(rule.file, line.text, line=line.number, delete=True) for line in lines]
    for part in doomed:
        left = re.sub(r"\s+" + r"\s".join(map(re.escape, part.split(" "))), "", left)
    return [Edit(rule.file, written, left, lines[0].number)]
