"""What the shell offers for an id. It only reads, and offers nothing where anything is amiss."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from pathlib import Path

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import find_project
from agent_retro.history.database import index_file
from agent_retro.transcripts.model import short_id

_MOST = 200


def session_ids(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Short, as they are shown, until more than that is typed."""
    query = "SELECT id FROM sessions WHERE substr(id, 1, ?) = ? LIMIT ?"
    try:
        with contextlib.closing(
            sqlite3.connect(f"{Path(index_file()).absolute().as_uri()}?mode=ro", uri=True)
        ) as index:
            names = [name for (name,) in index.execute(query, (len(typed), typed, _MOST))]
    except (sqlite3.Error, OSError):
        return []
    return _safe([short_id(name) if short_id(name).startswith(typed) else name for name in names])


def proposal_ids(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    try:
        folder = find_project(os.getcwd(), remember=False).data / "proposals"
    except (RetroError, OSError):
        return []
    return _safe([path.stem for path in folder.glob("p-*.json") if path.stem.startswith(typed)])


def _safe(names: list[str]) -> list[str]:
    """An id comes from a transcript, and here goes onto a command line."""
    return sorted({name for name in names if name.replace("-", "").replace("_", "").isalnum()})
