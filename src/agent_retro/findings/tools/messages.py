"""When two messages that no rule knows are about the same fault."""

from __future__ import annotations

import re

from agent_retro.findings.tools.group import Group
from agent_retro.findings.tools.hits import Failed

NAME = "<name>"
"""What stands in a signature for text in quotes."""
_OWN_WORDS = 5
_WORDS_AROUND_A_NAME = 7
_WORD = re.compile(r"(?<![<\w])[^\W\d]{2,}")
_ERROR_CODE = re.compile(r"\b(?:[A-Z]{2,}\d{3,}|ERR_[A-Z_]+)\b")
_QUOTED = re.compile(r"""(?<!\w)[`'"]([^`'"]+)[`'"]""")
_WORK_IN_PROGRESS = re.compile(r"(?i)\b(?:tests?|specs?|assert\w*)\b.*\bfail|SyntaxError|cannot parse")


def is_distinctive(message: str) -> bool:
    """Whether it says enough to have one cause, as "invalid value" does not."""
    return len(_WORD.findall(message)) >= _OWN_WORDS or bool(_ERROR_CODE.search(message))


def is_one_fault(group: Group) -> bool:
    """Whether two sessions got a distinctive message about the same names, and it is no red test or typing slip."""
    message = group.members[0][1].subject
    if not is_distinctive(message) or _WORK_IN_PROGRESS.search(message):
        return False
    return bool(group.commonest(lambda failure: repr(_QUOTED.findall(failure.line)), 1, least=2))


def join_messages(groups: dict[tuple[str, str], list[Failed]]) -> None:
    """Long messages that differ in one word name something without quotes. The oldest gives its key to all."""
    first: dict[tuple[str, ...], tuple[str, str]] = {}
    for key in sorted((key for key in groups if key[0] == "other"), key=lambda key: (groups[key][0][1].time, key)):
        words = key[1].split()
        if len(words) <= _WORDS_AROUND_A_NAME:
            continue
        # The first word may be the program, and the last the reason.
        shapes = [(*words[:place], "", *words[place + 1 :]) for place in range(1, len(words) - 1)]
        if older := next((first[shape] for shape in shapes if shape in first), None):
            groups[older] += groups.pop(key)
        else:
            first.update(dict.fromkeys(shapes, key))
