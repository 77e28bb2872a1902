from __future__ import annotations

import click

from agent_retro.base.text import count
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.findings.lookup import find_finding
from agent_retro.history.history import History
from agent_retro.lessons import approval
from agent_retro.lessons.dismissals import dismissal_of, list_dismissals
from agent_retro.lessons.store import find_proposal, list_proposals
from agent_retro.views.output import date, echo, iso_time, print_json


@click.command()
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--reason", default="", metavar="TEXT", help="Why, for the report and for when it comes back.")
@click.option("--restore", is_flag=True, help="Bring it back.")
@click.option("--list", "only_list", is_flag=True, help="Show what is dismissed.")
@json_option
@reads_history(required=False)
def command(
    history: History, names: tuple[str, ...], reason: str, restore: bool, only_list: bool, as_json: bool
) -> None:
    """Put findings or proposals away. A finding returns by itself only with substantially new evidence.

    \b
    Examples:
      retro dismiss f-1a2b3c --reason 'The flaky test is gone.'
      retro dismiss --restore f-1a2b3c
    """
    if bool(names) == only_list:
        raise click.UsageError("Name a finding or a proposal, or give --list alone.")
    if only_list:
        return _list(history, as_json)
    if restore:
        done = {approval.restore(history.project, name): "is back" for name in names}
    else:
        done = _dismiss(history, names, " ".join(reason.split()))
    if as_json:
        return print_json({"restored" if restore else "dismissed": list(done)})
    return echo("\n".join(f"{name} {outcome}." for name, outcome in done.items()))


def _dismiss(history: History, names: tuple[str, ...], reason: str) -> dict[str, str]:
    project = history.project
    dismissals = [dismissal_of(find_finding(history, name), reason) for name in names if name.startswith("f-")]
    proposals = [find_proposal(project, name).id for name in names if not name.startswith("f-")]
    done = {approval.dismiss(project, name, reason).id: "is dismissed" for name in dict.fromkeys(proposals)}
    for dismissal in dismissals:
        approval.dismiss_finding(project, dismissal)
        done[dismissal.finding] = (
            f"is dismissed, until it happens in {count(dismissal.sessions_to_return, 'more session')}"
        )
    return done


def _list(history: History, as_json: bool) -> None:
    rows = [(one.finding, one.time, one.reason) for one in list_dismissals(history.project)]
    proposals = list_proposals(history.project)
    rows += [(one.id, one.changed, one.journal[-1].reason) for one in proposals if one.state == "dismissed"]
    if as_json:
        print_json({"dismissed": [{"id": name, "time": iso_time(time), "reason": why} for name, time, why in rows]})
    else:
        echo("\n".join(f"{name}  {date(time)}  {why}".rstrip() for name, time, why in rows) or "Nothing is dismissed.")
