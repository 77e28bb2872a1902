"""Whether the user lets plain `retro` send a project's pages. It lies out of any repository's reach."""

from __future__ import annotations

import msgspec

from agent_retro.base.projects import Project
from agent_retro.state.records import read_record, write_record
from agent_retro.state.stores import CONSENT


class Consent(msgspec.Struct):
    version: int = CONSENT.version
    always: list[str] = []
    """The back ends that need no question."""
    never: bool = False


def read_consent(project: Project) -> Consent:
    return read_record(CONSENT.path(project.id), Consent) or Consent()


def keep_consent(project: Project, consent: Consent) -> None:
    project.make_data()
    write_record(CONSENT.path(project.id), consent)
