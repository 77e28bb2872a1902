"""Home folders in a text, which name a person."""

from __future__ import annotations

import re

# Anywhere in an absolute path, and not within a relative one such as `src/pages/home/index.ts`.
_ABOVE = r"(?:(?<![A-Za-z]{2})[A-Za-z]:|(?<![A-Za-z]{3})(?<![A-Za-z]{3}[/\\])(?:/[\w.-]{1,40}){0,6}?)"
_LETTER = r"[^/\\\s\"':]"
# Windows names the folder after the whole name, as in `C:\Users\Ann Lee\bin`.
_SURNAMES = rf"(?:(?: (?-i:[A-ZÀ-ÞЀ-Я]){_LETTER}*){{1,2}}(?=[/\\]))?"

HOME = rf"{_ABOVE}[/\\]+(?:Users|home)[/\\]+({_LETTER}+{_SURNAMES})"
"""Its group is the account's name."""
ENCODED_HOME = re.compile(r"-(?:Users|home)-[^-/\\\s]+")
"""As in the name of Claude Code's folder for a project."""


def without_homes(text: str, replacement: str) -> str:
    return ENCODED_HOME.sub(replacement, re.sub(HOME, replacement, text, flags=re.IGNORECASE))
