"""What one sentence of the instructions has to do with one finding."""

from __future__ import annotations

import re
from typing import Literal

from agent_retro.findings.model import Finding
from agent_retro.findings.written.commands import agrees_on_tool, stance_on_command
from agent_retro.findings.written.topics import fits, topic_of
from agent_retro.instructions.statements import Statement
from agent_retro.instructions.wording import forbids, key_words, opposed

Bearing = Literal["", "says", "contradicts", "misleads"]

# So much of a wish's key words must stand in a sentence, and so much of the sentence must be about the wish.
_OF_THE_WISH = 0.75
_OF_THE_SENTENCE = 0.3
_CHATTER = key_words(
    "use want need like prefer make instead rather only told said again already why aren here now repo"
)
_LANGUAGE = re.compile(r"\b(?:go(?= code)|python|rust|java|typescript|javascript|ruby|markdown|swift|kotlin|php)\b")
_WARNS = re.compile(r"\b(?:fail\w*|errors?|breaks?|block\w*|reject\w*|refus\w+|den(?:y|ies|ied)|remov\w+|strip\w*)\b")


def bearing(finding: Finding, statement: Statement) -> Bearing:
    if finding.kind == "routine":
        return ""  # to ask for a procedure breaks no rule; routines.py says what is written of it
    if _repeats(finding.lesson, statement):
        return "says"
    if (topic := topic_of(finding)) and statement.is_rule and _is_general(finding, statement):
        if fits(topic.says, statement) and _shares(finding, statement, topic.shares):
            return "says"
        if fits(topic.against, statement):
            return "contradicts"
    if finding.kind in ("preference", "rework"):
        return _on_wish(finding, statement, known=topic is not None) if statement.is_rule else ""
    if finding.kind == "refusal":
        return _on_refusal(finding, statement)
    if finding.kind == "path":
        return "says" if _corrects(finding, statement) else ""
    return _on_failure(finding, statement) if finding.kind == "failure" else ""


def _is_general(finding: Finding, statement: Statement) -> bool:
    """A rule for one case, or for another language, says nothing of this finding."""
    own, its = ({*_LANGUAGE.findall(text)} for text in (finding.title.casefold(), statement.text))
    return not statement.text.startswith("if ") and not (own and its and own.isdisjoint(its))


def _shares(finding: Finding, statement: Statement, pattern: str) -> bool:
    """A line on one shell's ways says nothing of another's, nor of the programs that a machine lacks."""
    return not pattern or any(name in finding.title.casefold() for name in re.findall(pattern, statement.text))


def _repeats(lesson: str, statement: Statement) -> bool:
    """The sentence is the lesson, or the first sentence of it, all but word for word."""
    words = key_words(lesson.partition(". ")[0])
    return len(words) > 2 and words <= statement.words and not opposed(lesson.partition(". ")[0], statement.text)


def _on_wish(finding: Finding, statement: Statement, *, known: bool) -> Bearing:
    if skill := finding.subject.get("skill", "").casefold():
        named = re.search(rf"[/`]{re.escape(skill)}(?![\w/.-])|(?<![\w-]){re.escape(skill)} skill", statement.text)
        return "says" if named and not forbids(statement.text) else ""
    if known:
        return ""
    wish = finding.subject.get("phrase", "")
    words = (key_words(" ".join(finding.terms)) & key_words(wish) or key_words(wish)) - _CHATTER
    own = statement.words - _CHATTER
    if "use" in statement.words or "use" in key_words(wish):
        agrees = agrees_on_tool(wish, statement) if len(words) <= 4 and len(own) <= 8 else None
        if agrees is not None:
            return "says" if agrees else "contradicts"
    shared = len(words & own)
    if shared < 2 or shared < _OF_THE_WISH * len(words) or shared < _OF_THE_SENTENCE * len(own):
        return ""
    # "Why aren't we using X?" asks for X.
    asked = re.sub(r"(?i)\b(?:why |should|could|can|would|did)\w*(?: not|n['’]t)\b", "", wish)
    return "contradicts" if opposed(asked, statement.text) else "says"


def _on_refusal(finding: Finding, statement: Statement) -> Bearing:
    command, by = finding.subject.get("command", ""), finding.subject.get("by")
    stance = stance_on_command(statement, command) if by != "hook" else ""
    if stance == "prescribes" and statement.is_rule and " " in command:
        return "contradicts" if by == "person" else "misleads" if by == "rule" else ""
    return "says" if stance == "forbids" else ""


def _corrects(finding: Finding, statement: Statement) -> bool:
    """It says that the path is not there, or names the right one and rules the wrong one out."""
    wrong, right = (f"`{finding.subject.get(key, '').casefold()}`" for key in ("path", "correct_path"))
    if wrong not in statement.text:
        return False
    denied = f" no {wrong}" in statement.text or f"{wrong} does not exist" in statement.text
    return denied or (right in statement.text and forbids(statement.text))


def _on_failure(finding: Finding, statement: Statement) -> Bearing:
    terms, fix = finding.terms, finding.subject.get("fix")
    if fix and len(terms) == 2 and terms[1] == fix:
        failing, working = (stance_on_command(statement, command) for command in terms)
        if failing == "forbids" or (working == "prescribes" and statement.is_rule):
            return "says"
        return "misleads" if failing == "prescribes" and not working and replaceable(finding) else ""
    named = [term for term in terms if _names(statement.text, term)]
    if finding.subject.get("category") == "lint":
        return "says" if len(named) > 1 and statement.is_rule else ""
    if named and statement.is_rule:
        named = [term for term in terms if term in named or _names(statement.heading, term)]
    # "commit" adds nothing to "git commit", and one command alone has many rules about it.
    distinct = [term for term in terms if not any(term != other and term in other.split() for other in terms)]
    specific = len(distinct) > 1 or any(mark in term for term in terms for mark in "._")
    if not specific or len(named) < len(terms):
        return ""
    return "says" if _WARNS.search(statement.text) or (statement.is_rule and not statement.line.code) else ""


def replaceable(finding: Finding) -> bool:
    """Whether the command that works takes the place of the one that fails, for everyone."""
    return finding.remedy == "instructions" and f", not `{finding.terms[0]}`" in finding.lesson


def _names(text: str, term: str) -> bool:
    """As a word of its own; a long one may also be part of a compound, or lack its plural."""
    term = term.casefold()
    if term.isalpha() and len(term) > 6:
        return term.removesuffix("s") in text
    return term in text and bool(re.search(rf"(?<![\w-]){re.escape(term)}(?![\w-])", text))
