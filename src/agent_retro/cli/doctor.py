from __future__ import annotations

import os

import click

from agent_retro.base.projects import Project, find_project
from agent_retro.base.text import count
from agent_retro.cli.options import json_option
from agent_retro.doctor import plugin, repository, settings, storage
from agent_retro.doctor.model import Check, attempt
from agent_retro.lessons.guards.checks import waiting_guards
from agent_retro.views.output import Tone, echo, print_json, styled

_TONES: dict[str, Tone] = {"ok": "good", "note": "warn", "problem": "bad"}


@click.command()
@click.option("--ci", is_flag=True, help="Check only the repository's own files. Needs no history.")
@json_option
def command(ci: bool, as_json: bool) -> int:
    """Check the set-up, and say how to mend what is wrong. Exits with 1 if there is a problem.

    With --ci it fails on an invalid file in .retro/, a guard that fails its own examples, or a memory index in the
    repository that is over budget.

    \b
    Examples:
      retro doctor
      retro doctor --ci
    """
    project = find_project(os.getcwd(), remember=False)
    checks = [
        *([] if ci else _of_this_machine(project)),
        *attempt("settings", lambda: settings.check_team_settings(project)),
        *attempt(".retro", lambda: repository.check_team_files(project)),
        *attempt("memory", lambda: repository.check_memory(project)),
    ]
    found = [check.found for check in checks]
    checks = [check for at, check in enumerate(checks) if check.found not in found[:at]]  # one fault can stop several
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


def _of_this_machine(project: Project) -> list[Check]:
    return [
        *attempt("data", storage.check_data_folder),
        *attempt("settings", settings.check_user_settings),
        *attempt("roots", lambda: storage.check_roots(project)),
        *attempt("index", lambda: storage.check_index(project)),
        *attempt("plugin", lambda: plugin.check_plugin(project)),
        *attempt("hook errors", plugin.check_hook_errors),
        *attempt("interview", lambda: plugin.check_interviews(project)),
        *attempt("guards", lambda: (Check("guards", "note", waiting) for waiting in waiting_guards(project))),
    ]
