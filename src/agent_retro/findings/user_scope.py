"""A lesson that several of a user's projects share belongs in the user's own instructions, once."""

from __future__ import annotations

from collections.abc import Sequence

from agent_retro.findings.model import Finding
from agent_retro.history.history import History

OTHER_SESSIONS = 200
"""So many of the latest sessions of other projects are searched."""


def mark_user_scope(findings: Sequence[Finding], history: History) -> None:
    """Give scope `user` to each finding that spans projects, or that is also found in the index's other projects.

    Whatever --from names counts as one project's history.
    """
    candidates = [finding for finding in findings if _could_be_general(finding)]
    if history.scope.sources or not candidates:
        return
    elsewhere: set[str] = set()
    if not history.scope.all_projects and (others := history.elsewhere(OTHER_SESSIONS)).sessions():
        elsewhere.update(others.cached("elsewhere", "", list[str], lambda: _ids_in(others)))
    projects = {session.id: session.project_id or session.project for session in history.sessions()}
    for finding in candidates:
        spans = history.scope.all_projects and len({projects.get(name) for name in finding.sessions} - {"", None}) > 1
        if spans or finding.id in elsewhere:
            finding.scope = "user"


def _could_be_general(finding: Finding) -> bool:
    """A path is one project's, a team's lesson is the team's, and a line that is written is mended where it stands."""
    return finding.kind != "path" and finding.people == 1 and finding.status == "missing"


def _ids_in(history: History) -> list[str]:
    from agent_retro.findings.finders import find_recurring

    return [finding.id for finding in find_recurring(history)]
