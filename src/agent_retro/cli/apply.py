from __future__ import annotations

import functools

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.cli.decisions import decide_each, ignores_scope
from agent_retro.cli.open_history import open_history
from agent_retro.cli.options import is_attended, json_option
from agent_retro.history.scope import Scope
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals.approval import apply
from agent_retro.proposals.contradictions import contradicted, replacing_rules
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.store import find_proposal
from agent_retro.views.output import echo, remark
from agent_retro.views.proposal import applied_text, contradictions_text


@click.command()
@click.argument("names", metavar="ID...", nargs=-1, required=True)
@click.option("--replace", is_flag=True, help="Put the lesson in place of the rules that it contradicts.")
@json_option
@ignores_scope
def command(names: tuple[str, ...], replace: bool, as_json: bool) -> None:
    """Approve proposals and write them. Nothing is committed.

    \b
    Example:
      retro apply p-4d5e6f
    """
    approve = functools.partial(_approve, replace=replace, may_ask=is_attended() and not as_json)
    decide_each(names, approve, applied_text, as_json)


def _approve(project: Project, name: str, *, replace: bool, may_ask: bool) -> Proposal:
    proposal = find_proposal(project, name)
    found = contradicted(load_instructions(project), proposal) if proposal.state != "applied" else []
    if found and not replace and may_ask:
        echo(contradictions_text(found))
        choices = click.Choice(("replace", "keep", "stop"))
        answer = click.prompt("Replace that with the lesson, keep both, or stop?", type=choices)
        if answer == "stop":
            raise RetroError(f"{name} was not applied.")
        replace = answer == "replace"
    elif found and not replace:
        remark(
            f"{contradictions_text(found)}\nTo replace that: `retro undo {name}`, then `retro apply --replace {name}`."
        )
    if found and replace:
        with open_history(Scope(), required=False, quiet=True) as history:
            name = replacing_rules(history, proposal, found).id
    return apply(project, name)
