"""From a trigger as it is written to one that can be matched. Every fault is named with its key."""

from __future__ import annotations

from typing import Any, get_args

from agent_retro.base.errors import RetroError
from agent_retro.shell import Command, Purpose, parse
from agent_retro.triggers.model import CALLS, MESSAGE, Pattern, Trigger
from agent_retro.triggers.themes import EXAMPLES

MAX_TEXT = 1_000
MAX_VALUES = 200
"""In the whole trigger. With `MAX_TEXT` it bounds the work for any act."""

PUSHBACK_KINDS = (
    *("any", "reversal", "prohibition", "wrong result", "missed requirement", "redirect", "challenge"),
    "failure report",
)
_CHOICES = {
    "purpose": tuple(filter(None, get_args(Purpose))),
    "outcome": ("ok", "failed", "refused"),
    "pushback": PUSHBACK_KINDS,
}
# Each key, and the sorts of act that it can hold for.
_KEYS = {
    **dict.fromkeys(("command", "purpose", "folder"), frozenset({"shell"})),
    "read": frozenset({"read", "shell"}),
    "edit": frozenset({"edit", "shell"}),
    "added": frozenset({"edit"}),
    **dict.fromkeys(("path", "input", "tool", "error", "output", "outcome"), CALLS),
    **dict.fromkeys(("pushback", "says", "like", "asks"), frozenset({MESSAGE})),
}
_NESTED = ("chance", "needs", "since", "after", "without")


def parse_trigger(written: object, source: str = "") -> Trigger:
    """Raises RetroError, which names `source` and the key at fault."""
    reader = _Reader(f"{source}: " if source else "")
    table = reader.table(written, "trigger", (*_KEYS, "unless", *_NESTED))
    mistake = reader.pattern({key: value for key, value in table.items() if key not in _NESTED}, "trigger")
    chance, needs, since, after, without = (reader.patterns(table.get(key), f"trigger.{key}") for key in _NESTED)
    if since and not needs:
        raise reader.fault("trigger.since", "says from when `needs` counts, and there is no `needs`")
    usual = () if needs or without else (_usual_chance(mistake),)
    return Trigger(mistake, chance or usual, needs, since, after, without)


def _choices(key: str) -> tuple[str, ...] | None:
    return tuple(EXAMPLES) if key == "asks" else _CHOICES.get(key)


def _usual_chance(mistake: Pattern) -> Pattern:
    """The same act without what makes it wrong; where nothing would be left, any act of its sort."""
    if mistake.sorts == {MESSAGE}:
        return Pattern(sorts=mistake.sorts)
    wider = mistake._replace(error=(), output=(), outcome=(), added=(), input=(), folder=())
    if wider != mistake:
        return wider
    if mistake.unless:
        return mistake._replace(unless=())
    heads = tuple((_head(commands[0]),) for commands in mistake.command)
    if heads and all(_is_narrowed(commands) for commands in mistake.command):
        return Pattern(command=heads, sorts=mistake.sorts)
    sort = "shell" if mistake.command or mistake.purpose else "edit" if mistake.edit else "read" if mistake.read else ""
    return Pattern(sorts=frozenset({sort}) if sort else CALLS)


def _head(command: Command) -> Command:
    return Command(command.program, command.subcommand)


def _is_narrowed(commands: tuple[Command, ...]) -> bool:
    first = commands[0]
    return len(commands) > 1 or bool(first.flags or first.variables or (first.subcommand and first.arguments))


class _Reader:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.values = 0

    def fault(self, key: str, what: str) -> RetroError:
        return RetroError(f"{self.prefix}`{key}` {what}.")

    def table(self, written: object, name: str, keys: tuple[str, ...]) -> dict[str, Any]:
        if not isinstance(written, dict):
            raise self.fault(name, 'must be a table, such as {command = "git stash"}')
        for key in written:
            if key not in keys:
                import difflib

                close = difflib.get_close_matches(str(key)[:40].lower(), keys, 1)
                hint = f"Did you mean `{close[0]}`" if close else f"There are: {', '.join(keys)}"
                raise RetroError(f"{self.prefix}`{name}` has no key {str(key)[:40]!r}. {hint}{'?' if close else '.'}")
        return written

    def patterns(self, written: object, name: str) -> tuple[Pattern, ...]:
        if written is None:
            return ()
        return tuple(self.pattern(table, name) for table in (written if isinstance(written, list) else [written]))

    def pattern(self, written: object, name: str) -> Pattern:
        table = self.table(written, name, tuple(_KEYS) if name.endswith(".unless") else (*_KEYS, "unless"))
        keys = [key for key in table if key != "unless"]
        if not keys:
            raise self.fault(name, f"describes nothing. Give it one of: {', '.join(_KEYS)}")
        sorts = frozenset.intersection(*(_KEYS[key] for key in keys))
        if not sorts:
            raise self.fault(name, f"can never hold: no step has {' and '.join(f'`{key}`' for key in keys)} at once")
        fields: dict[str, Any] = {key: self.texts(table[key], f"{name}.{key}", _choices(key)) for key in keys}
        examples = (sentence for theme in fields.pop("asks", ()) for sentence in EXAMPLES[theme])
        fields["like"] = (*fields.get("like", ()), *examples)
        fields["command"] = tuple(self.commands(text, f"{name}.command") for text in fields.get("command", ()))
        for key in ("read", "edit", "path", "folder"):
            fields[key] = tuple(glob.strip().replace("\\", "/").removeprefix("./") for glob in fields.get(key, ()))
        return Pattern(**fields, unless=self.patterns(table.get("unless"), f"{name}.unless"), sorts=sorts)

    def texts(self, written: object, name: str, choices: tuple[str, ...] | None) -> tuple[str, ...]:
        texts: list[Any] = written if isinstance(written, list) else [written]
        self.values += len(texts)
        if self.values > MAX_VALUES:
            raise self.fault(name, f"takes the trigger past its limit of {MAX_VALUES} values")
        if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
            raise self.fault(name, "must be text, or a list of texts, and not empty")
        for text in texts:
            if len(text) > MAX_TEXT:
                raise self.fault(name, f"has {len(text):,} characters, over the limit of {MAX_TEXT:,}")
            if choices and text not in choices:
                raise self.fault(name, f"cannot be {text[:40]!r}. There are: {', '.join(choices)}")
            if not text.isascii() and any("\ud800" <= character <= "\udfff" for character in text):
                raise self.fault(name, "holds bytes that are no text")
        return tuple(texts)

    def commands(self, text: str, name: str) -> tuple[Command, ...]:
        commands = parse(text)
        if not commands or not commands[0].program or commands[0].program.startswith("-"):
            raise self.fault(name, f"names no program in {text[:60]!r}. Write it as it is typed: `git push --force`")
        return commands
