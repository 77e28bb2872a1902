"""The words of software work in several languages, as concepts that themes are written in.

data/<language>.txt has a line for each concept: `name: term | term`. A word may end in `*`, and a term that begins
with `^` counts only where a verb in the imperative would stand. English applies everywhere, since people borrow it.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agent_retro.signals import pieces

DATA = Path(__file__).with_name("data")

Concepts = dict[str, list[int]]
"""For each concept, the places among a clause's words where it starts."""

LONGEST_DENSE_WORD = 6
_EMPTY = frozenset({"filler", "lead", "not", "rule", "wish", "wonder"})
_HANGUL = "\uac00-\ud7af"
_DENSE = pieces.UNSPACED + _HANGUL
_IS_DENSE = re.compile(f"[{_DENSE}]").match
_SPACED_WORD = rf"[^\W{_DENSE}]+(?:['./][^\W{_DENSE}]+)*"
_WORD = re.compile(rf"[{_DENSE}][{_DENSE} ]*|{_SPACED_WORD}")
_ASCII_WORD = re.compile(r"\w+(?:(?:-\w+){3,}|(?:['./]\w+)*)", re.A)
"""A path or a long hyphenated name is one word, so that its parts mean nothing."""
_SCRIPT_RUN = re.compile(f"[\u3041-\u309f]+|[\u30a0-\u30ff]+|[{_HANGUL}]+|[^ \u3041-\u30ff{_HANGUL}]+")
_PAIR = re.compile(r"\S\S?")
_KOREAN_ENDING = re.compile("(?:으로|에서|에게|해줘|해주세요|하세요|해서|하고|[은는이가을를의에로도만과와해])$")
_ENDING = re.compile(r"(?<=\w{3})(?:(?:(?<=([gmnpt]))\1)?(?:ing|ed)|(?<![su])s)$")
LINK = re.compile(r"https?://[!-~]+")
_LINK_KINDS = (
    ("/actions/", "ci"),
    ("/pipelines/", "ci"),
    ("/pull/", "pr"),
    ("/merge_req", "pr"),
    ("/issue", "issue_link"),
)


class Term(NamedTuple):
    rest: tuple[str, ...]
    """Its words after the first."""
    imperative: bool
    concept: str


class Lexicon:
    """English and one more language."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._terms: dict[str, list[Term]] = {}
        remembered = functools.lru_cache(maxsize=100_000)
        self._key, self._meanings = remembered(self._find_key), remembered(self._find_meanings)
        self._terms_of, self._starts = remembered(self._find_terms), remembered(self._find_starts)
        for concept, term in (*read_terms("en"), *(read_terms(language) if language != "en" else ())):
            words = term.lstrip("^")
            first, *rest = [words] if _IS_DENSE(words) else words.split()
            self._terms.setdefault(first, []).append(Term(tuple(rest), term[0] == "^", concept))
        self._stems: dict[str, list[str]] = {}
        for stem in sorted((first[:-1] for first in self._terms if first[-1] == "*" and len(first) > 2), key=len):
            self._stems.setdefault(stem[:2], []).append(stem)
        dense = sorted(filter(_IS_DENSE, self._terms), key=len, reverse=True)
        self._dense = re.compile(f"({'|'.join(dense) or '(?!)'})")

    def words(self, text: str) -> list[str]:
        """Lowered. A link stands for what it points to, and scripts without spaces are cut into words."""
        folded = pieces.fold(LINK.sub(_link_kind, text) if "://" in text else text)
        if folded.isascii():
            return _ASCII_WORD.findall(folded)
        return [word for run in _WORD.findall(folded) for word in (self._cut(run) if _IS_DENSE(run) else (run,))]

    def concepts(self, words: Sequence[str]) -> Concepts:
        """Of the terms that start at a word only the longest count, so "don't forget" forbids nothing.

        An order stays one, whatever longer term it begins.
        """
        found: Concepts = {}
        for place, (word, following) in enumerate(zip(words, [*words[1:], ""], strict=False)):
            alone, longer, beginnings = self._starts(word)
            longest = 0
            for rest, imperative, concept in longer if following.startswith(beginnings) else alone:
                if rest and not _matches(rest[0], following):
                    continue
                if len(rest) < longest and concept != "wish":
                    continue
                if imperative and place and "lead" not in self._meanings(words[place - 1]):
                    continue
                if len(rest) < 2 or _fits(rest, words[place + 1 : place + 1 + len(rest)]):
                    found.setdefault(concept, []).append(place)
                    longest = max(longest, len(rest))
        return found

    def keys(self, words: Sequence[str]) -> list[str]:
        """The words that carry the subject, roughly stemmed."""
        return list(filter(None, map(self._key, words)))

    def _find_key(self, word: str) -> str:
        is_kana = "\u3041" <= word[0] <= "\u309f"
        return "" if len(word) < 2 or word.isdigit() or is_kana or self._meanings(word) & _EMPTY else _stem(word)

    def _find_meanings(self, word: str) -> set[str]:
        return {term.concept for term in self._terms_of(word) if not term.rest and not term.imperative}

    def _find_starts(self, word: str) -> tuple[list[Term], list[Term], tuple[str, ...]]:
        """The word's terms of one word, all its terms, and how the next word must begin for a longer one to fit."""
        terms = self._terms_of(word)
        beginnings = {term.rest[0].rstrip("*") for term in terms if term.rest}
        return [term for term in terms if not term.rest], terms, tuple(beginnings)

    def _find_terms(self, word: str) -> list[Term]:
        forms = (word, *(stem + "*" for stem in self._stems.get(word[:2], ()) if word.startswith(stem)))
        terms = [term for form in forms if form in self._terms for term in self._terms[form]]
        return sorted(terms, key=lambda term: -len(term.rest))

    def _cut(self, run: str) -> Iterator[str]:
        if self._language not in ("ja", "ko"):
            yield from self._cut_by_dictionary(run)
            return
        # A change of script marks where a Japanese word ends, and a space where a Korean one does.
        for index, part in enumerate(self._dense.split(run)):
            for word in [part] if index % 2 else _SCRIPT_RUN.findall(part):
                yield word if index % 2 else _KOREAN_ENDING.sub("", word) or word

    def _cut_by_dictionary(self, run: str) -> Iterator[str]:
        """The longest term or word piece at each place. What neither holds is taken in pairs, as most words are."""
        vocabulary = pieces.vocabulary()
        start = unknown = 0
        while start < len(run):
            options = [run[start : start + length] for length in range(LONGEST_DENSE_WORD, 0, -1)]
            known = (one for one in options if one in self._terms or (len(one) == 2 and one in vocabulary))
            if word := next(known, ""):
                yield from (*_PAIR.findall(run, unknown, start), word)
                unknown = start + len(word)
            start += len(word) or 1
        yield from _PAIR.findall(run, unknown)


@functools.cache
def lexicon(language: str) -> Lexicon:
    return Lexicon(language) if has_word_list(language) else lexicon("en")


@functools.cache
def has_word_list(language: str) -> bool:
    return language.isalpha() and (DATA / f"{language}.txt").is_file()


@functools.cache
def read_terms(language: str) -> list[tuple[str, str]]:
    lines = (line.partition(": ") for line in (DATA / f"{language}.txt").read_text("utf-8").splitlines())
    return [(concept, term) for concept, _, terms in lines if terms for term in terms.split(" | ")]


def _fits(patterns: Sequence[str], words: Sequence[str]) -> bool:
    return len(words) == len(patterns) and all(map(_matches, patterns, words))


def _matches(pattern: str, word: str) -> bool:
    return word == pattern or (pattern[-1] == "*" and word.startswith(pattern[:-1]))


def _link_kind(link: re.Match[str]) -> str:
    return next((f" {kind} " for part, kind in _LINK_KINDS if part in link[0]), " ")


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    if word.isascii():
        stem = _ENDING.sub("", word)
        return stem.removesuffix("e") if len(stem) > 3 else stem
    return word if _IS_DENSE(word) else word[:6]
