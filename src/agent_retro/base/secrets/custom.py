"""The user's own patterns, checked so that none can hang the indexer or a hook.

Python's engine backtracks and has no time limit. So a pattern's worst case is worked out from its parse tree, and an
open-ended repeat that something must follow is given a bound.
"""

from __future__ import annotations

import functools
import importlib
import re
import sys

from agent_retro.base.errors import RetroError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_PATTERN_LENGTH = 1000
LONGEST_REPEAT = 4096
LONGEST_OPENING_REPEAT = 256
MAX_STEPS = 50_000
"""For one try at one position."""

_MODULES = ("re._parser", "re._compiler") if sys.version_info >= (3, 11) else ("sre_parse", "sre_compile")
_parser, _compiler = map(importlib.import_module, _MODULES)
_SLOW = (
    "can take too long: its repeats or alternatives can match the same text in many ways. Put between them a"
    " character that they cannot match, or give them small bounds such as {1,40}"
)


@functools.cache
def compile_custom(pattern: str) -> tuple[str, re.Pattern[str]]:
    """Text that every match holds (perhaps none), and the compiled pattern. Raises RetroError for a bad one."""
    try:
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise ValueError(f"is longer than {MAX_PATTERN_LENGTH:,} characters")
        re.compile(pattern)
        tree = _parser.parse(pattern)
        if tree.getwidth()[0] == 0:
            raise ValueError("also matches empty text")
        _WorstCase(pattern, tree.state).of(tree, frozenset(), 0, opening=True)
    except (re.error, OverflowError, RecursionError) as error:
        raise RetroError(f"the pattern {pattern[:80]!r} is not a valid regular expression: {error}.") from error
    except ValueError as error:
        raise RetroError(f"the pattern {pattern[:80]!r} {error}.") from error
    literals = "".join(chr(value) if str(kind) == "LITERAL" else "\0" for kind, value in tree).split("\0")
    return ("" if tree.state.flags & re.IGNORECASE else max(literals, key=len)), _compiler.compile(tree)


class _WorstCase:
    """Walks a sequence from its end, knowing what may come next and how many steps it takes that to fail."""

    def __init__(self, pattern: str, state: Any) -> None:
        self.state = state
        self.loose = re.IGNORECASE if re.search(r"\(\?[a-zA-Z]*i", pattern) else 0
        escaped = [chr(int(code, 16)) for code in re.findall(r"\\[xu]([0-9a-fA-F]{2,4})", pattern)]
        self.alphabet = "".join({*map(chr, range(256)), *pattern, *escaped, *"я日٣😀"})
        self.ambiguous = 0

    def of(
        self, items: Any, following: frozenset[str], steps: int, opening: bool = False
    ) -> tuple[frozenset[str], int]:
        """The characters that the items can start with, and the steps that they and the rest take to fail."""
        for index in reversed(range(len(items))):
            following, steps = self._item(items, index, following, steps, opening and index == 0)
            if steps > MAX_STEPS:
                raise ValueError(_SLOW)
        return following, steps

    def _item(
        self, items: Any, index: int, following: frozenset[str], steps: int, opening: bool
    ) -> tuple[frozenset[str], int]:
        kind, value = items[index]
        name = str(kind)
        if name.startswith("GROUPREF"):
            raise ValueError("refers back to a group, which can take too long")
        if name.endswith("_REPEAT"):
            least, most, body = value
            if steps and most > LONGEST_REPEAT:
                most = max(least, LONGEST_OPENING_REPEAT if opening else LONGEST_REPEAT)
                items[index] = (kind, (least, most, body))
            return self._repeat(least, most, body, following, steps)
        if name in ("SUBPATTERN", "ATOMIC_GROUP"):
            return self.of(value[-1] if name == "SUBPATTERN" else value, following, steps, opening)
        if name == "BRANCH":
            ways = [self.of(way, following, steps, opening) for way in value[1]]
            first = frozenset().union(*(start for start, _ in ways))
            overlap = sum(len(start) for start, _ in ways) > len(first)
            self.ambiguous += overlap
            costs = [cost for _, cost in ways]
            return first, sum(costs) if overlap else max(costs)
        if name.startswith("ASSERT"):
            return following, steps + self.of(value[1], frozenset(), 1)[1]
        if name in ("AT", "FAILURE"):
            return following, steps + 1
        single = _compiler.compile(_parser.SubPattern(self.state, [(kind, value)]), self.loose | re.DOTALL)
        return frozenset(single.findall(self.alphabet)), steps + 1

    def _repeat(
        self, least: int, most: int, body: Any, following: frozenset[str], steps: int
    ) -> tuple[frozenset[str], int]:
        first, _ = self.of(body, frozenset(), 1)
        before = self.ambiguous
        _, once = self.of(body, first | following if most > 1 else following, 1)
        if most > 1 and (self.ambiguous > before or body.getwidth()[0] == 0):
            raise ValueError(_SLOW)
        start = first | following if least == 0 or body.getwidth()[0] == 0 else first
        if not steps:
            return start, least * once
        # Rounds that split the text in one way only read each character once.
        reading = min(most * once, LONGEST_REPEAT * 2 + once)
        if self.ambiguous > before:
            return start, once * (steps + 1)
        if most > least and first & following:
            self.ambiguous += 1
            # After a long repeat, a short plain ending is tried at each length, and nearly always fails at once.
            retry = min(steps, 4) if steps < 100 and most - least > 16 else steps
            return start, reading + steps + (most - least) * retry
        return start, reading + steps
