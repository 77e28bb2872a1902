"""List the commonest words of the languages in Latin script, by which retro tells them apart.

usage: python -m training.common_words

Needs wordfreq.
"""

import re
from pathlib import Path

import wordfreq

from agent_retro.language import detection
from agent_retro.language.tokens import LETTERS, fold

LANGUAGES = ("en", "cs", "da", "de", "es", "fi", "fr", "hu", "id", "it", "nl", "pl", "pt", "ro", "sv", "tr", "vi")
# Knowing many English words keeps a word that English shares from pointing elsewhere.
WORDS = {"en": 2500} | dict.fromkeys(LANGUAGES[1:], 500)
ENGLISH_AT_WORK = ["ok", "pr", "ci", "commit", "push", "merge", "test", "fix", "repo", "lint"]


def commonest(code: str) -> list[str]:
    words = (fold(word) for word in wordfreq.top_n_list(code, 2 * WORDS[code]))
    listed = [word for word in words if re.fullmatch(LETTERS, word)][: WORDS[code]]
    if code == "en":
        listed[100:100] = ENGLISH_AT_WORK
    return list(dict.fromkeys(listed))


if __name__ == "__main__":
    lines = [f"{code} {' '.join(commonest(code))}\n" for code in LANGUAGES]
    Path(detection.COMMON_WORDS).write_bytes("".join(lines).encode())
