"""The screens of a review, and what it changed."""

from __future__ import annotations

import posixpath
import textwrap
from collections.abc import Mapping, Sequence

from agent_retro.base.text import count
from agent_retro.findings.model import Finding
from agent_retro.guards.files import Guard
from agent_retro.guards.replay import Replay
from agent_retro.history.history import History
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.request import Target
from agent_retro.retrospective.agenda import Item
from agent_retro.triggers.derivation import describe_trigger
from agent_retro.views.finding import (
    STATUS_TONES,
    command_lines,
    summary_lines,
)
from agent_retro.views.guards import standing_line, unenforced_lines
from agent_retro.views.output import paragraph, styled
from agent_retro.views.proposal import change_lines, contradictions_text, proposal_text, proposal_title
from agent_retro.views.quotes import fit, wrap
from agent_retro.views.rules import rule_lines
from agent_retro.views.suggestions import suggesting

_QUOTES = 3
_PLACES = {"memory": "For you, in this project", "user": "For you, in all your projects"}


def item_text(history: History, item: Item, width: int, *, whole: bool = False) -> str:
    """The evidence, the diff and the guard. `whole` adds every quote, retro's own record, and the guard's file."""
    finding, proposal = item.finding, item.proposal
    if finding or item.rules:
        blocks = [
            _finding_lines(history, finding, width, whole) if finding else rule_lines(history, item.rules, fix=False)
        ]
        if proposal:
            besides = item.advice if item.rules and not proposal.finding else finding.advice if finding else ""
            blocks += [paragraph(besides, width, "good"), change_lines(proposal, width, brief=not whole)]
        else:
            blocks.append(paragraph(suggesting(item.advice), width, "good") + _by_hand(item))
    else:
        blocks = [[proposal_text(proposal, width=width, brief=not whole)] if proposal else []]
    blocks.append([contradictions_text(item.contradicts)] if item.contradicts else [])
    if item.guard and item.replayed:
        file = [f"  {line}" for line in item.guard.text.splitlines() if whole]
        blocks.append(_guard_lines(item.guard, item.replayed, item, width) + file + unenforced_lines(history.project))
    return "\n\n".join("\n".join(block).rstrip("\n") for block in blocks if block)


def _by_hand(item: Item) -> list[str]:
    if item.request and item.request.lesson and not item.request.steps:
        return ["It has no file yet: [m] chooses one, and [e] changes the words."]
    return ["There is no draft: [e] lets you word the change."] if item.request and not item.guard else []


def _finding_lines(history: History, finding: Finding, width: int, whole: bool) -> list[str]:
    lines = summary_lines(history, finding, width, len(finding.evidence) if whole else _QUOTES)
    if finding.seen_once and finding.standing:
        lines += paragraph("You said this only once. Keep it if it is a standing rule.", width, "warn")
    if finding.place and finding.kind != "rule":
        lines += paragraph(f"{finding.where}: “{finding.place.text}”", width, STATUS_TONES.get(finding.status), most=3)
    return lines


def _guard_lines(guard: Guard, replayed: Replay, item: Item, width: int) -> list[str]:
    words = "this line" if item.proposal and proposal_title(item.proposal) == guard.reason else f"“{guard.reason}”"
    occasion = fit(f"{describe_trigger(guard.trigger)}.", 2 * width)
    record = f"In your history it would have fired {count(len(replayed.matches), 'time')}"
    record += f", {len(replayed.wrong)} of them probably for nothing." if replayed.wrong else "."
    return [
        *paragraph(f"A guard blocks nothing, but tells the agent {words} when it {occasion}", width),
        *paragraph(record, width, "warn" if replayed.wrong else "faint"),
    ]


def keys_text(keys: Mapping[str, str], width: int) -> str:
    # No-break spaces keep each key with its word.
    choices = "  ".join(f"[{key}] {word}".replace(" ", "\xa0") for key, word in {**keys, "?": "help"}.items())
    return styled(textwrap.fill(choices, width).replace("\xa0", " "), "accent")


def places_text(places: Mapping[Target, Proposal]) -> str:
    lines = ["Where should it go? You see the change before it is written. Any other key goes back."]
    for number, (target, draft) in enumerate(places.items(), 1):
        file = (draft.lesson.file if draft.lesson else draft.changes[0].file).rpartition("/memory/")[2]
        lines.append(f"  {styled(f'[{number}]', 'accent')} {_PLACES.get(target, 'For the team')}: {file}")
    return "\n".join(lines)


def outcome_lines(history: History, item: Item, width: int) -> list[str]:
    """What was decided on it."""
    lines = []
    if item.proposal and item.applied:
        done = f"Approved {item.proposal.id}:"
        lines += [f"{styled(done, 'good')} {fit(proposal_title(item.proposal), width - len(done) - 1)}"]
        files = ", ".join(posixpath.basename(change.file) for change in item.proposal.changes)
        lines.append(styled(f"  in {fit(files, width - 5)}", "faint"))
    if item.guarded and unenforced_lines(history.project):
        approved = styled(f"Guard `{item.guarded.guard.name}` approved.", "warn")
        lines.append(f"{approved} It will act once you install the plugin.")
    elif item.guarded:
        lines.append(f"{styled('Guarded:', 'good')} {standing_line(item.guarded)}")
    if item.dismissed and (subject := item.finding or next(iter(item.rules), item.proposal)):
        lines.append(suggesting(f"Dismissed. `retro dismiss --restore {subject.id}` brings it back."))
    return lines


def changes_lines(history: History, items: Sequence[Item], width: int) -> list[str]:
    applied = [item.proposal for item in items if item.proposal and item.applied]
    guards = [item.guarded.guard.name for item in items if item.guarded]
    outcomes = [f"  {line}" for item in items for line in outcome_lines(history, item, width - 2)]
    lines = [styled("What changed", "strong"), *outcomes] if outcomes else ["Nothing changed."]
    if shared := dict.fromkeys(file for proposal in applied for file in proposal.shared):
        lines += wrap(f"Not committed yet: {', '.join(shared)}.", width)
    lines += unenforced_lines(history.project) if guards else []
    commands = {f"retro guard remove {name}": "take that guard away" for name in guards}
    if applied:
        commands[f"retro undo {' '.join(proposal.id for proposal in applied)}"] = "take the changes back"
        commands["retro lessons"] = "after some more sessions: did they work?"
    if left := sum(not item.settled for item in items):
        commands["retro review"] = f"the {left} that you left for later"
    return [*lines, "", *command_lines(commands)] if commands else lines


def unasked_lines(items: Sequence[Item]) -> list[str]:
    """How to decide without a terminal."""
    commands = {}
    for item in items:
        if item.proposal and item.stored and item.proposal.waiting:
            commands[f"retro apply {item.proposal.id}"] = "approve it"
        elif item.rules and (item.proposal or item.guard):
            commands[f"retro rules fix {item.rules[0].id}"] = "keep its draft, to approve next"
            continue
        elif item.proposal and item.finding:
            commands[f"retro propose {item.finding.id}"] = "keep its draft, to approve next"
        if item.guard and item.finding:
            commands[f"retro guard propose {item.finding.id}"] = "keep its guard, to approve next"
        elif item.guard:
            commands[f"retro guard approve {item.guard.name}"] = "approve it"
    return ["There is no terminal to ask at, so nothing was written.", *command_lines(commands)] if commands else []
