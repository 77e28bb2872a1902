"""Cuts text in any script into words."""

from __future__ import annotations

import unicodedata

from agent_retro.base.text import lazy_pattern

UNSPACED = "\u0e00-\u0e7f\u3005\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han, in which a whole run of characters is taken for one word."""
# Python's \w leaves out the vowel signs of the Indic scripts.
LETTERS = rf"[{UNSPACED}]+|(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0980-\u0dff])+"
_WORD = lazy_pattern(LETTERS.replace(r"\d", ""))
_ASCII_WORD = lazy_pattern("[a-z0-9]+")
_LETTER_RUN = lazy_pattern(rf"{LETTERS}|[?!]")
_ASCII_LETTER_RUN = lazy_pattern(r"[a-z]+|[?!]")


def fold(text: str) -> str:
    """Lower case, with one spelling for full-width letters, composed accents and the apostrophe."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).replace("İ", "i").lower().replace("’", "'")


def words(text: str) -> list[str]:
    """Folded runs of letters and digits."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(fold(text))


def letter_runs(text: str) -> list[str]:
    """Without digits, and with question and exclamation marks. The shipped models were trained on these."""
    folded = fold(text)
    return (_ASCII_LETTER_RUN if folded.isascii() else _LETTER_RUN).findall(folded)
