"""Groups requests by their theme, which gives a finding its title, its lesson and a lasting id."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterator, Sequence

from agent_retro.findings.words.groups import Group, most_telling, occasions, sessions_of
from agent_retro.findings.words.lessons import as_order, offer_skill, plainest, unasked
from agent_retro.findings.words.quoting import RESTATED, listed, titled
from agent_retro.findings.words.requests import Message, Request
from agent_retro.findings.words.specifics import asked_steps, specifics
from agent_retro.findings.words.stance import RULE, firmness, is_lasting
from agent_retro.signals.words.themes import PASTED_REVIEWS, Theme, declines, themes

TOGETHER = 0.5
"""Two preferences are one when this share of the rarer one's sentences state the other too."""
ORDER_KEYS = 6
ORDER_CHARACTERS = 160
ORDER_MESSAGE_CHARACTERS = 600
"""An order has no more key words than this, in a sentence and a message of no more than these."""
ERRAND_CHARACTERS = 250
ONE_STEP_SHARE = 0.25
ONE_STEP_WEIGHT = 0.6
"""A single step is typed as fast as a skill's name. It counts for less, and only if this share of sessions ask."""
RED_CHECKS = "red-checks"
RED_IN_CI = "After you push, wait for CI and look into what fails before you report the work as done."

Members = dict[str, list[Request]]


def theme_members(requests: Sequence[Request], claimed: set[Request], *, small: bool) -> Members:
    """The requests of each theme that recurs, in the table's order.

    What fits such a theme is added to `claimed`, evidence or not, and so is what was taken back.
    """
    asked = _asked(requests, claimed, small=small)
    recurring = {name: members for name, members in asked.items() if _recurs(themes()[name], members, small)}
    for name, members in asked.items():
        if (whole := themes()[name].part_of) in recurring:
            claimed.update(members)
            recurring.pop(name, None)
            # Only a routine's parts are evidence of the whole: "run the tests" does not show that they failed.
            recurring[whole] = recurring[whole] + members * (themes()[whole].kind == "routine")
    claimed.update(request for members in recurring.values() for request in members)
    return recurring


def pasted_reviews(messages: Sequence[Message]) -> Iterator[Group]:
    """A reviewer's findings that people carry over by hand, known by their shape."""
    members = [Request(message, message.review, message.review) for message in messages if message.review]
    if _recurs(themes()[PASTED_REVIEWS], members, small=False):
        yield _group(PASTED_REVIEWS, members)


def theme_groups(recurring: Members, others: Sequence[Group], sessions: int, *, small: bool) -> Iterator[Group]:
    """A sentence is evidence of one finding: of one of the `others`, or else of the first theme that it fits."""
    taken = {request.said for group in others for request in group.requests}
    for name, members in recurring.items():
        free = [request for request in members if request.said not in taken]
        if not _recurs(themes()[name], free, small):
            continue
        group = _group(name, free)
        if themes()[name].parts and "\n" not in group.subject.get("steps", "\n"):
            if len(sessions_of(free)) < ONE_STEP_SHARE * sessions:
                continue
            group.confidence *= ONE_STEP_WEIGHT
            group.title = titled(group.title.partition(": ")[0], most_telling(free, group.examples)[0].clause)
        taken.update(request.said for request in free)
        for other, theirs in recurring.items():
            if other != name and _said_together(group, themes()[other], theirs, members):
                group.subject["note"] = f"The same sentences often ask for this too: {themes()[other].lesson}"
        yield group


def faint_theme_groups(requests: Sequence[Request]) -> Iterator[Group]:
    """The themes that these requests, which no other finding shows, ask for on two occasions."""
    taken: set[tuple[Message, str]] = set()
    for name, members in _asked(requests, set(), small=False).items():
        theme, free = themes()[name], [request for request in members if request.said not in taken]
        # To commit twice is no routine.
        if len(occasions(free)) >= 2 and not theme.parts and not theme.part_of and not theme.orders:
            taken.update(request.said for request in free)
            yield dataclasses.replace(_group(name, free), faint=True)


def _asked(requests: Sequence[Request], claimed: set[Request], *, small: bool) -> Members:
    """The evidence for each theme. What fits one and is no evidence is added to `claimed`."""
    fitting: Members = collections.defaultdict(list)
    declined: Members = collections.defaultdict(list)
    overruled: Members = collections.defaultdict(list)
    for request, name in ((one, name) for one in requests if one not in claimed for name in one.themes):
        if declines(request.concepts, name):
            declined[name].append(request)
        else:
            fitting[name].append(request)
            overruled[themes()[name].opposite].append(request)
    asked: Members = {}
    for name in (name for name in themes() if name in fitting):
        standing = _standing(fitting[name], declined[name], overruled[name])
        asked[name] = _evidence(themes()[name], [one for one in standing if not _is_talk(one, name)], small)
        claimed.update(set(fitting[name]).difference(asked[name]))
    return asked


def _is_talk(request: Request, name: str) -> bool:
    """The words are the product's own nouns: they come in a longer message, and the agent does nothing of the sort."""
    return name in request.message.belied and len(request.message.step.text) > ORDER_CHARACTERS


def _with_local_failures(group: Group) -> Group:
    """Where people name no linter and no test, and the agent runs none in answer, no local check would have told."""
    local = [one for one in group.requests if one.has("lint", "test") or RED_CHECKS not in one.message.belied]
    share = len(sessions_of(local)) / len(sessions_of(group.requests))
    if share <= 0.5:
        return dataclasses.replace(group, lesson=RED_IN_CI)
    if _recurs(themes()[RED_CHECKS], local, small=False):
        return dataclasses.replace(group, requests=local)
    return dataclasses.replace(group, confidence=group.confidence * share)


def _said_together(group: Group, theme: Theme, theirs: Sequence[Request], ours: Sequence[Request]) -> bool:
    if group.kind != "preference" or theme.kind != "preference" or not theme.lesson or len(theirs) > len(ours):
        return False
    shared = {request.said for request in ours}.intersection(request.said for request in theirs)
    return len(shared) >= TOGETHER * len(theirs)


def _evidence(theme: Theme, members: list[Request], small: bool) -> list[Request]:
    """Without talk about the matter, and without requests that come too early to show what the title says."""
    members = [request for request in members if request.sentence not in request.message.review]
    if theme.orders:
        members = [request for request in members if _is_plain_order(request) or firmness(request) == RULE]
    if theme.place == "opening":
        return [request for request in members if request.message.opening]
    if theme.place == "later":
        return [request for request in members if not request.message.opening or _follows_work(request)]
    if theme.place == "any":
        return members
    after = [request for request in members if _follows_work(request)]
    if theme.chore and _is_chore(theme, members):
        return [request for request in members if _follows_work(request) or _is_errand(request)]
    # Where it has twice come after the agent's work, the other times are likely to be about earlier work too.
    return members if len(occasions(after)) >= 2 and not _recurs(theme, after, small) else after


def _follows_work(request: Request) -> bool:
    """The agent has left it out, or the person expects that it would: "…and update the docs accordingly"."""
    return request.message.work == "code" or request.has("rider") or firmness(request) == RULE


def _is_errand(request: Request) -> bool:
    """The session was opened for this, and for little else."""
    message = request.message
    return not message.work and not _follows_work(request) and len(message.step.text) <= ERRAND_CHARACTERS


def _is_plain_order(request: Request) -> bool:
    """Talk about commits, in a product that deals in them, is longer, supposes things, or asks a real question."""
    sentence = [one for one in request.message.requests if one.sentence == request.sentence]
    return (
        len(request.keys) <= ORDER_KEYS
        and len(request.sentence) <= ORDER_CHARACTERS
        and len(request.message.step.text) <= ORDER_MESSAGE_CHARACTERS
        and not any(one.has("suppose", "wonder") for one in sentence)
        and (request.asks or not any(one.has("question") for one in sentence))
    )


def _recurs(theme: Theme, members: Sequence[Request], small: bool) -> bool:
    stated = any(firmness(request) == RULE for request in members)
    enough = 2 if stated or (small and theme.kind != "routine" and not _is_chore(theme, members)) else theme.sessions
    return len(sessions_of(members)) >= enough and len(occasions(members)) >= 2


def _is_chore(theme: Theme, members: Sequence[Request]) -> bool:
    """People open sessions for it, so it is a job of its own and no omission of the agent's."""
    return bool(theme.chore) and len(sessions_of(filter(_is_errand, members))) * 2 >= len(sessions_of(members))


def _group(name: str, members: list[Request]) -> Group:
    theme = themes()[name]
    parts = [part for part, other in themes().items() if other.part_of == name]
    group = Group(name, theme.kind, theme.title, members, theme.weight, theme.lesson, theme.terms)
    group.examples, group.trigger = theme.examples, theme.trigger or {"asks": [name, *parts]}
    rules = [request for request in members if firmness(request) == RULE and not request.has("question")]
    if len(sessions_of(rules)) * 2 >= len(sessions_of(members)):
        # People's own rule is more exact than the theme's.
        rule = most_telling(rules)[0].clause
        return dataclasses.replace(group, kind="preference", title=titled(RESTATED, rule), lesson=rule, confidence=1.0)
    named = specifics(theme, members)
    if theme.chore and _is_chore(theme, members):
        group.title = theme.chore.title.format(named or theme.chore.default)
        group.quoted = most_telling(list(filter(_is_errand, members)))[:2]
        steps = [step.format(named or theme.chore.default) for step in theme.chore.steps]
        return offer_skill(group, steps, theme.chore.skill)
    if theme.kind == "routine":
        steps = asked_steps(theme, members) or theme.steps or [as_order(plainest(members))]
        group.title = theme.title.format(listed([step.rstrip(".").lower() for step in steps]))
        return offer_skill(group, [*steps, *([theme.specific.format(named)] if named else [])], theme.skill or name)
    group.lesson = theme.specific.format(named) if named else theme.lesson or unasked(plainest(members))
    return _with_local_failures(group) if name == RED_CHECKS else group


def _standing(asked: list[Request], declined: Sequence[Request], overruled: Sequence[Request]) -> list[Request]:
    """Without what a person asked before they made a rule of the opposite.

    "Not this time" takes nothing back, and neither does a rule about a special case, such as "never commit to main".
    """
    holders = collections.Counter(key for request in asked for key in set(request.keys))
    general = [request for request in declined if all(holders[key] * 2 >= len(asked) for key in request.keys)]
    against = sorted([*general, *overruled], key=lambda request: request.message.time)
    reversed_at = {request.message.person: request.message.time for request in against if is_lasting(request)}
    return [request for request in asked if request.message.time >= reversed_at.get(request.message.person, 0)]
