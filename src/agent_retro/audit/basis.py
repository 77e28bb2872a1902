"""What a cached audit depends on, besides the sessions."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from agent_retro.base.snapshot import file_stamp
from agent_retro.history.history import History
from agent_retro.instructions.model import Instructions
from agent_retro.proposals.applied import list_lessons
from agent_retro.state.stores import RULE_ANSWERS


def basis_of(history: History, instructions: Instructions, files: Iterable[Path] = ()) -> str:
    saved = [file_stamp(str(path)) for path in (RULE_ANSWERS.path(history.project.id), *files)]
    lessons = list_lessons(history.project, problems=[])
    return repr((instructions.fingerprint, history.scope.all_projects, lessons, saved))
