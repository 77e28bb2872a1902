from __future__ import annotations

import os

import click

from agent_retro.base.projects import find_project
from agent_retro.cli.decisions import ignores_scope
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.cli.walking import walk
from agent_retro.history.history import History
from agent_retro.instructions.health import check_memories
from agent_retro.instructions.loading import load_instructions
from agent_retro.memory.compaction import Compaction
from agent_retro.views.memory import candidates_text, measure_json, measure_text, memory_json, memory_text
from agent_retro.views.output import echo, print_json, print_result, remark, styled
from agent_retro.views.proposal import proposal_json, proposal_text


@click.group(invoke_without_command=True)
@click.option("--full", is_flag=True, help="Name every line and entry, not only the first ten.")
@json_option
@ignores_scope
@click.pass_context
def command(context: click.Context, full: bool, as_json: bool) -> None:
    """Measure each memory index against its budget, and show what the agents load.

    \b
    Examples:
      retro memory
      retro memory compact
    """
    if context.invoked_subcommand:
        if as_json or full:
            raise click.UsageError(f"Options go after `{context.invoked_subcommand}`.")
        return
    instructions = load_instructions(find_project(os.getcwd()))
    checked = check_memories(instructions)
    print_result(as_json, memory_json(instructions, checked), memory_text(instructions, checked, full=full))


@command.command()
@click.option("--dry-run", is_flag=True, help="Show the proposals without keeping them.")
@json_option
@reads_history(required=False)
def compact(history: History, dry_run: bool, as_json: bool) -> None:
    """Propose to shorten, demote, merge, delete and promote. Nothing is written until you approve it.

    \b
    Example:
      retro memory compact
    """
    plans = [Compaction(history, health) for health in check_memories(load_instructions(history.project))]
    proposals = [proposal for plan in plans for proposal in plan.proposals(save=not dry_run)]
    for problem in (problem for plan in plans for problem in plan.left_out):
        remark(f"Left out: {problem}")
    candidates = [candidate for plan in plans for candidate in plan.candidates]
    if as_json:
        indexes = [
            {
                "file": plan.health.name,
                "before": measure_json(plan.memory.measured),
                "after": measure_json(plan.projected()),
            }
            for plan in plans
        ]
        return print_json(
            {"proposals": list(map(proposal_json, proposals)), "candidates": candidates, "indexes": indexes}
        )
    if dry_run and proposals:
        echo("\n\n".join([*map(proposal_text, proposals), "This was a dry run, and nothing was kept."]))
    elif proposals:
        proposals = walk(history, proposals)
    if candidates:
        echo("\n" * bool(proposals) + candidates_text(candidates))
    if not proposals and not candidates:
        return echo("There is nothing to compact.")
    return _measure_again(history, plans, undecided=all(proposal.state == "open" for proposal in proposals))


def _measure_again(history: History, plans: list[Compaction], *, undecided: bool) -> None:
    now = {health.name: health.memory.measured for health in check_memories(load_instructions(history.project))}
    for plan in plans:
        if plan.tidyings:
            label, after = ("once approved", plan.projected()) if undecided else ("now", now[plan.health.name])
            echo(f"\n{styled(plan.health.name, 'strong')}")
            echo(f"  {'before':<14}{measure_text(plan.memory.measured)}\n  {label:<14}{measure_text(after)}")
