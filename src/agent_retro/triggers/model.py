"""A trigger, and the acts that it is held against. On the hook's path, so it imports next to nothing."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from agent_retro.shell import Command, parse
from agent_retro.triggers.flattening import flatten
from agent_retro.triggers.wildcards import fits

CALLS = frozenset({"shell", "read", "edit", "other"})
MESSAGE = "message"
_HOOKED_TOOLS = ("bash", "powershell", "monitor", "edit", "multiedit", "notebookedit", "write", "read", "apply_patch")


class Pattern(NamedTuple):
    """Describes an act. Every field that is set must hold, by any one of its values."""

    command: tuple[tuple[Command, ...], ...] = ()
    purpose: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    edit: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    input: tuple[str, ...] = ()
    folder: tuple[str, ...] = ()
    tool: tuple[str, ...] = ()
    error: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    pushback: tuple[str, ...] = ()
    says: tuple[str, ...] = ()
    like: tuple[str, ...] = ()
    unless: tuple[Pattern, ...] = ()
    sorts: frozenset[str] = CALLS
    """The sorts of act that can fit it at all."""

    @property
    def about_result(self) -> bool:
        """Whether it takes the call's result to tell."""
        return bool(self.error or self.output or self.outcome) or any(other.about_result for other in self.unless)


class Trigger(NamedTuple):
    """Recognises a mistake, and the chances to make it."""

    mistake: Pattern
    chance: tuple[Pattern, ...] = ()
    needs: tuple[Pattern, ...] = ()
    """The act is a mistake unless each of these came before it."""
    since: tuple[Pattern, ...] = ()
    """What makes the needs due, and due again."""
    after: tuple[Pattern, ...] = ()
    """The act counts only once one of these has happened."""
    without: tuple[Pattern, ...] = ()
    """The act is a mistake only in a session that lacks one of these, before it and after."""

    @property
    def ordered(self) -> bool:
        return bool(self.needs or self.after)

    @property
    def moment(self) -> str:
        """When a hook could recognise the mistake: `before` the call, `after` it, or `never`."""
        patterns = (self.mistake, *self.needs, *self.since, *self.after)
        if self.without or not all(map(_is_hooked, patterns)):
            return "never"
        return "after" if self.mistake.about_result else "before"


def _is_hooked(pattern: Pattern) -> bool:
    """Hooks see neither what people mean, nor a refused call, nor any tool but the shell's and the files'."""
    if pattern.sorts == {MESSAGE} or pattern.outcome == ("refused",):
        return False
    return not pattern.tool or any(fits(glob.lower(), tool) for glob in pattern.tool for tool in _HOOKED_TOOLS)


class Act:
    """A tool call or a person's message, from a transcript or from a hook.

    `text` is the command line or the message. `locate` turns a path as written into one from the top of the project.
    `outcome` is `ok`, `failed`, `refused`, or empty for a call that has not ended. `errors` are a failure's signatures,
    and `blamed` is the head of the command that it is put down to.
    """

    def __init__(
        self,
        sort: str,
        text: str = "",
        *,
        tool: str = "",
        path: str = "",
        added: str = "",
        removed: str = "",
        cwd: str = "",
        locate: Callable[[str], str] = str,
        outcome: str = "",
        output: str = "",
        errors: tuple[str, ...] = (),
        blamed: str = "",
        pushback: str = "",
    ) -> None:
        self.sort, self.text, self.tool = sort, text, tool
        self.path, self.added, self.removed = path, added, removed
        self.cwd, self.locate = cwd, locate
        self.outcome, self.output, self.errors = outcome, output, errors
        self.blamed, self.pushback = blamed, pushback

    @cached_property
    def flat(self) -> str:
        return flatten(self.text, self.cwd)

    @cached_property
    def commands(self) -> tuple[Command, ...]:
        if self.sort != "shell":
            return ()
        return parse(self.text, "powershell") if self.tool.lower() == "powershell" else parse(self.text)
