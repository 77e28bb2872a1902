"""One finding by its id."""

from __future__ import annotations

from agent_retro.base.errors import RetroError
from agent_retro.findings.judge.wording import as_judged
from agent_retro.findings.model import Finding
from agent_retro.findings.retrospective import find_all
from agent_retro.history.history import History


def find_finding(history: History, name: str) -> Finding:
    """By its id or the start of it, whether or not the page shows it."""
    matches = [finding for finding in find_all(history) if finding.id.startswith(name)]
    if len(matches) != 1:
        problem = f"{name} could be any of {len(matches)} findings" if matches else f"There is no finding {name} here"
        raise RetroError(f"{problem}. `retro findings --all` lists them; give the same --from or --all-projects.")
    return as_judged(history, matches[0])
