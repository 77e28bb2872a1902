"""Finds the phrases of data/cues. Each language lists the same groups, so what one teaches carries to the others.

A line there is `group: phrase | phrase`. In a phrase, `^` is the edge of a sentence and a final `*` any ending.
Groups named `reply_…` are looked for in the agent's reply, and the others in the person's message.
"""

from __future__ import annotations

import functools
import os
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

from agent_retro.language.tokens import fold
from agent_retro.signals.pushback import DATA
from agent_retro.signals.pushback.prose import BREAK

FOLDER = os.path.join(DATA, "cues")

Part = Literal["message", "reply"]

# Words run together or take particles here, so a phrase may begin and end anywhere.
_BY_CHARACTER = ("ja", "ko", "zh")
_IDIOM = "idiom"
"""A phrase of this group hides the cues inside it: "never mind" forbids nothing."""
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNIT = re.compile(r"[,?!^]|[^\s,?!^'-]+")


class _Node(dict[str, "_Node"]):
    """The phrases that begin alike, by their next word."""

    groups: tuple[str, ...] = ()
    """Of the phrases that end here."""
    stems: tuple[str, ...] = ()
    """The next words that may take any ending. They are keyed with their `*`."""

    def after(self, word: str) -> list[_Node]:
        keys = (word, *(f"{stem}*" for stem in self.stems if word.startswith(stem)))
        return [self[key] for key in keys if key in self]


def find(tokens: Sequence[str], language: str, part: Part) -> list[set[str]]:
    """The groups in each sentence. English is looked for in every language, since people mix it in."""
    sentences: list[set[str]] = [set() for _ in range(tokens.count(BREAK))]
    for code in ("en",) if language == "en" else ("en", language):
        units = _units(tokens, code)
        matches = _matches(units, _phrases(code, part))
        if idioms := [(start, end) for start, end, _, groups in matches if _IDIOM in groups]:
            matches = [
                (start, end, sentence, groups)
                for start, end, sentence, groups in matches
                if _IDIOM in groups or not any(first <= start and end <= last for first, last in idioms)
            ]
        for _, _, sentence, groups in matches:
            sentences[sentence].update(groups)
    return sentences[:-1]


def _matches(units: Sequence[str], root: _Node) -> list[tuple[int, int, int, tuple[str, ...]]]:
    """Each phrase's first and last word, its sentence and its groups."""
    matches = []
    sentence = -1
    begun: list[tuple[int, _Node]] = []
    for end, unit in enumerate(units):
        if unit in root or (root.stems and unit.startswith(root.stems)):
            begun.append((end + (unit == BREAK), root))
        if begun:
            reached = []
            for start, node in begun:
                for following in node.after(unit) if node.stems else (node[unit],) if unit in node else ():
                    if following.groups:
                        matches.append((start, end, sentence, following.groups))
                    if following:
                        reached.append((start, following))
            begun = reached
        if unit == BREAK:
            sentence += 1
    return matches


def _units(tokens: Sequence[str], language: str) -> Sequence[str]:
    if language in _BY_CHARACTER:
        return "".join(tokens)
    # People often leave accents out. In Vietnamese that would make different words the same.
    return tokens if language in ("en", "vi") else [_plain(token) for token in tokens]


@functools.lru_cache(maxsize=20_000)
def _plain(word: str) -> str:
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word)).replace("ı", "i")


def listed(language: str) -> dict[str, list[str]]:
    """A language's phrases by group; none for a language without a list."""
    path = os.path.join(FOLDER, f"{language}.txt")
    if not os.path.exists(path):
        return {}
    with open(path, encoding="utf-8") as file:
        return {group: phrases.split("|") for group, _, phrases in (line.partition(":") for line in file)}


@functools.cache
def _phrases(language: str, part: Part) -> _Node:
    root = _Node()
    for group, phrases in listed(language).items():
        if group.startswith("reply_") != (part == "reply"):
            continue
        for phrase in phrases:
            node = root
            for unit in _units(_UNIT.findall(fold(phrase)), language):
                if unit not in node:
                    node[unit] = _Node()
                    if unit.endswith("*"):
                        node.stems += (unit[:-1],)
                node = node[unit]
            if group not in node.groups:
                node.groups += (group,)
    return root
