"""Home folders in a text, which name a person."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Iterable

from agent_retro.base.paths import portable

# Anywhere in an absolute path, and not within a relative one such as `src/pages/home/index.ts`.
_ABOVE = (
    r"(?:(?<![A-Za-z]{2})[A-Za-z]:|wsl(?:\$|\.localhost)[/\\]+[\w.-]+"
    r"|(?<![A-Za-z]{3})(?<![A-Za-z]{3}[/\\])(?:/[\w.-]{1,40}){0,6}?)"
)
_LETTER = r"[^/\\\s\"':]"
# Windows names the folder after the whole name, as in `C:\Users\Ann Lee\bin`.
_SURNAMES = rf"(?:(?: (?-i:[A-ZÀ-ÞЀ-Я]){_LETTER}*){{1,2}}(?=[/\\…]))?"
_HOME = rf"(?i){_ABOVE}[/\\]+(?:Users|home)[/\\]+({_LETTER}+{_SURNAMES})"
# Agents name a project's folder after its path, with a hyphen for every sign. Nothing says where the account's name
# ends there, so all of it goes.
_ENCODED = (
    r"(?:(?<![\w-])(?:[A-Za-z]-)?(?:-\w{1,20}){0,4}?-home|-+Users|--home(?=\S{1,200}--)|(?<=projects/)(?:Users|home))"
    r"-[\w.-]+|(?i:%2F(?:Users|home)%2F(?:(?!%2F)[\w.%-])+)"
)
# The folder at which a path was cut may be an account's, and so may the one after what is left of `Users` or `home`.
_CUT_FOLDER = r"(?<=…)(?:(?:U?sers|e?rs|s|h?ome|m?e)?[/\\]+)?[\w.-]+(?=[/\\])"


def without_homes(text: str, replacement: str) -> str:
    """Whatever looks like a home folder, whoever's it is."""
    text = re.sub(_ENCODED, replacement, re.sub(_HOME, replacement, text))
    return re.sub(_CUT_FOLDER, "", text) if "…" in text else text


def home_masker(folders: Iterable[str]) -> Callable[[str], str]:
    """As `without_homes` with `~`, and for the user's own home and those of these folders it does more.

    It knows them wherever they lie, in a text that was cut in the middle of one, and by their accounts' names.
    """
    found = (re.match(_HOME, folder) for folder in folders)
    homes = {portable(os.path.expanduser("~")).rstrip("/"), *(home[0] for home in found if home)}
    return _masker(frozenset(home for home in homes if home.count("/") > 1 or home == "/root"))


@functools.cache
def _masker(homes: frozenset[str]) -> Callable[[str], str]:
    forms = {*homes, *(re.sub(r"[^A-Za-z0-9]", "-", home) for home in homes - {"/root"})}
    # A cut leaves a form's start before the gap, or its end after it. The first folder alone tells nothing.
    starts = (form[:end] for form in forms for end in range(len(form)) if form[0] in form[1 : max(0, end - 1)])
    ends = (form[start:] for form in forms for start in range(1, len(form) - 1))
    known = re.compile(
        rf"(?=[/\\-]|[A-Z][:-])(?<![\w.])"
        rf"(?:(?:{_paths(forms)})(?:(?![\w-]|\.\w)|-[\w-]+)|(?:{_paths(starts)})(?=\s?…|\Z))"
        rf"|(?<=…)(?:{_paths(ends)})(?:(?=[/\\])|-[\w-]+)"
    )
    names = re.compile("|".join(_account(home.rpartition("/")[2]) for home in sorted(homes)) or "(?!)", re.IGNORECASE)
    return lambda text: names.sub("~", without_homes(known.sub("~", text), "~"))


def _account(name: str) -> str:
    """A name that is also a word is taken for the account only in a prompt, a listing or a temporary folder."""
    spelled = r"[\W_]".join(map(re.escape, re.split(r"[\W_]", name)))
    if len(name) > 4 and not name.isalpha():
        surname = re.escape(name.rpartition(" ")[2])  # what is left where a path was split at its space
        return rf"(?<![^\W_])(?:{spelled}|(?-i:{surname}))(?![^\W_])"
    return rf"\b{spelled}(?=@| +(?:staff|wheel|users)\b)|\b{spelled} +{spelled}\b|(?:~|(?<=-of-)){spelled}\b"


def _paths(paths: Iterable[str]) -> str:
    return "|".join(re.escape(path).replace("/", r"[/\\]+") for path in sorted(paths, key=len, reverse=True)) or "(?!)"
