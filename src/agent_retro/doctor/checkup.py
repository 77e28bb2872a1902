"""All checks, in the order in which they are shown."""

from __future__ import annotations

from collections import Counter

from agent_retro.base.projects import Project
from agent_retro.doctor import agents, plugin, repository, settings, storage
from agent_retro.doctor.model import Check, attempt


def run_checks(project: Project, sources: tuple[str, ...], *, repository_only: bool) -> list[Check]:
    checks = [
        *([] if repository_only else _of_this_machine(project, sources)),
        *attempt("settings", lambda: settings.check_team_settings(project)),
        *attempt(".retro", lambda: repository.check_team_files(project)),
        *attempt("memory", lambda: repository.check_memory(project)),
    ]
    found = [check.found for check in checks]
    return [check for at, check in enumerate(checks) if check.found not in found[:at]]  # one fault can stop several


def _of_this_machine(project: Project, sources: tuple[str, ...]) -> list[Check]:
    read: Counter[str] = Counter()
    return [
        *attempt("data", storage.check_data_folder),
        *attempt("settings", settings.check_user_settings),
        *attempt("roots", lambda: storage.check_roots(project, sources)),
        *attempt("index", lambda: storage.check_index(project, sources, read)),
        *attempt("agent", lambda: agents.check_agents(project, read)),
        *attempt("hook errors", plugin.check_hook_errors),
        *attempt("interview", lambda: plugin.check_interviews(project)),
        *attempt("guards", lambda: plugin.check_waiting_guards(project)),
    ]
