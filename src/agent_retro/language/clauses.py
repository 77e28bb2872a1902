"""Cuts prose into sentences and clauses, and tells which of them are negated. Nothing is cut inside `code`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agent_retro.base.text import lazy_pattern
from agent_retro.language.tokens import fold

_CODE = r"`[^`\n]*`"
# The look ahead that opens these two rules out most places at once.
_SENTENCE_END = lazy_pattern(
    rf"(?=[`.!?。！？\n])(?:{_CODE}|(?P<end>(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<![\s.!?/])[.!?]+[*_)\"”]*(?=\s)"
    r"|[。！？]+[」』）]*|\n))"
)
_CLAUSE_END = lazy_pattern(
    rf"(?=[`;；、，：,:—)]|\s[—–(-]|\b[bir])(?:{_CODE}|(?P<end>[;；、，：]|[,:](?=\s|$)|\s[—–-]{{1,2}}\s|—|\s\("
    r"|\)(?=[\s.,;]|$)|\bbut\b|(?=\binstead of\b|\brather than\b)))"
)
_NO_NEGATION = lazy_pattern(
    rf"{_CODE}|(?<!\w)--?\w[\w-]*|\bno-\w+|\b(?:don'?t|do not|never|not to) (?:forget|skip|omit|hesitate)|\bwhy not\b"
    r"|\bnot only\b|\b(?:no (?:te )?olvides|não (?:se )?esqueça|n'oublie[sz]? pas|vergiss nicht|не забудь)"
    r"|忘れない|(?:不要|别|別)忘|잊지 ?[마말]|[なけ]ればならない|[特分区區类類级級识識性个個][别別]|別[のにで途々]"
)
_NEGATION = lazy_pattern(
    r"\b(?:never|not|no|avoid|without|forbidden|banned|instead of|rather than|cannot|dont|stop \w+ing)\b|n't\b"
    r"|\b(?:nunca|não|nao|evite|evita|jamais|pas|nicht|nie|niemals|keine?n?|non|mai|niet|nooit|не|никогда|ніколи|нельзя"
    r"|asla|jangan|đừng|không)\b"
    r"|ない|禁止|ません|ずに|不要|不得|不能|不可|不用|别|別|勿|避免|避け|금지|말 것|말고|마세요|지 ?마|않"
)
_REASON = re.compile(r" (?:so|because|since|which|to avoid) [^`]*$")


class Clause(NamedTuple):
    text: str
    start: int
    """Where `text` begins in what was split."""
    sentence: str

    @property
    def negated(self) -> bool:
        return is_negated(self.text)

    @property
    def forbids(self) -> bool:
        """It is negated, and not only in its reason, as "use this to avoid that" is."""
        return is_negated(_REASON.sub("", self.text))


@lru_cache(maxsize=4096)
def is_negated(text: str) -> bool:
    """Whether it forbids or denies something. "Don't forget", code and options such as --no-verify do not."""
    return bool(_NEGATION.search(_NO_NEGATION.sub(" ", fold(text))))


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Each with its closing mark. A line's end is a sentence's end, so join wrapped lines first."""
    return list(_spans(text, _SENTENCE_END, keep_end=True))


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def clauses(text: str) -> list[Clause]:
    """In order, each word for word. "Use this instead of that" is two, of which the second is negated."""
    found = []
    for begin, finish in sentence_spans(text):
        sentence = text[begin:finish]
        for start, end in _spans(sentence, _CLAUSE_END, keep_end=False):
            found.append(Clause(sentence[start:end], begin + start, sentence))
    return found


def _spans(text: str, ending: re.Pattern[str], keep_end: bool) -> Iterator[tuple[int, int]]:
    """Without the white space around them, and only those that hold a letter or a digit."""
    ends = [found.span() for found in ending.finditer(text) if found["end"] is not None]
    start = 0
    for before, after in [*ends, (len(text), len(text))]:
        part = text[start : after if keep_end else before]
        if any(map(str.isalnum, part)):
            yield start + len(part) - len(part.lstrip()), start + len(part.rstrip())
        start = after
