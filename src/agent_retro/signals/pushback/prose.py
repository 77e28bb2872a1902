"""Tells what someone wrote from what they pasted, and cuts it into tokens."""

from __future__ import annotations

import re
from typing import NamedTuple

from agent_retro.language.tokens import LETTERS, fold

BREAK = "^"
"""The token between sentences, which also begins and ends a text."""

# People put their point before or after what they paste, so the middle of a long message is not read.
_READ_START, _READ_END = 2400, 600
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_NAME = re.compile(r"`[^`\n]*`|(?<![!-~])[!-~]*?(?:[/\\_@=]|[a-z]\.[a-z]{2})[!-~]*(?<![.,?!:])")
_MAY_HOLD_NAME = re.compile(r"[`/\\_@=]|\.[a-z]")
_MACHINE_LINE = re.compile(r"[ \t]{2,}(?![-*\d])|\s*(?:[$>#{}\[\]<|+⎿│✗✖×]|at |\d\d:\d\d|\d{4}[-/]\d\d|---|===)")
_SYMBOL = re.compile(r"[\d{}\[\]<>=;:|$\\/_()]")
_SYMBOL_SHARE = 0.16
_MARKS = r"[,?!]|[.:;\n。—]+"
_ASCII_TOKEN = re.compile(rf"[a-z]+|{_MARKS}")
_TOKEN = re.compile(rf"{LETTERS}|[、،؟]|{_MARKS}")
_SPELLINGS = {"、": (",",), "،": (",",), "؟": ("?", BREAK), "?": ("?", BREAK), "!": ("!", BREAK)}
_SPELLINGS |= {
    f"{verb}t": (verb, "t") for verb in ("don", "doesn", "didn", "isn", "aren", "wasn", "can", "won", "shouldn")
}
_SPELLINGS |= {"thats": ("that", "s"), "youre": ("you", "re"), "lets": ("let", "s")}


class Prose(NamedTuple):
    written: str
    """Without code, paths and addresses."""
    pasted: str
    """Code blocks, logs and quotations."""


def separate(text: str) -> Prose:
    if len(text) > _READ_START + _READ_END:
        text = f"{text[:_READ_START]}{'```' * (text.count('```', _READ_START, -_READ_END) % 2)}\n{text[-_READ_END:]}"
    written, pasted = [], _FENCED.findall(text)
    lines = (_FENCED.sub("\n", text) if pasted else text).strip().split("\n")
    for line in lines:
        bare = without_names(line)
        if len(lines) > 1 and (_MACHINE_LINE.match(line) or len(_SYMBOL.findall(bare)) > 2 + _SYMBOL_SHARE * len(bare)):
            pasted.append(line)
        elif bare:
            written.append(bare)
    return Prose("\n".join(written), "\n".join(pasted))


def without_names(text: str) -> str:
    return _NAME.sub(" ", text) if _MAY_HOLD_NAME.search(text) else text


def tokens(text: str) -> list[str]:
    """Folded words, commas, question and exclamation marks, and breaks."""
    folded = fold(text)
    found = [BREAK]
    for token in (_ASCII_TOKEN if folded.isascii() else _TOKEN).findall(folded):
        if token in _SPELLINGS:
            if token in "?!" and found[-1] == BREAK and len(found) > 1:
                found.pop()
            found += _SPELLINGS[token]
        elif token[0] not in ".:;\n。—":
            found.append(token)
        elif found[-1] != BREAK:
            found.append(BREAK)
    return found if found[-1] == BREAK else [*found, BREAK]
