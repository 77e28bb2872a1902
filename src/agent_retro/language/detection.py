"""Which language a text is in, from its script and its commonest words."""

from __future__ import annotations

import collections
import functools
import math
import os
import re
import unicodedata
from collections.abc import Sequence

from agent_retro.language import pieces

COMMON_WORDS = os.path.join(pieces.DATA, "common-words.txt")

NAMES = {
    "ar": "Arabic",
    "bn": "Bengali",
    "cs": "Czech",
    "da": "Danish or Norwegian",
    "de": "German",
    "el": "Greek",
    "en": "English",
    "es": "Spanish",
    "fa": "Persian",
    "fi": "Finnish",
    "fr": "French",
    "he": "Hebrew",
    "hi": "Hindi",
    "hu": "Hungarian",
    "id": "Indonesian",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "nl": "Dutch",
    "pl": "Polish",
    "pt": "Portuguese",
    "ro": "Romanian",
    "ru": "Russian",
    "sv": "Swedish",
    "th": "Thai",
    "tr": "Turkish",
    "uk": "Ukrainian",
    "vi": "Vietnamese",
    "zh": "Chinese",
    "und": "a language that retro does not know",
}

# By the first word of a letter's name in Unicode.
_SCRIPTS = {"LATIN": "", "CJK": "zh", "HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "THAI": "th", "GREEK": "el"}
_SCRIPTS |= {"BENGALI": "bn", "DEVANAGARI": "hi", "ARABIC": "ar", "HEBREW": "he", "CYRILLIC": "ru", "IDEOGRAPHIC": "ja"}
_LETTERS = {"pt": "ãõçê", "es": "ñ", "fr": "èêçùœ", "de": "äöüß", "pl": "ąęłżźśćń", "tr": "ğışçöü", "cs": "řěůčž"}
_LETTERS |= {"vi": "ơưđạảấầậắặếềệịọốồộớờợụủứừửữự", "ro": "ășț", "hu": "őű", "sv": "åäö", "da": "åæø", "fi": "äö"}

# Votes are in log odds: a word's is how much commoner it is in a language than the word of this rank.
_UNCOMMON_RANK = 6000
_LETTER_VOTES = 2.0
_SCRIPT_VOTES = 12.0
"""A word in another script outweighs the English that is pasted beside it."""
_CONVERSATION_VOTES = 3.0
_ENGLISH_VOTES = 2.5
"""Much that is typed at an agent is English, whatever else is spoken."""
_WORDS_READ = 40
_TELLING_WORDS, _VOTES_PER_WORD = 10, 0.7
"""So many words with fewer votes than this for every known language are in an unknown one."""


def identify(words: Sequence[str], usual: str = "") -> str:
    """The ISO 639-1 code of these folded words. Where they leave it open, `usual`, the language of the conversation."""
    if usual == "en" and _foreign().isdisjoint(words) and "".join(words).isascii():
        return "en"
    words = [word for word in words if word not in "^,?!"]
    words = words[:_WORDS_READ] + [word for word in words[_WORDS_READ:] if not word.isascii()]
    votes = _votes(words)
    if len(words) >= _TELLING_WORDS and max(votes.values(), default=0) < _VOTES_PER_WORD * len(words):
        return "und"
    if not votes:
        return usual
    if usual == "ja" and votes["zh"] < 5 * _SCRIPT_VOTES:  # a few Han characters alone
        votes["ja"] += votes.pop("zh", 0)
    if usual == "uk" and not re.search("[ыэъё]", "".join(words)):
        votes["uk"] += votes.pop("ru", 0)
    votes["en"] += _ENGLISH_VOTES * (usual in ("", "en"))
    votes[usual] += _CONVERSATION_VOTES * bool(usual)
    return max(votes, key=votes.__getitem__)


def _votes(words: Sequence[str]) -> collections.defaultdict[str, float]:
    votes: collections.defaultdict[str, float] = collections.defaultdict(float)
    common = _common_words()
    for word in words:
        for language, vote in common.get(word, ()):
            votes[language] += vote
        if word in common or word.isascii():
            continue
        script = _SCRIPTS.get(re.split("[ -]", unicodedata.name(word[0], ""))[0], "und")
        if script in ("zh", "ja"):
            votes["ja" if re.search("[\u3041-\u30fa]", word) else "zh"] += _SCRIPT_VOTES * (1 + len(word)) / 2
        elif script and (len(word) > 1 or script != "el"):  # one Greek letter is a symbol
            votes[script] += _SCRIPT_VOTES
        elif not script:
            for language, letters in _LETTERS.items():
                votes[language] += _LETTER_VOTES * any(letter in word for letter in letters)
    if votes.get("ja"):
        votes["ja"] += votes.pop("zh", 0)
    for usual, rare, letters in (("ru", "uk", "[іїєґ]"), ("ar", "fa", "[پچژگکی]")):
        if usual in votes and re.search(letters, "".join(words)):
            votes[rare] = votes.pop(usual)
    return votes


@functools.cache
def _common_words() -> dict[str, list[tuple[str, float]]]:
    """Each word's languages, with its vote for each."""
    common: dict[str, list[tuple[str, float]]] = {}
    with open(COMMON_WORDS, encoding="utf-8") as file:
        for language, *words in map(str.split, file):
            for rank, word in enumerate(words, 10):
                common.setdefault(word, []).append((language, math.log(_UNCOMMON_RANK / rank)))
    return common


@functools.cache
def _foreign() -> frozenset[str]:
    """The common words that are not English, whose line comes first."""
    return frozenset(word for word, languages in _common_words().items() if languages[0][0] != "en")
