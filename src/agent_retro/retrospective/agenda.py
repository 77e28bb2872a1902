"""What a review asks about, and what each answer does. A draft is stored only once the user edits or approves it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from agent_retro.audit.leading import any_finding
from agent_retro.audit.model import Audited
from agent_retro.base.errors import RetroError
from agent_retro.findings.model import Finding, UnloadedFile
from agent_retro.findings.retrospective import stated_once
from agent_retro.guards.acceptance import Standing, approve_guard, guards_of, list_guards, propose_guard
from agent_retro.guards.drafting import guard_for, standing_for
from agent_retro.guards.files import Guard
from agent_retro.guards.replay import Replay, replay
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals import approval
from agent_retro.proposals.contradictions import Contradiction, contradicted, replacing_rules
from agent_retro.proposals.dismissals import dismissal_of
from agent_retro.proposals.drafting import replacing
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.request import TARGETS, Edit, Request, Target
from agent_retro.proposals.routing import NoPlaceError, has_memory
from agent_retro.proposals.store import find_proposal, list_proposals, saving
from agent_retro.retrospective.fixes import fix, propose_for
from agent_retro.retrospective.lookup import look_up
from agent_retro.retrospective.next_step import next_step
from agent_retro.retrospective.page import gather_page
from agent_retro.retrospective.rules import follow_rules, rule_dismissal
from agent_retro.retrospective.selection import select
from agent_retro.state.journal import commit, deciding

_UNAPPROVED = ("waiting", "changed")


@dataclass(eq=False)
class Item:
    """One screen of a review: a finding or a rule with its fix, or a proposal or a guard that waits."""

    finding: Finding | None = None
    rules: Sequence[Audited] = ()
    """A rule, or all those of a file that never loads."""
    proposal: Proposal | None = None
    stored: bool = True
    """Otherwise the proposal is a draft of this moment, which skipping drops."""
    request: Request | None = None
    """What an edit starts from. After a refused edit it is that one, so that nothing typed is lost."""
    contradicts: Sequence[Contradiction] = ()
    guard: Guard | None = None
    replayed: Replay | None = None
    """What the guard would have done in this history."""
    advice: str = ""
    """What to do, where there is no proposal."""
    guarded: Standing | None = None
    dismissed: bool = False

    @property
    def applied(self) -> bool:
        return bool(self.proposal and self.proposal.state == "applied")

    @property
    def settled(self) -> bool:
        return bool(self.applied or self.guarded or self.dismissed)


def gather_agenda(history: History) -> list[Item]:
    """The findings and rules that need attention, the proposals and guards that wait, then what was stated once."""
    findings = [finding for finding in gather_page(history).findings if next_step(history, finding).kind != "none"]
    in_need, waiting = follow_rules(history).in_need, _waiting(history)
    items, once = [_item_of(finding, in_need, waiting) for finding in findings], stated_once(history)
    dismissed = select(history, once).dismissed
    last = [_item_of(finding, in_need, waiting) for finding in once if finding not in dismissed]
    joined = [item.rules for item in items]
    guards = list_guards(history.project)
    for rules in in_need:
        guarded = rules[0].verdict == "ignored" and guards_of(guards, rules[0].lesson, rules[0].trigger)
        items += [] if guarded or rules in joined else [Item(rules=rules)]
    taken = [item.proposal for item in (*items, *last)]
    items += [Item(proposal=proposal) for proposal in waiting if proposal not in taken]
    idle = [standing for standing in guards if standing.state in _UNAPPROVED]
    own = [standing_for(history, finding) for finding in findings if idle]
    return [*items, *(Item(guard=standing.guard) for standing in idle if standing not in own), *last]


def named_item(history: History, name: str) -> Item:
    for standing in list_guards(history.project):
        if standing.guard.name == name and standing.state in _UNAPPROVED:
            return Item(guard=standing.guard)
    subject = look_up(history, name)
    if isinstance(subject, Audited):
        return Item(rules=next((rules for rules in follow_rules(history).in_need if subject in rules), [subject]))
    if isinstance(subject, Finding):
        return _item_of(subject, follow_rules(history).in_need, _waiting(history))
    return Item(proposal=subject)


def _item_of(finding: Finding, in_need: list[list[Audited]], waiting: list[Proposal]) -> Item:
    rules = next((rules for rules in in_need if _is_about(finding, rules[0])), ())
    proposal = next((proposal for proposal in reversed(waiting) if proposal.finding == finding.id), None)
    return Item(finding, rules, proposal)


def _is_about(finding: Finding, rule: Audited) -> bool:
    if isinstance(finding.detail, UnloadedFile):
        return rule.verdict == "never loaded" and rule.file == finding.detail.file
    place = finding.place if finding.status in ("wrong", "ignored") else None
    return bool(place and place.file == rule.file and rule.line <= place.line <= rule.end_line)


def _waiting(history: History) -> list[Proposal]:
    return [proposal for proposal in list_proposals(history.project) if proposal.waiting]


def refresh(history: History, item: Item) -> bool:
    """After an approval, lines have moved and other items may be mended too. Whether this one is still due."""
    if item.finding:
        try:
            item.finding = any_finding(history, item.finding.id)
        except RetroError:
            item.finding = None
    if item.rules:
        item.rules = next((rules for rules in follow_rules(history).in_need if rules[0].id == item.rules[0].id), ())
    if item.proposal and not find_proposal(history.project, item.proposal.id).waiting:
        item.proposal = None
    return bool(item.rules or item.proposal or item.guard or (item.finding and item.finding.status != "covered"))


def prepare(history: History, item: Item) -> None:
    """Draft its change and its guard. Do so only when its turn has come, as each approval changes the files."""
    item.stored = bool(item.proposal)
    if item.finding:
        step = next_step(history, item.finding)
        item.advice = step.text
        try:
            if step.kind in ("write", "word") and not item.proposal:
                item.proposal = propose_for(history, item.finding, Request(), save=False)
        except RetroError as error:
            item.advice = str(error) if step.kind == "write" and not isinstance(error, NoPlaceError) else item.advice
    if item.rules and not item.proposal:
        try:
            item.advice, draft = item.rules[0].fix, fix(history, item.rules[0], save=False)
            item.proposal, item.guard = (None, draft) if isinstance(draft, Guard) else (draft, None)
        except RetroError as error:
            item.advice = str(error)
    item.request = None if item.proposal else _to_word(history, item)
    _weigh(history, item)


def _to_word(history: History, item: Item) -> Request | None:
    """Where there is no draft. A line that misleads or is ignored is mended, and not added to."""
    finding, rule = item.finding, item.rules[0] if item.rules else None
    if rule and rule.verdict != "never loaded" and (file := load_instructions(history.project).file(rule.file)):
        text = "\n".join(file.document.lines[rule.line - 1 : rule.end_line])
        return Request(why=rule.reason, evidence=rule.evidence, edits=[Edit(rule.file, text, text, rule.line)])
    if not finding or rule:
        return None
    if finding.place and finding.status in ("wrong", "ignored"):
        return Request(edits=[replacing(finding, finding.place.text)])
    target: Target = "skill" if finding.steps else "auto"
    return Request(lesson=finding.lesson, steps=finding.steps, skill=finding.skill, target=target)


def _weigh(history: History, item: Item) -> None:
    """What the user has to know besides the diff: the rules that it contradicts, and what its guard would have done."""
    proposal, finding = item.proposal, item.finding
    item.request = proposal.request if proposal else item.request
    item.contradicts = contradicted(load_instructions(history.project), proposal) if proposal else ()
    standing = standing_for(history, finding) if finding else None
    if standing:
        item.guard = standing.guard if standing.state in _UNAPPROVED else None
    elif finding and not (item.rules and item.guard):
        reason = proposal.lesson.text if proposal and proposal.lesson else ""
        # A rewording that is about something else has left its finding behind.
        item.guard = None if proposal and not (proposal.finding or item.rules) else guard_for(history, finding, reason)
    if item.guard:
        written = (
            item.rules[0].place if item.rules else finding.where if finding and finding.status == "ignored" else ""
        )
        item.replayed = replay(history, item.guard.enforced, demanded_at=written)
        if finding and not (item.replayed.clean or written or standing):
            item.guard = None


def reword(history: History, item: Item, request: Request) -> None:
    item.request = request
    item.proposal, item.stored = _redrafted(history, item, request, save=True), True
    _weigh(history, item)


def places(history: History, item: Item) -> dict[Target, Proposal]:
    """A draft for each target that can take the lesson as it is worded, and from which its agents would load it."""
    assert item.request
    drafts, refusals = {}, []
    for target in TARGETS[1:]:
        try:
            drafts[target] = _redrafted(history, item, msgspec.structs.replace(item.request, target=target), save=False)
        except RetroError as error:
            refusals.append(error)
    if "memory" in drafts and not has_memory(load_instructions(history.project), drafts["memory"].agents):
        del drafts["memory"]
    if not drafts:
        raise refusals[0]
    return drafts


def _redrafted(history: History, item: Item, request: Request, *, save: bool) -> Proposal:
    finding = item.finding if request.finding or not item.rules else None
    return propose_for(history, finding, request, save=save, replaces=item.proposal)


def replace_rules(history: History, item: Item) -> None:
    """Draft it again, with its lesson in place of the rules that it contradicts."""
    assert item.proposal
    item.proposal, item.stored = replacing_rules(history, item.proposal, list(item.contradicts)), True
    _weigh(history, item)


def approve(history: History, item: Item) -> None:
    """Write the proposal as it was shown."""
    assert item.proposal
    if not item.stored:
        with deciding("retro review"):
            commit([saving(history.project, item.proposal)])
        item.stored = True
    item.proposal = approval.apply(history.project, item.proposal.id)


def guard(history: History, item: Item) -> None:
    assert item.guard
    if all(standing.guard != item.guard for standing in list_guards(history.project)):
        propose_guard(history.project, item.guard)
    item.guarded = approve_guard(history.project, item.guard)


def skip(history: History, item: Item) -> None:
    if item.proposal and item.stored and item.proposal.state == "open":
        item.proposal = approval.defer(history.project, item.proposal.id)


def dismiss(history: History, item: Item) -> None:
    if item.proposal and item.stored:
        item.proposal = approval.dismiss(history.project, item.proposal.id)
    if item.finding:
        approval.dismiss_finding(history.project, dismissal_of(item.finding, ""))
    if item.rules:
        approval.dismiss_finding(history.project, rule_dismissal(item.rules[0], ""))
    item.dismissed = True
