"""What `apply` and `undo` share."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project, find_project
from agent_retro.cli.options import together
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.store import find_proposal
from agent_retro.views.output import echo, print_json
from agent_retro.views.proposal import proposal_json
from agent_retro.views.suggestions import carrying, place_words

# A proposal carries its evidence. The flags that found it may still be repeated, as scripts and agents will.
_scope_flags = together(
    click.option("--from", "sources", multiple=True, hidden=True),
    click.option("--all-projects", is_flag=True, hidden=True),
    click.option("--all", is_flag=True, hidden=True, expose_value=False),
)


def ignores_scope(command: Callable[..., None]) -> Callable[..., None]:
    """The scope reaches only the commands that this one suggests."""

    @functools.wraps(command)
    def with_flags(*arguments: Any, sources: tuple[str, ...], all_projects: bool, **others: Any) -> None:
        with carrying(place_words(sources, all_projects)):
            command(*arguments, **others)

    return _scope_flags(with_flags)


def decide_each(
    names: Sequence[str],
    decide: Callable[[Project, str], Proposal],
    text: Callable[[Proposal], str],
    as_json: bool,
    *,
    latest_first: bool = False,
) -> None:
    """A wrong name stops all before anything is written. After that each stands alone, and the first fault stops."""
    project = find_project(os.getcwd())
    done: list[Proposal] = []
    named = [find_proposal(project, name) for name in names]
    if latest_first:
        named.sort(key=lambda proposal: -proposal.changed)
    for name in dict.fromkeys(proposal.id for proposal in named):
        try:
            done.append(decide(project, name))
        except RetroError as error:
            earlier = f"\nBefore it, {', '.join(decided.id for decided in done)} went through." if done else ""
            raise RetroError(f"{error}{earlier}") from error
        if not as_json:
            echo("\n" * (len(done) > 1) + text(done[-1]))
    if as_json:
        print_json({"proposals": [proposal_json(proposal) for proposal in done]})
