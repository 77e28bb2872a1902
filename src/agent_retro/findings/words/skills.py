"""Skills that exist and still have to be asked for."""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Iterator, Sequence

from agent_retro.findings.words.groups import Group, occasions, sessions_of
from agent_retro.findings.words.requests import Message, Request
from agent_retro.signals.skills import short_name

OCCASIONS = 3
_MENTION = re.compile(r"(?<![\w/.:~$<-])[/$]([a-z][a-z0-9]+(?:[:-][a-z0-9]+)*)(?![\w/:=(-]|\.\w)", re.A)
_NAMED = re.compile(r"\b([a-z][a-z0-9]+(?:[:-][a-z0-9]+)+)`? ?(?:skill|スキル|스킬|技能)", re.A)
_GATES = re.compile("commit|push|merge|ship|deploy|release|publish|share|send|delete|(?<![a-z])pr(?![a-z])")
"""Starting such a skill is the person's approval of what it does."""
_CLIENT_COMMANDS = frozenset({"autocompact", "clear", "compact", "copy", "exit", "goal", "loop", "model", "resume"})


def skill_groups(messages: Sequence[Message], requests: Sequence[Request]) -> Iterator[Group]:
    """A skill that people name in their sentences, or start by hand each time that the agent has finished.

    A skill that opens a session or is given arguments is being used as it was meant to be, and so is the next stage of
    a workflow ("proceed with /plan").
    """
    commands = [message for message in messages if message.step.tag == "command" and message.step.name]
    named = _named(requests, {short_name(message.step.name) for message in commands})
    started: dict[str, list[Request]] = collections.defaultdict(list)
    for message in commands:
        name, text = short_name(message.step.name), message.step.text
        if not message.opening and " " not in text and "review" not in name:
            started[name].append(Request(message, text, text))
    for name in sorted((named.keys() | started.keys()) - _CLIENT_COMMANDS):
        members = named[name] + started[name]
        if len(occasions(members)) < OCCASIONS or _GATES.search(name):
            continue
        in_words = len(sessions_of(named[name])) * 2 >= len(sessions_of(members))
        if in_words:
            title = f"The /{name} skill exists and still has to be asked for"
            lesson = f"Use the {name} skill whenever the task fits it, without being asked."
        else:
            title = f"/{name} is started by hand after the agent's work"
            lesson = f"Run the {name} skill when your work is finished, without being asked."
        confidence = 1.0 if named[name] else 0.5
        yield Group(f"skill {name}", "preference", title, members, confidence, lesson, [name], {"skill": name})


def _named(requests: Sequence[Request], known: set[str]) -> dict[str, list[Request]]:
    """By skill, the requests that ask for it: by its name, or by two words of that and the word "skill"."""
    marked_or_named = (one for one in requests if "/" in one.clause or "$" in one.clause or "skill" in one.concepts)
    asking = [request for request in marked_or_named if request.has("wish", "consult", "run", "follow", "skill")]
    asking = [request for request in asking if not request.has("ban", "update", "fix", "proceed")]
    named: dict[str, list[Request]] = collections.defaultdict(list)
    loose = []
    for request in asking:
        marked = _MENTION.findall(request.clause)
        # A lone word after a slash may as well be a folder or a route.
        names = [
            name for name in marked if short_name(name) in known or re.search("[:-]", name) or request.has("skill")
        ]
        for name in dict.fromkeys(map(short_name, names + _NAMED.findall(request.clause))):
            named[name].append(request)
        if not names and request.has("skill"):
            loose.append(request)
    by_words = {pair: name for name in sorted(known | named.keys()) for pair in itertools.pairwise(name.split("-"))}
    by_words |= {(name, "skill"): name for name in known | named.keys()}
    for request in loose:
        pairs = itertools.pairwise(request.clause.lower().split())
        if name := next((by_words[pair] for pair in pairs if pair in by_words), ""):
            named[name].append(request)
    return named
