"""Sessions that must stay unread although their transcripts will not say so. On the hook's path.

Each is an empty file, named after the reason and a hash of the session's id. The reason is RETRO_DISABLE, or an entry
of `exclude`: once a worktree is removed, nothing else tells whose it was. It lapses with that entry.
"""

from __future__ import annotations

import os

from agent_retro.base.folders import data_folder, make_data_folder
from agent_retro.base.repository import is_excluded
from agent_retro.base.snapshot import list_folder, short_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def hashed(name: str) -> str:
    import hashlib

    return hashlib.sha256(name.encode("utf-8", "replace")).hexdigest()[:24]


def withhold(session: str, exclusion: str = "") -> None:
    name = f"{short_key(exclusion)}-{hashed(session)}"
    if session and not os.path.exists(os.path.join(data_folder(), "withheld", name)):
        open(os.path.join(make_data_folder("withheld"), name), "ab").close()


def withhold_excluded(session: str, folder: str, excluded: Sequence[str]) -> None:
    for entry in excluded:
        if is_excluded(folder, [entry]):
            withhold(session, entry)


def withheld_sessions(excluded: Sequence[str]) -> set[str]:
    """As hashes."""
    reasons = set(map(short_key, ("", *excluded)))
    marks = (name.partition("-") for name in list_folder(os.path.join(data_folder(), "withheld")))
    return {session for reason, _, session in marks if reason in reasons}
