"""Whether two lines say the same. Likeness only suggests: "Always X" and "Never X" share every word that counts."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(f"[{_UNSPACED}]+|[^\\W_{_UNSPACED}]+")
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
_NEGATION = re.compile(
    r"\b(?:never|not|no|avoid|without|forbidden|banned|instead of|rather than|cannot|dont|stop \w+ing)\b|n['’]t\b"
    r"|\b(?:nunca|não|nao|evite|evita|jamais|pas|nicht|niemals|keine?n?|non|mai|niet|nooit|не|никогда|нельзя)\b"
    r"|ない|禁止|しません|不要|不得|不能|不可|别|勿|避免|避け|금지|말 것|말고|마세요|지 마|않"
)
_STRESS = re.compile(
    r"(?i:\b(?:always|never|must|important|critical|mandatory|absolutely|really|strictly|exceptions?)\b)"
    r"|\b(?:NOT|DO|ALL|EVERY|ONLY)\b|!(?!\w)|必ず|絶対|务必|반드시|절대"
)
_CLAUSE = re.compile(r"[;!?。；、，]|[,.:](?:\s|$)|\s[—–-]\s|\s\(|\)|\bbut\b|(?=\binstead of\b|\brather than\b)")


@lru_cache(maxsize=20_000)
def key_words(text: str) -> frozenset[str]:
    """The words that carry a line's subject, roughly stemmed. Scripts without spaces give pairs of characters."""
    return frozenset(stem for word in plain_words(text) for stem in _stems(word))


def plain_words(text: str) -> list[str]:
    """In order, lowered, without the ones that only join or stress others."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return [word for word in words if word not in _EMPTY and word not in _EMPHASIS]


def likeness(one: str, other: str) -> float:
    """From 0 to 1: the share of key words that the two have in common."""
    first, second = key_words(one), key_words(other)
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0


def is_firmer(one: str, other: str) -> bool:
    """Whether the first stresses its point more."""
    return len(_STRESS.findall(one)) > len(_STRESS.findall(other))


def clauses(text: str) -> list[str]:
    return [part for part in _CLAUSE.split(text) if part.strip()]


def forbids(text: str) -> bool:
    """Whether the text holds a negation, other than in code or in "do not forget"."""
    prose = re.sub(r"`[^`]*`|--?\w[\w-]*|(?:don['’]?t|do not|never) (?:forget|skip|omit)", " ", text.casefold())
    return bool(_NEGATION.search(prose))


def forbidden_words(text: str) -> frozenset[str]:
    """The key words that stand only in clauses which forbid something."""
    banned: set[str] = set()
    asked: set[str] = set()
    for clause in clauses(text):
        (banned if forbids(clause) else asked).update(key_words(clause))
    return frozenset(banned - asked)


def opposed(one: str, other: str) -> bool:
    """Whether one forbids most of what the two have in common while the other asks for it, or they swap roles."""
    shared = key_words(one) & key_words(other)
    first, second = forbidden_words(one) & shared, forbidden_words(other) & shared
    return bool(first - second and second - first) or len(first ^ second) * 2 > len(shared)


def says_the_same(one: str, other: str) -> bool:
    """The same key words in the same order and with the same sign: they differ in emphasis at most."""
    first, second = ([stem for word in plain_words(text) for stem in _stems(word)] for text in (one, other))
    return bool(first) and first == second and forbidden_words(one) == forbidden_words(other)


def _stems(word: str) -> list[str]:
    if re.match(f"[{_UNSPACED}]", word):
        return [word[index : index + 2] for index in range(max(1, len(word) - 1))]
    if not word.isascii() or not word.isalpha():
        return [word]
    stem = re.sub(r"(?<=...)(?:ing|ed|(?<![su])s)$", "", word)
    return [re.sub(r"(?<=...)e$|(?<=([dgmnpt]))\1$", "", stem)]
