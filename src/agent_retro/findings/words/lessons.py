"""The wording of lessons that come from people's own sentences."""

from __future__ import annotations

import re
from collections.abc import Sequence

from agent_retro.findings.words.groups import Group, most_telling
from agent_retro.findings.words.quoting import shortened, without_links
from agent_retro.findings.words.requests import Request

LESSON_CHARACTERS = 160
STEPS_CHARACTERS = 200
_POLITE = re.compile(
    r"^(?:(?:please|pls|now|and|also|then|ok|okay|yes|so|just|let's|(?:can|could|would) (?:you|we))\b[ ,]*)+"
    r"|[ ,]*\b(?:please|pls|again)\W*$",
    re.I,
)
_NEEDS_APPROVAL = ("commit", "push", "merge", "deploy", "release", "remove")


def plainest(members: Sequence[Request]) -> Request:
    """The most telling of those that are put as an order, if any is."""
    telling = most_telling(members)
    return next((request for request in telling if is_order(request)), telling[0])


def is_order(request: Request) -> bool:
    return request.has("wish", "ban") and not request.has("wonder", "question", "remind")


def as_order(request: Request) -> str:
    """The clause without the courtesies around it, and without its full stop."""
    words = without_links(request.clause)
    return shortened(_POLITE.sub("", words).strip(" .,?!。？！") or words, LESSON_CHARACTERS)


def unasked(request: Request) -> str:
    """The lesson for something that people have to ask for."""
    if is_order(request) and request.language == "en":
        order = as_order(request)
        return f"{order[:1].upper()}{order[1:]}" + ("." if request.has("not") else ", without being asked.")
    lead = "Before you finish, ask yourself" if request.has("question") else "Do not make people say this again"
    return f"{lead}: “{shortened(without_links(request.clause), LESSON_CHARACTERS)}”"


def needs_approval(request: Request) -> bool:
    """To ask for such a step is to approve it, so no lesson may have the agent take it unasked."""
    return request.has(*_NEEDS_APPROVAL) and not request.has("not")


def offer_skill(group: Group, steps: Sequence[str], name: str = "", *, verbatim: bool = False) -> Group:
    """Makes the group a routine: a skill that the person starts. `verbatim` steps are the sentences of one prompt."""
    said = "; ".join(map(_in_passing, steps))
    advice = f"Make it a {f'/{name} ' if name else ''}skill that you start yourself"
    if takes_argument := any(re.search(r"\bN\b", step) for step in steps):
        advice += ", with N as its argument"
    if verbatim:
        advice += f": “{shortened(' '.join(steps), STEPS_CHARACTERS)}”"
    elif len(steps) == 1:
        advice += " and" if takes_argument else ","
        advice += " with this project's checks and conventions for it."
    elif len(said) > STEPS_CHARACTERS:
        advice += f", from the {len(steps)} steps that are typed each time."
    else:
        advice += f": {said}."
    group.kind, group.lesson = "routine", f"Only when asked: {shortened(said, STEPS_CHARACTERS)}."
    group.subject = {"steps": "\n".join(steps), "advice": advice}
    group.subject |= {"skill": name} if name else {}
    return group


def _in_passing(step: str) -> str:
    step = step.rstrip(".。")
    return step[0].lower() + step[1:] if step[1:2].islower() else step
