from __future__ import annotations

import click

from agent_retro.base.text import count
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.proposals import approval
from agent_retro.proposals.dismissals import dismissal_of, dismissals_in_force
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.store import list_proposals
from agent_retro.retrospective.lookup import look_up
from agent_retro.retrospective.rules import rule_dismissal
from agent_retro.views.output import date, iso_time, print_result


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
    """Put findings, rules or proposals away. A finding returns by itself only with substantially new evidence.

    \b
    Examples:
      retro dismiss f-1a2b3c --reason 'The flaky test is gone.'
      retro dismiss --restore f-1a2b3c
    """
    if bool(names) == only_list:
        raise click.UsageError("Name a finding or a proposal, or give --list alone.")
    sessions = {session.id for session in history.sessions()}
    if only_list:
        return _list(history, sessions, as_json)
    if restore:
        done = {approval.restore(history.project, name, sessions): "is back" for name in names}
    else:
        done = _dismiss(history, names, " ".join(reason.split()))
    lines = (f"{name} {outcome}." for name, outcome in done.items())
    return print_result(as_json, {"restored" if restore else "dismissed": list(done)}, *lines)


def _dismiss(history: History, names: tuple[str, ...], reason: str) -> dict[str, str]:
    """A wrong name stops all. Proposals go first, since a finding takes those that wait for it along."""
    subjects = {subject.id: subject for subject in (look_up(history, name) for name in names)}
    done = {}
    for subject in sorted(subjects.values(), key=lambda subject: not isinstance(subject, Proposal)):
        if isinstance(subject, Proposal):
            done[approval.dismiss(history.project, subject.id, reason).id] = "is dismissed"
        else:
            dismissal = (
                dismissal_of(subject, reason) if isinstance(subject, Finding) else rule_dismissal(subject, reason)
            )
            approval.dismiss_finding(history.project, dismissal)
            done[subject.id] = (
                f"is dismissed, until it happens in {count(dismissal.sessions_to_return, 'more session')}"
            )
    return done


def _list(history: History, sessions: set[str], as_json: bool) -> None:
    rows = [(made.finding, made.time, made.reason) for made in dismissals_in_force(history.project, sessions)]
    dismissed = (proposal for proposal in list_proposals(history.project) if proposal.state == "dismissed")
    rows += [(proposal.id, proposal.changed, proposal.journal[-1].reason) for proposal in dismissed]
    listed = [{"id": name, "time": iso_time(time), "reason": why} for name, time, why in rows]
    text = "\n".join(f"{name}  {date(time)}  {why}".rstrip() for name, time, why in rows)
    print_result(as_json, {"dismissed": listed}, text or "Nothing is dismissed.")
