"""Asking about each item of a review, with one key for each answer."""

from __future__ import annotations

from collections.abc import Sequence

import click

from agent_retro.base.errors import RetroError
from agent_retro.cli.options import is_attended
from agent_retro.cli.rewording import reworded
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.routing import NoPlaceError
from agent_retro.retrospective import agenda
from agent_retro.retrospective.agenda import Item
from agent_retro.views.output import echo, page_width, styled
from agent_retro.views.review import changes_lines, item_text, keys_text, outcome_lines, places_text, unasked_lines
from agent_retro.views.suggestions import suggesting

_KEYS = {
    "a": ("approve", "write this change; `retro undo` takes it back"),
    "g": ("guard", "start the guard, and write the change if there is one"),
    "r": ("replace", "put it in place of the rule that it contradicts, and see it again"),
    "e": ("edit", "put it in your own words, and see it again before you decide"),
    "m": ("move", "put the line in another file: the team's, or one of your own"),
    "v": ("view", "every quote, and all that would be written"),
    "s": ("skip", "not now; the next review asks again"),
    "x": ("dismiss", "put it away, until it has happened much more"),
    "q": ("quit", "sum up what you decided; the next review asks about the rest"),
}


def pressed_key() -> str:
    """What was typed before the question showed is dropped, so that no key approves something unseen."""
    while not (key := click.getchar().strip().lower()):
        pass
    return key


def walk(history: History, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Review these proposals, and return them as they then stand."""
    items = [Item(proposal=proposal) for proposal in proposals]
    review(history, items)
    return [item.proposal for item in items if item.proposal]


def review(history: History, items: Sequence[Item]) -> None:
    """Ask about each, and say what changed, also after Ctrl-C. Without a terminal, only show them."""
    width = page_width()
    asked = [item for item in items if is_attended() and (not item.proposal or item.proposal.waiting)]
    try:
        for position, item in enumerate(items, 1):
            if any(earlier.applied for earlier in asked) and item in asked and not agenda.refresh(history, item):
                asked.remove(item)
                echo(styled(f"── {position} of {len(items)} was mended by an earlier change\n", "faint"))
                continue
            agenda.prepare(history, item)
            if len(items) > 1:
                echo(styled(f"── {position} of {len(items)} ".ljust(min(width, 60), "─"), "faint"))
            echo(item_text(history, item, width, whole=not (is_attended() or item.finding or item.rules)) + "\n")
            if item in asked and not _decide(history, item, width):
                break
    finally:
        echo("\n".join(changes_lines(history, asked, width) if asked else unasked_lines(items)))


def _decide(history: History, item: Item, width: int) -> bool:
    """Whether to go on. No key is the default, so a stray Enter approves nothing."""
    key = ""
    while not item.settled and key not in ("s", "q"):
        keys = _offered(item)
        echo(keys_text(keys, width))
        if (key := pressed_key()) not in keys:
            echo("\n".join(f"  {key}  {_KEYS[key][0]:<8} {_KEYS[key][1]}" for key in keys))
            continue
        try:
            _act(history, item, key)
            if key in "remv":
                echo(f"\n{item_text(history, item, width, whole=key == 'v')}\n")
        except RetroError as error:
            echo(styled(suggesting(str(error)), "bad"))
            if key == "e":
                echo(
                    "Your edit was not taken: [e] edits it again."
                    + " The change above still stands." * bool(item.proposal)
                )
    echo("\n".join([*outcome_lines(history, item, width), ""]))
    return key != "q"


def _act(history: History, item: Item, key: str) -> None:
    if key in "ag" and item.proposal:
        agenda.approve(history, item)
    if key == "m":
        _move(history, item)
    elif key == "e" and item.request:
        try:
            agenda.reword(history, item, reworded(load_instructions(history.project), item.request))
        except NoPlaceError:
            echo("This is about your own set-up or wishes, but the agent has no private file for one project.")
            _move(history, item)
    elif act := {"g": agenda.guard, "r": agenda.replace_rules, "s": agenda.skip, "x": agenda.dismiss}.get(key):
        act(history, item)


def _move(history: History, item: Item) -> None:
    places = agenda.places(history, item)
    echo(places_text(places))
    drafts = {str(number): draft for number, draft in enumerate(places.values(), 1)}
    if (chosen := drafts.get(pressed_key())) and chosen.request:
        agenda.reword(history, item, chosen.request)


def _offered(item: Item) -> dict[str, str]:
    request = item.request
    possible = {
        "a": item.proposal,
        "g": item.guard,
        "r": item.contradicts,
        "e": request,
        "m": request and request.lesson and not (request.edits or request.steps),
        "x": item.finding or item.rules or item.proposal,
    }
    keys = {key: word for key, (word, _) in _KEYS.items() if possible.get(key, True)}
    return keys | {"g": "approve + guard"} if item.proposal and item.guard else keys
