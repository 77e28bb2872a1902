from __future__ import annotations

import click

from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.cli.walking import pressed_key, review
from agent_retro.history.history import History
from agent_retro.proposals.store import find_proposal, list_proposals
from agent_retro.retrospective.agenda import gather_agenda, named_item
from agent_retro.retrospective.closing import close, closing_of, left_for_later
from agent_retro.views.closing import closed_text, report_text
from agent_retro.views.output import echo, print_json
from agent_retro.views.proposal import proposal_json, proposal_line
from agent_retro.views.suggestions import suggesting


@click.command()
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="A line for every proposal, also the decided ones.")
@json_option
@reads_history(required=False)
def command(history: History, names: tuple[str, ...], only_list: bool, as_json: bool) -> None:
    """Go through the fixes: for each the evidence, the change, and one key to approve, edit, guard, skip or dismiss.

    Then it closes the retrospective, unless you name some. Without a terminal it shows them and writes nothing.

    \b
    Examples:
      retro review
      retro review f-1a2b3c CLAUDE.md:12
    """
    if as_json or only_list:
        proposals = [find_proposal(history.project, name) for name in names] or [
            proposal for proposal in list_proposals(history.project) if only_list or proposal.waiting
        ]
        if as_json:
            return print_json({"proposals": [proposal_json(proposal) for proposal in proposals]})
        return echo("\n".join(map(proposal_line, proposals)) or "There are no proposals yet.")
    if not (items := [named_item(history, name) for name in dict.fromkeys(names)] or gather_agenda(history)):
        return echo(suggesting("Nothing waits for a decision. `retro` says what was read, and what was not."))
    review(history, items)
    if not names and any(item.applied for item in items):
        _close(history, left_for_later(history, [item.finding.id for item in items if item.finding and item.settled]))
    return None


def _close(history: History, deferred: dict[str, str]) -> None:
    if closing_of(history, deferred).shared:
        echo("\nClose the retrospective, with a report in the repository's .agents/retrospectives?  [y] yes  [n] no")
        if pressed_key() != "y":
            return echo(suggesting("It stays open, until `retro finish`."))
    return echo("\n" + closed_text(close(history, deferred, report_text)))
