"""Every finding that rests on tools."""

from __future__ import annotations

import collections
from collections.abc import Iterator
from pathlib import Path

from agent_retro.findings.model import Finding
from agent_retro.findings.tools.causes import find_causes
from agent_retro.findings.tools.cautions import find_cautions
from agent_retro.findings.tools.hits import Failed
from agent_retro.findings.tools.hooks import find_hooks
from agent_retro.findings.tools.lint import find_lint_rules
from agent_retro.findings.tools.loops import find_loops
from agent_retro.findings.tools.paths import find_paths
from agent_retro.findings.tools.refusals import find_refusals
from agent_retro.findings.tools.remarks import find_remarks
from agent_retro.history.history import History
from agent_retro.signals.failures import Failure


def find_tool_findings(history: History) -> Iterator[Finding]:
    failures = history.signals(Failure)
    yield from find_causes(failures)
    yield from find_lint_rules(failures)
    # A path means something only within its project.
    projects: dict[Path, list[Failed]] = collections.defaultdict(list)
    for session, failure in failures:
        foreign = history.scope.all_projects and session.project_id != history.project.id
        projects[Path(session.project) if foreign else history.project.checkout].append((session, failure))
    for checkout, own in projects.items():
        yield from find_paths(own, checkout)
    yield from find_cautions(history)
    yield from find_refusals(history)
    yield from find_hooks(history)
    yield from find_loops(history)
    yield from find_remarks(history)
