"""A proposal or a guard that a command has just drafted, as JSON fields and as lines."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from agent_retro.base.errors import RetroError
from agent_retro.guards.acceptance import find_guard
from agent_retro.guards.files import Guard
from agent_retro.guards.replay import replay
from agent_retro.history.history import History
from agent_retro.proposals.model import Proposal
from agent_retro.views.guards import guard_lines, replay_json, replay_lines, standing_json, unenforced_lines
from agent_retro.views.proposal import proposal_json, proposal_text
from agent_retro.views.suggestions import suggesting

_MATCHES = 8


def shown_draft(
    history: History, draft: Callable[[], Proposal | Guard | None], *, alone: bool
) -> tuple[dict[str, Any], list[str]]:
    """A refusal ends the command only if this draft is the one that was asked for."""
    try:
        drafted = draft()
    except RetroError as error:
        if alone:
            raise
        return {"problem": str(error)}, [suggesting(f"  {error}")]
    if isinstance(drafted, Guard):
        fields, lines = shown_guard(history, drafted.name)
        return {"guard": fields}, ["", *lines, *unenforced_lines(history.project)]
    if not drafted:
        return {}, []
    return {"proposal": proposal_json(drafted)}, [
        "",
        proposal_text(drafted),
        f"`retro apply {drafted.id}` approves it.",
    ]


def shown_guard(history: History, name: str) -> tuple[dict[str, Any], list[str]]:
    standing = find_guard(history.project, name)
    replayed = replay(history, standing.guard.enforced)
    lines = guard_lines(standing, replay_lines(history, replayed, _MATCHES), deniable=not replayed.against_denial)
    return {**standing_json(standing), "replay": replay_json(replayed)}, lines
