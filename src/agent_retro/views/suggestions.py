"""Commands that retro suggests, completed with the run's scope so that they can be pasted.

An id means a finding only within the scope that found it. Completing is asked for sentence by sentence, and not done to
all output, so that it never reaches a quote, a diff or JSON.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextvars import ContextVar

from agent_retro.base.errors import RetroError

# The commands that take the scope options. They stand here so that suggesting one does not load it.
SCOPED = frozenset(
    {
        *("findings", "digest", "judge", "report", "skills", "inspect"),
        *("show", "sessions", "messages", "search", "propose"),
        *("review", "dismiss", "finish", "memory compact", "batch", "interview", "label", "export", "failures"),
        *("rules", "rules list", "rules show", "rules fix"),
        *("lessons", "lessons list", "lessons show", "lessons track", "lessons next"),
        *("guard", "guard list", "guard replay", "guard propose", "guard approve", "guard set"),
    }
)
_GROUPS = ("memory", "batch", "rules", "lessons", "guard")
# These judge by all of the history, which a date or an agent would narrow.
_UNFILTERED = ("lessons", "guard")
_COMPLETE = re.compile(r" (?:--from|--all-projects|--help)\b")
# Text in quotation marks is matched first, to be passed over.
_SUGGESTION = re.compile(
    r"“.*”|(?<=`)retro(?: [^`\n]+)?(?=`)|(?<=\()retro [^()\n]+(?=\))|(?:^|(?<=: )|(?<=  ))retro(?: \S+)+?(?=  |$)",
    re.M,
)

_options: ContextVar[tuple[Sequence[str], Sequence[str]]] = ContextVar("options", default=((), ()))


@contextlib.contextmanager
def carrying(place: Sequence[str], filters: Sequence[str] = ()) -> Iterator[None]:
    """Meanwhile suggestions carry these words, also those in an error. `place` is --from or --all-projects."""
    token = _options.set((place, filters))
    try:
        yield
    except RetroError as error:
        error.args = (suggesting(str(error)),)
        raise
    finally:
        _options.reset(token)


def discreet(sources: Sequence[str]) -> contextlib.AbstractContextManager[None]:
    """For what is sent to others: meanwhile --from has these words in place of its paths, which may name a person."""
    place, filters = _options.get()
    return carrying(place_words(sources, "--all-projects" in place), filters)


def place_words(sources: Sequence[str], all_projects: bool) -> list[str]:
    """The options that say where to read, as they were typed."""
    home = os.path.join(os.path.expanduser("~"), "")
    paths = ("~/" + path.removeprefix(home) if path.startswith(home) else path for path in dict.fromkeys(sources))
    return ["--all-projects"] * all_projects + [word for path in paths for word in ("--from", path)]


def suggested(command: str) -> str:
    """One `retro …` command line, as it has to be typed after this run."""
    place, filters = _options.get()
    words = command.split()[1:]
    name = words[0] if words and not words[0].startswith("-") else "findings"
    inner = words[1:2] if name in _GROUPS and words[1:] and not words[1].startswith("-") else []
    if " ".join([name, *inner]) not in SCOPED or _COMPLETE.search(command.partition("'")[0]):
        return command
    if name in _UNFILTERED and not any(word.startswith("f-") for word in words):
        filters = ()
    # Before the other options, whose values may be long, or left for the user to fill in.
    start, dashes, rest = command.partition(" --")
    return " ".join([start, *map(_typed, [*place, *filters])]) + dashes + rest


def suggesting(text: str) -> str:
    """retro's own words, unstyled, with each command completed: in backticks, in brackets, or ending a line."""
    return _SUGGESTION.sub(lambda found: found[0] if found[0][0] == "“" else suggested(found[0]), text)


def _typed(word: str) -> str:
    return f"~/{shlex.quote(word[2:])}" if word.startswith("~/") and word[2:] else shlex.quote(word)
