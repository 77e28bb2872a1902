"""Commands written for another shell or system. A lesson names the slips that were made, and no others."""

from __future__ import annotations

import re

from agent_retro.findings.tools.advice import BSD, SHELLS, ZSH
from agent_retro.findings.tools.group import Group, Wording
from agent_retro.findings.tools.hits import code, listing
from agent_retro.signals.failures import Failure

_MAX_EXAMPLE = 40


def word_shell(group: Group) -> Wording:
    title, lesson, confidence = SHELLS[group.subject]
    slips: list[str] = []
    if group.subject == "zsh":
        example = "".join(group.commonest(_quoted_glob, 1))
        recurring = group.commonest(lambda failure: failure.subject, len(ZSH), least=2)
        slips = [ZSH[one] for one in recurring or group.commonest(lambda failure: failure.subject, 2)]
        slips = [slip.format(example=f" ({code(example)})" * bool(example)) for slip in slips]
    elif group.subject == "BSD tools":
        tools = group.commonest(_gnu_form, len(BSD))
        slips = [f"for `{tool}` {BSD[tool]}" for tool in tools]
        title = title.format(tools=listing([code(tool) for tool in tools[:3]]) or "GNU options")
    programs = group.commonest(lambda failure: failure.command.partition(" ")[0].rstrip("0123456789."), 1)
    values = {"slips": "; ".join(slips) or "keep to POSIX", "program": "".join(programs) or "python"}
    shared = group.subject in ("quoting", "inline script")
    return Wording(
        title.format(**values),
        confidence,
        lesson.format(**values),
        [group.subject.partition(" ")[0]],
        "instructions" if shared else "machine",
    )


def _quoted_glob(failure: Failure) -> str:
    word = failure.line.rpartition(": ")[2]
    if failure.subject != "zsh glob" or len(word) > _MAX_EXAMPLE:
        return ""
    flag = re.match(r"(?:-[\w-]+=)?", word)
    lead = flag[0] if flag else ""
    return f"{lead}'{word.removeprefix(lead)}'"


def _gnu_form(failure: Failure) -> str:
    """The key of `BSD` that a failure is about."""
    program, letter = failure.line.partition(":")[0], re.search(r" -- (\w)$", failure.line)
    candidates = (f"{program} -{letter[1]}" if letter else "", *(one for one in BSD if one.split()[0] == program))
    if letter and candidates[0] not in BSD:
        return ""
    return "timeout" if "timeout" in failure.line else next((one for one in candidates if one in BSD), "")
