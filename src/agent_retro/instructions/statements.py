"""The instructions sentence by sentence, and which of the sentences tell the agent what to do."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from agent_retro.instructions.markdown import is_bullet, without_bullet
from agent_retro.instructions.model import InstructionFile, Line
from agent_retro.instructions.wording import key_words

MAX_CHARACTERS = 320
"""A longer sentence is an account of something, and mentions too much to be about any one thing."""

_SENTENCE = re.compile(r"\S.*?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?][*_)\"]*(?=\s+[^a-z])|[。！？]|$)")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_VERBS = (
    "add ask assume branch bump call check choose comment commit confirm create default delegate delete document "
    "ensure fetch file fix fold follow format give handle implement include install invoke keep leave lint look make "
    "open pass pin place plan prefer proceed push put quote read rebase refactor reference remove reply report resolve "
    "respond reuse review run search ship split squash start stay stop take test treat try update use verify wait work "
    "wrap write "
    "usa use utiliza ejecuta escribe añade execute escreva adicione utilisez utilise lancez écrivez verwende nutze "
    "используй используйте запускай пиши"
)
_IMPERATIVE = re.compile(
    rf"(?:^|[,:;—]|\s-\s|\bthen\b|\bso\b)[\W\d_]*(?:(?:first|only|please|we|you)\s+)?"
    rf"(?:do not|don['’]t|no|{'|'.join(_VERBS.split())})\s"
    r"(?!(?:is|are|was|were|has|of)\b)"
)
_OBLIGING = re.compile(
    r"\b(?:must|should|shall|always|never|avoid|required|mandatory|forbidden|needs? to|have to"
    r"|siempre|nunca|deben?|sempre|devem?|toujours|jamais|doi(?:t|vent)|immer|niemals|muss|müssen|всегда|никогда"
    r"|нужно|нельзя)\b"
    r"|必ず|禁止|ください|こと。?$|ない。?$|する。?$|必须|不要|禁止|务必|应该|请|반드시|항상|금지|하세요|해야|것\.?$|한다\.?$"
)
_RULE_HEADING = re.compile(r"\b(?:before|after|always|never|required|mandatory|must|rules?|lessons)\b|必ず|必须|반드시")


@dataclass(frozen=True, eq=False)
class Statement:
    line: Line
    """Where it starts."""
    text: str
    """Lowered, and without the targets of its links."""

    @cached_property
    def words(self) -> frozenset[str]:
        return key_words(self.text)

    @cached_property
    def heading(self) -> str:
        return self.line.section[-1].casefold() if self.line.section else ""

    @cached_property
    def is_rule(self) -> bool:
        """It says what to do or to leave, rather than how things are. A memory is kept in order to be acted on."""
        if self.line.code:
            return bool(_RULE_HEADING.search(self.heading))
        prose = re.sub(r"`[^`]*`", "code", self.text).replace("*", "")
        return self.line.file.kind == "index" or bool(_OBLIGING.search(prose) or _IMPERATIVE.search(prose))


def statements_of(file: InstructionFile) -> list[Statement]:
    """Sentences that were wrapped are whole again. A line of code or of a table stands alone."""
    statements = []
    for lines in _paragraphs(file):
        texts = [_plain(line) for line in lines]
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        whole = " ".join(texts)
        spans = [(0, len(whole))] if lines[0].code else [found.span() for found in _SENTENCE.finditer(whole)]
        statements += [
            Statement(lines[bisect.bisect_right(starts, start) - 1], whole[start:end].casefold())
            for start, end in spans
            if 0 < end - start <= MAX_CHARACTERS
        ]
    return statements


def _plain(line: Line) -> str:
    text = without_bullet(line.text[: MAX_CHARACTERS * 20])
    return _LINK.sub(r"\1", text) if "](" in text else text


def _paragraphs(file: InstructionFile) -> Iterator[list[Line]]:
    paragraph: list[Line] = []
    for line in file.lines:
        alone = line.code or line.heading or line.comment or line.text.lstrip().startswith(("|", "<"))
        if paragraph and (alone or is_bullet(line.text) or line.number > paragraph[-1].number + 1):
            yield paragraph
            paragraph = []
        if not alone:
            paragraph.append(line)
        elif not (line.heading or line.comment):
            yield [line]
    if paragraph:
        yield paragraph
