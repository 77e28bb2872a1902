"""The instructions sentence by sentence, and which of the sentences tell the agent what to do."""

from __future__ import annotations

import bisect
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import InstructionFile, Line
from agent_retro.instructions.rules import rules_of
from agent_retro.language.clauses import sentence_spans
from agent_retro.language.wording import key_words

MAX_CHARACTERS = 320
"""A longer sentence is an account of something, and mentions too much to be about any one thing."""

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
    def is_rule(self) -> bool:
        """It says what to do or to leave, rather than how things are. A memory is kept in order to be acted on."""
        if self.line.code:
            return bool(_RULE_HEADING.search("".join(self.line.section[-1:]).casefold()))
        prose = re.sub(r"`[^`]*`", "code", self.text).replace("*", "")
        return self.line.file.kind == "index" or bool(_OBLIGING.search(prose) or _IMPERATIVE.search(prose))


def statements_of(file: InstructionFile) -> list[Statement]:
    """Sentences that were wrapped are whole again. A line of code or of a table stands alone."""
    statements = []
    for rule in rules_of(file):
        texts = [_LINK.sub(r"\1", without_bullet(line.text[: MAX_CHARACTERS * 20])) for line in rule.lines]
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        whole = " ".join(texts)
        by_line = rule.line.code or whole.startswith("|")
        spans = [(start, end - 1) for start, end in pairwise(starts)] if by_line else sentence_spans(whole)
        statements += [
            Statement(rule.lines[bisect.bisect_right(starts, start) - 1], whole[start:end].casefold())
            for start, end in spans
            if 0 < end - start <= MAX_CHARACTERS
        ]
    return statements
