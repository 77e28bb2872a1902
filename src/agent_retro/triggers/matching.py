"""The one matcher, behind replay, measurement and the live hook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from agent_retro.base.paths import portable
from agent_retro.triggers.commands import folder_of, runs, touched
from agent_retro.triggers.cues import cues_of, may_fit
from agent_retro.triggers.model import MESSAGE, Act, Pattern, Trigger
from agent_retro.triggers.wildcards import fits, occurrences, path_fits

# Cosine of two sentences' embeddings. The same request in other words or another language lies above it.
ALIKE = 0.6
_MOST_SENTENCES = 12
DUE, BEGUN = "since", "after"


class Judgment(NamedTuple):
    """A mistake is always a chance too. `at` is its position among the line's commands."""

    chance: bool = False
    mistake: bool = False
    at: int = 0
    missing: tuple[int, ...] = ()
    """The positions in `Trigger.needs` of what had not been done."""


class Watch:
    """Follows one trigger through one session: `judge` each act, then `note` its `marks`."""

    def __init__(self, trigger: Trigger) -> None:
        self.trigger = trigger
        self._state: frozenset[str] = frozenset()

    def judge(self, act: Act) -> Judgment:
        """A call is one chance, however many commands it holds."""
        trigger = self.trigger
        if not trigger.ordered:
            for at in places(trigger.mistake, act):
                return Judgment(True, True, at)
            return Judgment(any(holds(pattern, act) for pattern in trigger.chance))
        found = set(places(trigger.mistake, act))
        others = {at for pattern in trigger.chance for at in places(pattern, act)}
        if not found and not others:
            return Judgment()
        state, chance = self._state, False
        # A hook sees a line before it runs, so what comes earlier in it is taken to succeed.
        earlier = self._marks(act, hopeful=True)
        for at in range(max(found | others) + 1):
            if (not trigger.since or DUE in state) and (not trigger.after or BEGUN in state):
                missing = tuple(number for number in range(len(trigger.needs)) if str(number) not in state)
                if at in found and (missing or not trigger.needs):
                    return Judgment(True, True, at, missing)
                chance = chance or at in found or at in others
            state = _advanced(state, earlier.get(at, ()))
        return Judgment(chance)

    def marks(self, act: Act) -> list[str]:
        """What the act changes for later ones. A call that never ran changes nothing, nor does a failed edit."""
        ran = act.sort == MESSAGE or act.outcome == "ok" or (act.outcome == "failed" and act.sort != "edit")
        if not self.trigger.ordered or not ran:
            return []
        return [mark for _, marks in sorted(self._marks(act, hopeful=False).items()) for mark in marks]

    def note(self, marks: Iterable[str]) -> None:
        self._state = _advanced(self._state, marks)

    def arm(self) -> None:
        """As if `since` and `after` had just happened."""
        self.note((BEGUN, DUE))

    def _marks(self, act: Act, *, hopeful: bool) -> dict[int, list[str]]:
        trigger = self.trigger
        named = [(DUE, pattern) for pattern in trigger.since] + [(BEGUN, pattern) for pattern in trigger.after]
        marks: dict[int, list[str]] = {}
        for mark, pattern in named + [(str(number), pattern) for number, pattern in enumerate(trigger.needs)]:
            if hopeful and pattern.outcome == ("ok",):
                pattern = pattern._replace(outcome=())
            if not (hopeful and pattern.about_result):
                for at in places(pattern, act):
                    marks.setdefault(at, []).append(mark)
        return marks


def _advanced(state: frozenset[str], marks: Iterable[str]) -> frozenset[str]:
    for mark in marks:
        state = (state & {BEGUN} if mark == DUE else state) | {mark}
    return state


def holds(pattern: Pattern, act: Act) -> bool:
    return any(True for _ in places(pattern, act))


def places(pattern: Pattern, act: Act) -> Iterator[int]:
    """The positions of the commands that fit; 0 for an act that is no command line, or that fits as a whole."""
    if act.sort not in pattern.sorts or not _fits_whole(pattern, act):
        return
    by_command = act.sort == "shell" and _names_commands(pattern)
    if by_command and not may_fit(_cues(pattern), act.sort, act.flat):
        return
    if len(pattern.command) > 1:
        cued = (line for line in pattern.command if may_fit(_cues(Pattern(command=(line,))), act.sort, act.flat))
        pattern = pattern._replace(command=tuple(cued) or pattern.command)
    for at in range(len(act.commands) if by_command else 1):
        if _fits_at(pattern, act, at):
            yield at


@lru_cache(maxsize=1024)
def _cues(pattern: Pattern) -> dict[str, list[list[list[str]]]]:
    return cues_of([pattern])


def _names_commands(pattern: Pattern) -> bool:
    return bool(pattern.command or pattern.purpose or pattern.read or pattern.edit or pattern.path or pattern.folder)


def _fits_whole(pattern: Pattern, act: Act) -> bool:
    if act.sort == MESSAGE:
        return (
            (not pattern.pushback or (bool(act.pushback) and not {"any", act.pushback}.isdisjoint(pattern.pushback)))
            and (not pattern.says or any(_says(phrase, act.text) for phrase in pattern.says))
            and (not pattern.like or _is_like(pattern.like, act.text))
        )
    return (
        (not pattern.outcome or act.outcome in pattern.outcome)
        and (not pattern.tool or any(fits(glob.lower(), act.tool.lower()) for glob in pattern.tool))
        and (not pattern.input or any(fits(f"*{glob}*", f"{act.text} {portable(act.path)}") for glob in pattern.input))
        and (not pattern.error or any(fits(glob, error) for glob in pattern.error for error in act.errors))
        and (not pattern.output or any(occurrences(glob, act.output) for glob in pattern.output))
        # An edit repeats the lines around it, and those are not added.
        and (not pattern.added or any(occurrences(g, act.added) > occurrences(g, act.removed) for g in pattern.added))
    )


def _fits_at(pattern: Pattern, act: Act, at: int) -> bool:
    if pattern.command and not any(runs(wanted, act.commands, at) for wanted in pattern.command):
        return False
    if pattern.purpose and act.commands[at].purpose not in pattern.purpose:
        return False
    if pattern.folder and not any(path_fits(glob, working_folder(act, at)) for glob in pattern.folder):
        return False
    for how, globs in (("read", pattern.read), ("edit", pattern.edit), ("path", pattern.path)):
        if globs and not any(path_fits(glob, path) for path in set(paths_of(act, at, how)) for glob in globs):
            return False
    return not any(_excepts(other, act, at, _names_commands(pattern)) for other in pattern.unless)


def _excepts(pattern: Pattern, act: Act, at: int, by_command: bool) -> bool:
    """An exception excuses the command that it names, and not its neighbours in the line."""
    if not by_command:
        return holds(pattern, act)
    return act.sort in pattern.sorts and _fits_whole(pattern, act) and _fits_at(pattern, act, at)


def paths_of(act: Act, at: int, how: str) -> list[str]:
    """What the act reads, edits or names (`how` is `read`, `edit` or `path`), from the top of the project."""
    if act.sort == "shell":
        return [act.locate(path) for path in touched(act.commands, at, how)]
    return [act.locate(act.path)] if act.path and how in (act.sort, "path") else []


def working_folder(act: Act, at: int) -> str:
    """Where a command of the line runs, from the top of the project, which is `.`."""
    start, moved = act.locate("."), folder_of(act.commands, at)
    # A client may record the folder that the line itself went on to change to.
    return start if f"/{start}/".endswith(f"/{moved}") else act.locate(moved)


def _says(phrase: str, text: str) -> bool:
    return fits(f"*{' '.join(phrase.casefold().split())}*", " ".join(text.casefold().split()))


def _is_like(sentences: tuple[str, ...], text: str) -> bool:
    """By the person's own sentences, one at a time: a long message blurs, and what was pasted is not their word."""
    from agent_retro.language.speech import own_sentences

    said = tuple(own_sentences(text)[:_MOST_SENTENCES])
    return bool(said) and bool((_meanings(sentences) @ _meanings(said).T).max() >= ALIKE)


@lru_cache(maxsize=256)
def _meanings(sentences: tuple[str, ...]) -> Any:
    from agent_retro.language.meaning import embed

    return embed(list(sentences))
