"""A rule that is given for one occasion, such as a review or a release, is not broken on another."""

from __future__ import annotations

import re

from agent_retro.findings.model import Finding
from agent_retro.instructions.markdown import is_bullet
from agent_retro.instructions.model import Line

_OCCASION = re.compile(r"\b(review|releas|deploy|migrat|hotfix|incident|debug|triag|benchmark|translat)")
_CONDITION = re.compile(r"\W*(?:when|whenever|if|during|while|for)\b[^,:]*")


def other_occasion(finding: Finding, line: Line) -> str:
    """The heading or the words that confine the line to an occasion which most of the evidence is not about."""
    if finding.kind not in ("preference", "rework"):
        return ""
    for scope in (_condition(line), line.section[-1] if len(line.section) > 1 else ""):
        occasions = _OCCASION.findall(scope.casefold())
        # "Testing and review" is about testing too.
        if not occasions or (scope in line.section and re.search(r" and |[&,/]", scope)):
            continue
        quotes = [evidence.quote for evidence in finding.evidence]
        about = [any(occasion in text.casefold() for occasion in occasions) for text in (finding.title, *quotes)]
        if not about[0] and sum(about) * 2 <= len(quotes):
            return scope
    return ""


def _condition(line: Line) -> str:
    """How the paragraph that introduces the line's list begins, where that is with a condition."""
    earlier = [one for one in line.file.lines if one.section == line.section and one.number < line.number]
    prose = [one for one in earlier if not (one.heading or one.code or is_bullet(one.text) or one.text[0].isspace())]
    if not prose or not prose[-1].text.rstrip().endswith(":"):
        return ""
    numbers = {one.number for one in prose}
    first = next(one for one in reversed(prose) if one.number - 1 not in numbers)
    found = _CONDITION.match(first.text.casefold())
    return first.text[: found.end()].strip() if found else ""
