"""The settings file. Each feature declares its own table as a dataclass with defaults."""

from __future__ import annotations

import dataclasses
import os
from typing import Any, TypeVar

from agent_retro.base.errors import RetroError
from agent_retro.base.folders import TEAM_FOLDER, data_folder
from agent_retro.base.formats import SETTINGS
from agent_retro.base.text import read_text
from agent_retro.base.toml import MAX_TOML_BYTES, parse_toml

TABLES = ("history", "privacy", "judge", "plugin", "pushback")
Table = TypeVar("Table")

_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    tuple: "a list of texts in quotes",
}


def settings_file() -> str:
    return os.path.join(data_folder(), "settings.toml")


def team_settings_file(checkout: str | os.PathLike[str]) -> str:
    return os.path.join(checkout, TEAM_FOLDER, "settings.toml")


def read_settings(name: str, table: type[Table], checkout: str | os.PathLike[str] | None = None) -> Table:
    """The table `[name]`. With a checkout, the team's file counts too: lists add up, and the user's value wins.

    A field's default gives its type: bool, int, float, str, or a tuple of strings.
    """
    values: dict[str, Any] = {}
    for path in [*([team_settings_file(checkout)] if checkout else []), settings_file()]:
        for key, value in read_table(path, name, table, strict=path == settings_file()).items():
            values[key] = values.get(key, ()) + value if isinstance(value, tuple) else value
    return table(**values)


def read_table(path: str, name: str, table: type[Any], *, strict: bool = True) -> dict[str, Any]:
    """What one file sets in `[name]`, checked against the dataclass. A teammate's newer retro may know more keys."""
    written = read_settings_file(path).get(name, {})
    if not isinstance(written, dict):
        raise RetroError(f"{path}: `{name}` must be a table, written as [{name}].")
    defaults = {field.name: field.default for field in dataclasses.fields(table)}
    values = {}
    for key, value in written.items():
        if key not in defaults and not strict:
            continue
        if key not in defaults:
            raise RetroError(f"{path}: [{name}] has no setting `{key}`. It has: {', '.join(defaults)}.")
        expected = type(defaults[key])
        if expected is tuple and isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = tuple(value)
        elif expected is float and type(value) is int:
            value = float(value)
        if type(value) is not expected:
            raise RetroError(f"{path}: `{key}` in [{name}] must be {_TYPE_NAMES[expected]}, not {value!r}.")
        values[key] = value
    return values


def read_settings_file(path: str) -> dict[str, Any]:
    if not os.path.lexists(path):
        return {}
    try:
        settings = SETTINGS.upgraded(parse_toml(read_text(path, limit=MAX_TOML_BYTES)), path)
    except ValueError as error:
        raise RetroError(f"{path} is not valid TOML: {error}.") from error
    for key, value in settings.items():
        if not isinstance(value, dict):
            raise RetroError(f"{path}: `{key}` stands outside any table. Put it under a heading such as [history].")
        # A slip in the user's own file could switch off an exclusion. A team's may have been written for a newer retro.
        if key not in TABLES and path == settings_file():
            raise RetroError(f"{path}: [{key}] is never read. The tables are: {', '.join(TABLES)}.")
    return settings
