"""The result of one check."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal

import msgspec

from agent_retro.base.errors import RetroError

State = Literal["ok", "note", "problem"]


class Check(msgspec.Struct):
    """Only a `problem` makes `retro doctor` fail. `mend` is empty where `found` says what to do."""

    name: str
    state: State
    found: str
    mend: str = ""


def attempt(name: str, checks: Callable[[], Iterable[Check]]) -> list[Check]:
    """A check that cannot be made is a problem of its own, and the others go on."""
    made: list[Check] = []
    try:
        made += checks()
    except RetroError as error:
        made.append(Check(name, "problem", str(error)))
    except OSError as error:
        made.append(Check(name, "problem", f"{error.filename}: {error.strerror}.", "Make it readable, or move it."))
    return made
