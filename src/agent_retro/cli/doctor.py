from __future__ import annotations

import os

import click

from agent_retro.base.projects import find_project
from agent_retro.base.text import count
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import from_option, source_paths
from agent_retro.doctor.checkup import run_checks
from agent_retro.views.output import Tone, echo, print_json, styled

_TONES: dict[str, Tone] = {"ok": "good", "note": "warn", "problem": "bad"}


@click.command()
@click.option("--ci", is_flag=True, help="Check only the repository's own files. Needs no history.")
@from_option
@json_option
def command(ci: bool, sources: tuple[str, ...], as_json: bool) -> int:
    """Check the set-up, and say how to mend what is wrong. Exits with 1 if there is a problem.

    With --ci it fails on an invalid file in .retro/, a guard that fails its own examples, or a memory index in the
    repository that is over budget.

    \b
    Examples:
      retro doctor
      retro doctor --ci
    """
    checks = run_checks(find_project(os.getcwd(), remember=False), source_paths(sources), repository_only=ci)
    problems = sum(check.state == "problem" for check in checks)
    if as_json:
        print_json({"ok": not problems, "checks": checks})
    else:
        for check in checks:
            echo(f"{styled(f'{check.state:<8}', _TONES[check.state])} {check.name:<12} {check.found}")
            if check.mend:
                echo(f"{'':<22}{check.mend}")
        echo(f"\n{count(problems, 'problem')}." if problems else "\nNo problems.")
    return int(problems > 0)
