"""What a wording may not do, whoever gives it: stand in for one, get round a check, or borrow another's evidence."""

from __future__ import annotations

import re

from agent_retro.base.errors import RetroError
from agent_retro.findings.model import Finding
from agent_retro.findings.safety import way_round
from agent_retro.language.wording import key_words
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.request import Request

_PLACEHOLDER = re.compile(
    r"[\W\d_]*|<[^<>]*>|\{+[^{}]*\}+|\[[^\[\]]*\]|\$\w+|(?-i:TEXT|LESSON)|(?:todo|tbd|fixme)\b[:.\s].{0,40}"
    r"|todo|tbd|fixme|x{3,}|n/a|placeholder|lorem ipsum.*|step \w{1,5}|one general line"
    r"|(?:your|the|some|a) (?:own )?(?:lesson|rule|text|wording|steps?)(?: goes)?(?: here)?",
    re.I,
)
_UNFILLED = re.compile(r"(?:=|-\w+ )['\"]?…")
_SAYS_LITTLE = key_words("use run make keep first instead before after work agent project file command fail only")
_CLOSE_IN_MEANING = 0.2


def is_placeholder(text: str) -> bool:
    """Whether it stands in for a wording, as in a command that was copied unchanged."""
    return bool(_PLACEHOLDER.fullmatch(text.strip(" .'\"`“”")))


def lacks_value(text: str) -> bool:
    return "=…" in text or any(map(_UNFILLED.search, re.findall(r"`[^`]*`", text)))


def check_safe(request: Request) -> None:
    """An agent's habit of overriding a check is no lesson. Only a person who asks for it in so many words makes one."""
    texts = [request.lesson, *request.steps, *(edit.new or "" for edit in request.edits)]
    if (request.lesson and is_placeholder(request.lesson)) or any(map(is_placeholder, request.steps)):
        raise RetroError("That is a placeholder. Say what the agent should do; `retro review` asks for the wording.")
    if any(is_placeholder(edit.new) and re.search(r"…|\.\.\.|\w", edit.new) for edit in request.edits if edit.new):
        raise RetroError("An edit's new text is a placeholder. Give the line as it should read.")
    if any(map(lacks_value, texts)):
        raise RetroError("The wording still has … in place of a value. Fill it in, or say where the value is kept.")
    asked = [cited.quote for cited in request.evidence if cited.by == "person"]
    allowed = {way_round(text).casefold() for text in (*asked, *(edit.old for edit in request.edits))}
    for way in map(way_round, [*texts, request.how_to_apply]):
        if way and way.casefold() not in allowed:
            raise RetroError(
                f"This tells the agent to get round a safety check ({way}), which retro does not write. "
                "Say how to mend the cause, or to ask first."
            )


def is_about(request: Request, finding: Finding | None, earlier: Proposal | None) -> bool:
    """Whether a lesson is still about the evidence that it took over from a finding, or from an earlier wording."""
    if request.edits or not request.evidence:
        return True
    known = [cited.quote for cited in request.evidence]
    known += [finding.title, finding.lesson, finding.cause, finding.advice, *finding.steps] if finding else []
    known += [earlier.request.lesson] if earlier and earlier.request and earlier.evidence else []
    if (key_words(request.lesson) - _SAYS_LITTLE) & key_words(" ".join(known)):
        return True
    from agent_retro.language.meaning import embed

    lesson, *others = embed([request.lesson, *filter(None, known)])
    return any(lesson @ other >= _CLOSE_IN_MEANING for other in others)
