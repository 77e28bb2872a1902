from __future__ import annotations

import shutil
import sys
from collections.abc import Sequence

import click

from agent_retro.base.errors import RetroError
from agent_retro.cli.completing import proposal_ids
from agent_retro.cli.options import json_option
from agent_retro.cli.rewording import ask, reworded
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.lessons import approval
from agent_retro.lessons.model import Proposal
from agent_retro.lessons.proposing import propose
from agent_retro.lessons.store import find_proposal, list_proposals
from agent_retro.views.output import echo, print_json, styled
from agent_retro.views.proposal import (
    applied_text,
    folded_files,
    proposal_json,
    proposal_line,
    proposal_text,
    tally_text,
)
from agent_retro.views.suggestions import suggesting

_CHOICES = {
    "a": ("approve", "write it; `retro undo` takes it back"),
    "e": ("edit", "reword it, and see it again before you decide"),
    "s": ("show", "the whole diff, with retro's own record"),
    "d": ("defer", "not now; the next review asks again"),
    "x": ("dismiss", "put it away, with its finding"),
    "q": ("quit", "stop here; the rest keep waiting"),
}


@click.command()
@click.argument("names", metavar="[ID]...", nargs=-1, shell_complete=proposal_ids)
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
        echo(suggesting("No proposal is open. `retro` lists the findings, and `retro propose ID` drafts one."))
    elif only_list:
        echo("\n".join(map(proposal_line, proposals)))
    elif any(proposal.state == "applied" for proposal in walk(history, proposals)) and not names:
        echo(suggesting("`retro finish` closes the retrospective."))


def walk(history: History, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Ask about each waiting proposal, and return them all as they then stand. Without a terminal, only show them."""
    attended = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    decided = list(proposals)
    for position, proposal in enumerate(proposals):
        if len(proposals) > 1:
            echo(styled(f"── {position + 1} of {len(proposals)} ".ljust(60, "─"), "faint"))
        asking = attended and proposal.waiting
        echo((_at_terminal(proposal) if asking else proposal_text(proposal)) + "\n")
        if asking:
            decided[position], going_on = _decide(history, proposal)
            echo()
            if not going_on:
                break
    if waiting := [proposal.id for proposal in proposals if proposal.waiting]:
        unasked = f"There is no terminal to ask at, so nothing was written. To approve: retro apply {' '.join(waiting)}"
        echo(
            tally_text([now for was, now in zip(proposals, decided, strict=True) if was.waiting])
            if attended
            else unasked
        )
    return decided


def _at_terminal(proposal: Proposal, *, brief: bool = True) -> str:
    return proposal_text(proposal, width=shutil.get_terminal_size().columns - 1, brief=brief)


def _decide(history: History, proposal: Proposal) -> tuple[Proposal, bool]:
    """The proposal as decided, and whether to go on. There is no default, so a stray Enter approves nothing."""
    project, refused = history.project, None
    while True:
        lacking = {"edit": not proposal.request, "show": not folded_files(proposal)}
        choices = {key: choice for key, choice in _CHOICES.items() if not lacking.get(choice[0])}
        answer = click.prompt(", ".join(f"[{key}] {word}" for key, (word, _) in choices.items())).strip().lower()
        choice = next((word for key, (word, _) in choices.items() if answer in (key, word)), "")
        try:
            if choice == "approve":
                proposal = approval.apply(project, proposal.id)
                echo(applied_text(proposal))
                return proposal, True
            if choice in ("defer", "dismiss"):
                decide = approval.defer if choice == "defer" else approval.dismiss
                return decide(project, proposal.id, ask("Why? (optional)", "")), True
            if choice == "quit":
                return proposal, False
            if choice == "edit" and proposal.request:
                # What was refused is offered again, so that nothing typed is lost.
                refused = reworded(load_instructions(project), refused or proposal.request)
                proposal, refused = propose(history, refused, replaces=proposal), None
            if choice in ("edit", "show"):
                echo(f"\n{_at_terminal(proposal, brief=choice == 'edit')}\n")
            else:
                echo("\n".join(f"  {key}  {word:<8} {meaning}" for key, (word, meaning) in choices.items()))
        except RetroError as error:
            echo(styled(suggesting(str(error)), "bad"))
            if choice == "edit":
                echo("Your edit was not taken: [e] edits again, and [a] would write the earlier wording, shown above.")
