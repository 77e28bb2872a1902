from __future__ import annotations

import difflib

import click
import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.cli.options import json_option
from agent_retro.cli.saving import save_out
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions
from agent_retro.signals.skills import short_name
from agent_retro.study.health import Health, SkillHealth, skill_health
from agent_retro.views.output import echo, print_json, remark, styled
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
    as_json: bool,
) -> None:
    """Show how well each skill works. With NAME, show one skill's patterns and runs.

    `update` proposes a short section of learned patterns for each SKILL.md, and asks before it writes.

    \b
    Examples:
      retro skills
      retro skills deploy
      retro skills update deploy
    """
    updating = words[:1] == ("update",)
    names = words[updating:]
    if len(names) > 1:
        raise click.UsageError("Give one skill's name at most.")
    if yes and not updating:
        raise click.UsageError("--yes belongs to `retro skills update`.")
    if (wordings or left_out) and not (updating and names):
        raise click.UsageError("--say and --drop belong to `retro skills update NAME`.")
    instructions = load_instructions(history.project)
    health = skill_health(history, instructions)
    chosen = _find(health, instructions, names[0]) if names else None
    document = health_json(health, chosen.name if chosen else "")
    if out:
        save_out(out, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
        remark(f"Saved the scores and patterns to {out}.")
    if updating:
        from agent_retro.cli.skills.updates import update_skills

        skills = [chosen] if chosen else health.skills
        update_skills(history, instructions, skills, dict(wordings), left_out, yes=yes, as_json=as_json)
    elif as_json:
        print_json(document | {"coverage": history.coverage.as_json()})
    else:
        runs = [run for run in health.runs if chosen and run.skill == chosen.name]
        echo("\n".join(skill_lines(chosen, runs, all_runs=all_runs) if chosen else dashboard_lines(health)))
        echo(styled(history.coverage.describe(), "faint"))


def _find(health: Health, instructions: Instructions, name: str) -> SkillHealth:
    name = name.lstrip("/$")
    matches = [skill for skill in health.skills if skill.name == name]
    matches = matches or [skill for skill in health.skills if short_name(skill.name).casefold() == name.casefold()]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise RetroError(f"{name!r} fits {', '.join(skill.name for skill in matches)}. Give the whole name.")
    if instructions.skill(name) or any(skill.name == name for skill in health.never_ran):
        raise RetroError(f"{name} is installed, but never ran in these sessions. --all-projects looks further.")
    close = difflib.get_close_matches(name, [skill.name for skill in health.skills], 1)
    hint = f"Did you mean {close[0]}?" if close else "`retro skills` lists those that did."
    raise RetroError(f"No skill named {name!r} ran in these sessions. {hint} Sessions kept elsewhere need --from.")
