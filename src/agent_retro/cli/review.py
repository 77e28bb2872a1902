from __future__ import annotations

import sys
from collections.abc import Sequence

import click
import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.lessons import approval
from agent_retro.lessons.model import Proposal
from agent_retro.lessons.proposing import propose
from agent_retro.lessons.request import TARGETS, parse_request
from agent_retro.lessons.store import find_proposal, list_proposals
from agent_retro.views.output import echo, print_json, styled
from agent_retro.views.proposal import applied_text, proposal_json, proposal_line, proposal_text

_CHOICES = {"a": "approve", "e": "edit", "d": "defer", "x": "dismiss", "q": "quit"}


@click.command()
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="A line for every proposal, also the decided ones.")
@json_option
@reads_history(required=False)
def command(history: History, names: tuple[str, ...], only_list: bool, as_json: bool) -> None:
    """Walk through the open proposals: approve, edit, defer or dismiss each.

    Without a terminal it shows them and writes nothing.

    \b
    Example:
      retro review
    """
    proposals = [find_proposal(history.project, name) for name in names] or [
        proposal for proposal in list_proposals(history.project) if only_list or proposal.waiting
    ]
    if as_json:
        print_json({"proposals": [proposal_json(proposal) for proposal in proposals]})
    elif not proposals:
        echo("No proposal is open. `retro` lists the findings, and `retro propose ID` drafts a proposal for one.")
    elif only_list:
        echo("\n".join(map(proposal_line, proposals)))
    elif any(proposal.state == "applied" for proposal in walk(history, proposals)) and not names:
        echo("`retro finish` closes the retrospective.")


def walk(history: History, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Ask about each waiting proposal, and return them all as they then stand. Without a terminal, only show them."""
    attended = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    decided = list(proposals)
    for position, proposal in enumerate(proposals):
        if len(proposals) > 1:
            echo(styled(f"── {position + 1} of {len(proposals)} ".ljust(60, "─"), "faint"))
        echo(proposal_text(proposal) + "\n")
        if attended and proposal.waiting:
            decided[position], going_on = _decide(history, proposal)
            if not going_on:
                break
            echo()
    if not attended and (waiting := [proposal.id for proposal in proposals if proposal.waiting]):
        echo(f"There is no terminal to ask at, so nothing was written. To approve: retro apply {' '.join(waiting)}")
    return decided


def _decide(history: History, proposal: Proposal) -> tuple[Proposal, bool]:
    """The proposal as decided, and whether to go on. There is no default, so a stray Enter approves nothing."""
    project = history.project
    while True:
        choices = {key: word for key, word in _CHOICES.items() if proposal.request or word != "edit"}
        answer = click.prompt(", ".join(f"[{key}] {word}" for key, word in choices.items())).strip().lower()
        choice = choices.get(answer, answer)
        try:
            if choice == "approve":
                proposal = approval.apply(project, proposal.id)
                echo(applied_text(proposal))
                return proposal, True
            if choice == "defer":
                return approval.defer(project, proposal.id, _ask("Why not now? (optional)", "")), True
            if choice == "dismiss":
                return approval.dismiss(project, proposal.id, _ask("Why?")), True
            if choice == "quit":
                return proposal, False
            if choice == "edit":
                proposal = _reworded(history, proposal)
                echo(f"\n{proposal_text(proposal)}\n")
        except RetroError as error:
            echo(styled(str(error), "bad"))


def _reworded(history: History, proposal: Proposal) -> Proposal:
    """A lesson is reworded at the prompt, and edits in the user's editor. Either is checked like a new request."""
    request = proposal.request
    if request is None:
        raise RetroError("This proposal was made by code, and has no wording to edit.")
    if request.edits or request.steps:
        text = click.edit(msgspec.json.format(msgspec.json.encode(request)).decode(), extension=".json")
        request = parse_request(text, "The edited proposal") if text else request
    else:
        lesson = _ask("Lesson", request.lesson)
        target = click.prompt("Target", default=request.target, type=click.Choice(TARGETS))
        request = msgspec.structs.replace(request, lesson=lesson, target=target)
        if target == "rule":
            request.paths = _ask("Paths, separated by spaces", " ".join(request.paths) or None).split()
        elif target in ("role", "briefing"):
            request.role = _ask("Role", request.role or None)
        elif target == "skill":
            request.skill = _ask("Skill", request.skill or None)
    return propose(history, request, replaces=proposal)


def _ask(question: str, default: str | None = None) -> str:
    return str(click.prompt(question, default=default, show_default=bool(default))).strip()
