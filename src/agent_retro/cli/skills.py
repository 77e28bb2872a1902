from __future__ import annotations

import click
import msgspec

from agent_retro.cli.judging import hand_over, page_options
from agent_retro.cli.options import json_option
from agent_retro.cli.saving import save_out
from agent_retro.cli.scope import reads_history
from agent_retro.cli.walking import walk
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals import approval
from agent_retro.skills.health import find_skill, skill_health
from agent_retro.skills.pages import skill_page
from agent_retro.skills.updating import Updates, update_skills
from agent_retro.views.output import echo, print_json, remark, styled
from agent_retro.views.proposal import applied_text, proposal_json, proposal_text
from agent_retro.views.skills import dashboard_lines, health_json, skill_lines


@click.command()
@click.argument("words", metavar="[update] [NAME]", nargs=-1)
@click.option("--runs", "all_runs", is_flag=True, help="With NAME: list every run.")
@click.option("--out", type=click.Path(dir_okay=False), help="Also save the scores and patterns as JSON.")
@click.option("--yes", "-y", is_flag=True, help="With update: approve every proposal. `retro undo` takes one back.")
@click.option(
    "--say", "wordings", nargs=2, multiple=True, metavar="PATTERN TEXT", help="With update NAME: word a line."
)
@click.option("--drop", "left_out", multiple=True, metavar="PATTERN", help="With update NAME: keep a pattern out.")
@page_options
@json_option
@reads_history
def command(
    history: History,
    words: tuple[str, ...],
    all_runs: bool,
    out: str | None,
    yes: bool,
    wordings: tuple[tuple[str, str], ...],
    left_out: tuple[str, ...],
    digest: bool,
    judge: str | None,
    as_json: bool,
) -> None:
    """Show how well each skill works. With NAME, show one skill's patterns and runs.

    `update` proposes a short section of learned patterns for each SKILL.md, and asks before it writes.

    \b
    Examples:
      retro skills
      retro skills deploy
      retro skills update deploy
      retro skills update deploy --digest
    """
    updating = words[:1] == ("update",)
    names = words[updating:]
    if len(names) > 1:
        raise click.UsageError("Give one skill's name at most.")
    if yes and not updating:
        raise click.UsageError("--yes belongs to `retro skills update`.")
    if (wordings or left_out) and not (updating and names):
        raise click.UsageError("--say and --drop belong to `retro skills update NAME`.")
    if (digest or judge) and not names:
        raise click.UsageError("--digest and --judge need the name of a skill.")
    instructions = load_instructions(history.project)
    health = skill_health(history, instructions)
    chosen = find_skill(health, instructions, names[0]) if names else None
    if chosen and (digest or judge):
        hand_over(history, skill_page(history, chosen.name, health.runs), judge, as_json)
        return
    document = health_json(health, chosen.name if chosen else "")
    if out:
        save_out(out, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
        remark(f"Saved the scores and patterns to {out}.")
    if updating:
        results = update_skills(history, instructions, [chosen] if chosen else health.skills, dict(wordings), left_out)
        _show_updates(history, results, yes=yes, as_json=as_json)
    elif as_json:
        print_json(document | {"coverage": history.coverage.as_json()})
    else:
        runs = [run for run in health.runs if chosen and run.skill == chosen.name]
        echo("\n".join(skill_lines(chosen, runs, all_runs=all_runs) if chosen else dashboard_lines(health)))
        echo(styled(history.coverage.describe(), "faint"))


def _show_updates(history: History, results: Updates, *, yes: bool, as_json: bool) -> None:
    if yes:
        results.proposals = [approval.apply(history.project, proposal.id) for proposal in results.proposals]
    if as_json:
        proposals = list(map(proposal_json, results.proposals))
        print_json({"proposals": proposals, "patches": results.patches, "notes": results.notes})
        return
    for note in results.notes:
        echo(note)
    for patch in results.patches:
        echo(styled(f"\n{patch['skill']} lies in a plugin's cache, which its next update overwrites.", "strong"))
        echo(f"In the plugin's source, run: git apply {patch['file']}\n\n{patch['patch']}")
    if yes:
        for proposal in results.proposals:
            echo(f"{proposal_text(proposal)}\n{applied_text(proposal)}\n")
    elif results.proposals:
        walk(history, results.proposals)
    if not (results.proposals or results.patches or results.notes):
        echo("There is nothing to learn yet: no skill has a pattern that recurs in two sessions.")
