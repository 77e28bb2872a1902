"""What one sentence of the instructions has to do with one finding, where their words leave no doubt."""

from __future__ import annotations

import re
from typing import Literal

from agent_retro.findings.model import FailedCommand, Finding, MissingPath, RefusedCall, Wish
from agent_retro.findings.written.commands import stance_on_command
from agent_retro.instructions.statements import Statement
from agent_retro.language.clauses import is_negated
from agent_retro.language.wording import forbidden_words, key_words, opposed, subject_words

Bearing = Literal["", "says", "contradicts", "misleads"]

# So much of a wish's words must stand in a sentence, and so much of the sentence must be about the wish.
_OF_THE_WISH = 0.75
_OF_THE_SENTENCE = 0.3
_CHOICE_WORDS, _SHORT_RULE_WORDS = 3, 8


def bearing(finding: Finding, statement: Statement) -> Bearing:
    detail = finding.detail
    if finding.kind == "routine":
        return ""  # To ask for a procedure breaks no rule.
    if finding.lesson and _repeats(finding.lesson, statement):
        return "says"
    if isinstance(detail, Wish):
        return _on_wish(detail.phrase, statement) if statement.is_rule else ""
    if isinstance(detail, RefusedCall):
        return _on_refusal(detail, statement)
    if isinstance(detail, MissingPath):
        return "says" if f"`{detail.path.casefold()}`" in statement.text and _denies(statement) else ""
    return _on_failure(finding, detail, statement) if isinstance(detail, FailedCommand) else ""


def _repeats(lesson: str, statement: Statement) -> bool:
    """The sentence is the lesson, all but word for word."""
    return len(key_words(lesson)) > 2 and key_words(lesson) <= statement.words and not opposed(lesson, statement.text)


def _denies(statement: Statement) -> bool:
    return is_negated(statement.text) and bool(re.search(r"\b(?:there is no|not exist|not `)", statement.text))


def _on_wish(wish: str, statement: Statement) -> Bearing:
    words, own = subject_words(wish), subject_words(statement.text)
    shared = words & own
    # "Use this, not that" is answered by a short rule that chooses either.
    chooses = len(words) <= _CHOICE_WORDS and len(own) <= _SHORT_RULE_WORDS and "use" in statement.words
    if shared and chooses and (shared == words or frozenset() < forbidden_words(wish) & words < words):
        return "says" if forbidden_words(wish) & shared == forbidden_words(statement.text) & shared else "contradicts"
    if len(shared) < max(2, _OF_THE_WISH * len(words), _OF_THE_SENTENCE * len(own)):
        return ""
    return "contradicts" if opposed(wish, statement.text) else "says"


def _on_refusal(refused: RefusedCall, statement: Statement) -> Bearing:
    stance = stance_on_command(statement, refused.command) if refused.by != "hook" else ""
    if stance == "prescribes" and statement.is_rule and " " in refused.command:
        return "contradicts" if refused.by == "person" else "misleads" if refused.by == "rule" else ""
    return "says" if stance == "forbids" else ""


def _on_failure(finding: Finding, failed: FailedCommand, statement: Statement) -> Bearing:
    if failed.fix:
        failing, working = (stance_on_command(statement, command) for command in (failed.failing, failed.fix))
        if failed.prepares:
            return "says" if working == "prescribes" and failed.failing.casefold() in statement.text else ""
        # A rule for all tools names only the wrapper: `bundle exec`.
        wrapper = failed.fix.removesuffix(f" {failed.failing}")
        if not working and f"`{wrapper.casefold()}`" in statement.text:
            working = stance_on_command(statement, wrapper)
        if failing == "forbids" or (working == "prescribes" and statement.is_rule):
            return "says"
        # What fails on one machine may be right for the others.
        return "misleads" if failing == "prescribes" and not working and finding.remedy == "instructions" else ""
    named = [term for term in finding.terms if _names(statement.text, term)]
    enough = min(2, len(finding.terms)) if failed.category == "lint" else len(finding.terms)
    return "says" if named and len(named) >= enough and not finding.faint and not statement.line.code else ""


def _names(text: str, term: str) -> bool:
    return term.casefold() in text and bool(re.search(rf"(?<![\w-]){re.escape(term.casefold())}s?(?![\w-])", text))
