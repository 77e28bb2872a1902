"""Whether two lines say the same. Likeness only suggests: "Always X" and "Never X" share every word that counts."""

from __future__ import annotations

import re
from functools import lru_cache

from agent_retro.language.clauses import clauses
from agent_retro.language.tokens import UNSPACED, words

_IN_PAIRS = re.compile(f"[{UNSPACED}\uac00-\ud7af]")
_EMPTY = frozenset(
    re.findall(
        r"\w+",
        "a an and any are as at be been but by can could did do does each every for from has have here how i if in "
        "into is it its just let lets me my of on or our please s should so t than that the their them then there "
        "these they this those to us was we were what when whenever which will with would you your also all some "
        "de la el los las en que y un una por para con do da os as em um e o le les des du et der die das und zu "
        "mit ein",
    )
)
_EMPHASIS = frozenset(
    re.findall(
        r"\w+",
        "always must important critical required mandatory absolutely really ever strictly remember sure ensure note "
        "warning never not no don dont avoid without exception exceptions circumstances under very",
    )
)
_WANTING = (
    "use using want need like prefer make instead rather only told said again already why aren now repo project stop "
    "ok okay yes yeah ugh"
)
_LONGEST_RULE = 14
"""In key words. A longer sentence is an account of something, and negates in passing."""
_HIRAGANA = re.compile("[\u3041-\u309f]")
"""Japanese writes its endings and particles so."""
_STRESS = re.compile(
    r"(?i:\b(?:always|never|must|important|critical|mandatory|absolutely|really|strictly|exceptions?)\b)"
    r"|\b(?:NOT|DO|ALL|EVERY|ONLY)\b|!(?!\w)|必ず|絶対|务必|반드시|절대"
)


@lru_cache(maxsize=20_000)
def key_words(text: str) -> frozenset[str]:
    """The words that carry a line's subject, roughly stemmed. Scripts without spaces give pairs of characters."""
    return frozenset(stem for word in plain_words(text) for stem in _stems(word))


@lru_cache(maxsize=20_000)
def subject_words(text: str) -> frozenset[str]:
    """The key words without those that only say that something is wanted: of "again, use pnpm", `pnpm`."""
    return frozenset(word for word in key_words(text) - key_words(_WANTING) if not _HIRAGANA.search(word))


def plain_words(text: str) -> list[str]:
    """In order, lowered, without the ones that only join or stress others."""
    return [word for word in words(text) if word not in _EMPTY and word not in _EMPHASIS]


def likeness(text: str, other: str) -> float:
    """From 0 to 1: the share of key words that the two have in common."""
    first, second = key_words(text), key_words(other)
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0


def is_firmer(text: str, other: str) -> bool:
    """Whether the first stresses its point more."""
    return len(_STRESS.findall(text)) > len(_STRESS.findall(other))


@lru_cache(maxsize=20_000)
def forbidden_words(text: str) -> frozenset[str]:
    """The key words that stand only in clauses which forbid something."""
    banned: set[str] = set()
    asked: set[str] = set()
    for clause in clauses(text):
        (banned if clause.negated else asked).update(key_words(clause.text))
    return frozenset(banned - asked)


def opposed(text: str, other: str) -> bool:
    """Whether one forbids most of what the two have in common while the other asks for it, or they swap roles."""
    shared = key_words(text) & key_words(other)
    first, second = forbidden_words(text) & shared, forbidden_words(other) & shared
    return bool(first - second and second - first) or len(first ^ second) * 2 > len(shared)


def contradicts(text: str, other: str) -> bool:
    """Whether one asks for just what the other forbids. With words of its own it may be an exception, or about more."""
    if any(len(key_words(line)) > _LONGEST_RULE or line.rstrip("*_ ").endswith(":") for line in (text, other)):
        return False
    for forbidding, asking in ((text, other), (other, text)):
        forbidden = forbidden_words(forbidding) & subject_words(forbidding)
        asked = subject_words(asking) - forbidden_words(asking)
        if forbidden and forbidden <= asked and len(asked - key_words(forbidding)) * 3 < len(asked):
            return True
    return False


def says_the_same(text: str, other: str) -> bool:
    """The same key words in the same order and with the same sign: they differ in emphasis at most."""
    first, second = ([stem for word in plain_words(line) for stem in _stems(word)] for line in (text, other))
    return bool(first) and first == second and forbidden_words(text) == forbidden_words(other)


@lru_cache(maxsize=20_000)
def _stems(word: str) -> list[str]:
    if _IN_PAIRS.match(word):
        return [word[index : index + 2] for index in range(max(1, len(word) - 1))]
    if not word.isascii() or not word.isalpha():
        return [word]
    stem = re.sub(r"(?<=...)(?:ing|ed|(?<![su])s)$", "", word)
    return [re.sub(r"(?<=...)e$|(?<=([dgmnpt]))\1$", "", stem)]
