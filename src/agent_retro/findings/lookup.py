"""One finding by its id."""

from __future__ import annotations

import hashlib

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.findings.model import Finding
from agent_retro.findings.retrospective import find_observed
from agent_retro.history.cache import Cache
from agent_retro.history.history import History


def find_finding(history: History, name: str) -> Finding:
    """By its id or the start of it, whether or not the page shows it."""
    matches = [finding for finding in find_observed(history) if finding.id.startswith(name)]
    if len(matches) != 1:
        problem = f"{name} could be any of {len(matches)} findings" if matches else f"There is no finding {name} here"
        raise RetroError(f"{problem}. `retro findings --all` lists them; give the same --from or --all-projects.")
    return matches[0] if matches[0].worded_by == "judge" else _as_first_judged(history, matches[0])


def _as_first_judged(history: History, finding: Finding) -> Finding:
    """The judge of 0.1.0 left its wording in the cache, under a key that holds the mark of that release's code."""
    key = hashlib.sha256(ascii(((history.project.id, 0.0, 0.0), "2b12dda2", ("", ()))).encode()).hexdigest()
    stored = Cache(history.database, ()).recall("judged wording", key, dict[str, dict[str, str]]) or {}
    words = {name: text for name, text in stored.get(finding.id, {}).items() if text}
    return msgspec.structs.replace(finding, **words, worded_by="judge") if words else finding
