"""The versions of what retro writes. On the hook's path; `state/stores.py` says where each format lies."""

from __future__ import annotations

from agent_retro.base.errors import RetroError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class NewerFormatError(RetroError):
    """The file is left as it is."""


class Format:
    """A kind of record that carries its `version`. Each upgrade takes a record one version on, so only ever append."""

    def __init__(self, *upgrades: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        self.upgrades = upgrades
        self.version = len(upgrades) + 1

    def upgraded(self, record: dict[str, Any], source: object) -> dict[str, Any]:
        """The record's fields as of today, without `version`. One written by hand may leave that out, or quote it."""
        fields = dict(record)
        version = str(fields.pop("version", 1))
        if version not in map(str, range(1, self.version + 1)):
            shown = version if version.isalnum() and len(version) < 20 else ascii(version[:20])
            raise NewerFormatError(
                f"{source} has format version {shown}; this retro reads {self.version}. Update retro."
            )
        for upgrade in self.upgrades[int(version) - 1 :]:
            fields = upgrade(fields)
        return fields


EVENT = Format()
HOOK_RECORD = Format()
SETTINGS = Format()
PROJECT_LIST = Format()
LESSON = Format()
GUARD = Format()
BUNDLE = Format()
TABLES = Format()
