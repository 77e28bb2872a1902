"""Forgetting and redaction in what was written for people to read: retrospectives' reports, and patches for skills."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from agent_retro.base.atomic import write_atomic
from agent_retro.state.gone import Gone
from agent_retro.state.stores import PATCHES, REPORTS

_ITEM = re.compile(r"^(- [a-z]-[0-9a-f]+)(?: \([^()]*\))?(?:: | — )(.*)", re.MULTILINE)


def forget_reports(gone: Gone) -> None:
    """An item keeps its id."""
    for path in REPORTS.paths():

        def without(item: re.Match[str], project_id: str = path.parts[-3]) -> str:
            return f"{item[1]} (forgotten)" if gone.echoes_in(item[0], project_id) else item[0]

        _rewrite(path, lambda text: _ITEM.sub(without, text))


def redact_reports(redact: Callable[[str], str]) -> None:
    for path in REPORTS.paths():
        _rewrite(path, redact)


def forget_patches(gone: Gone) -> None:
    for path in PATCHES.paths():
        added = re.findall(r"^\+.*", path.read_text("utf-8", "replace"), re.MULTILINE)
        if gone.echoes_in("\n".join(added), path.parts[-3]):
            path.unlink()


def _rewrite(path: Path, change: Callable[[str], str]) -> None:
    text = path.read_bytes().decode("utf-8", "surrogateescape")
    if (changed := change(text)) != text:
        write_atomic(path, changed.encode("utf-8", "surrogateescape"))
