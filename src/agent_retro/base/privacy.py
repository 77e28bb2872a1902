"""The `[privacy]` table of the settings."""

from __future__ import annotations

from dataclasses import dataclass

from agent_retro.base.errors import RetroError
from agent_retro.base.redaction import Redactor
from agent_retro.base.settings import read_settings, settings_file


@dataclass(frozen=True)
class PrivacySettings:
    patterns: tuple[str, ...] = ()
    """Regular expressions to redact besides the built-in kinds. Of one with a group `secret`, only that group goes."""


def load_redactor() -> Redactor:
    """A redactor with the user's patterns.

    A team's settings have no say here: a pattern rewrites stored history, which a cloned repository must never do.
    """
    patterns = read_settings("privacy", PrivacySettings).patterns
    try:
        return Redactor(patterns)
    except RetroError as error:
        raise RetroError(f"{settings_file()}: in [privacy], {error}") from error
