"""Finding the working folder of a session whose client keeps only a hash or a lossy name of it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable

from agent_retro.agents.source import Source

_SEARCHED_BYTES = 1 << 20
_ABSOLUTE_PATH = re.compile(r"""(?<![\w./])(?:[A-Za-z]:\\|/)[^\s"'`:*<>|]{1,300}""")


def fitting_folder(transcript: str, likely: Iterable[str], fits: Callable[[str], bool]) -> str:
    """Tries the likely folders, the current one, the paths that the session mentions, and the folders above each."""
    mentioned = _ABSOLUTE_PATH.findall(Source(transcript).opening(_SEARCHED_BYTES).replace("\\\\", "\\"))
    for candidate in dict.fromkeys([*likely, os.getcwd(), *mentioned]):
        for end in re.finditer(r"[/\\]|\Z", candidate):
            if fits(candidate[: end.start()]):
                return candidate[: end.start()]
    return ""
