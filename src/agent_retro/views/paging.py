"""Lists cut to a token budget, for a model to read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from agent_retro.base.errors import RetroError
from agent_retro.base.text import count, estimate_tokens
from agent_retro.views.output import plain

Item = TypeVar("Item")

PAGE_FRAME_TOKENS = 200
"""Kept free on a page for its heading and its last line."""


def within_budget(build: Callable[[int], Item], text: Callable[[Item], str], budget: int, most: int) -> Item:
    """What `build` gives for the largest number of items, up to `most`, whose text fits."""
    built = build(most)
    while most and estimate_tokens(plain(text(built))) > budget - PAGE_FRAME_TOKENS // 2:
        most = most * 4 // 5
        built = build(most)
    return built


def page_of(items: Sequence[Item], text: Callable[[Item], str], budget: int, page: int) -> tuple[list[Item], int]:
    """The items on that page, and the number of pages."""
    pages: list[list[Item]] = [[]]
    used = 0
    for item in items:
        cost = estimate_tokens(plain(text(item))) + 1
        if pages[-1] and used + cost > budget - PAGE_FRAME_TOKENS:
            pages.append([])
            used = 0
        pages[-1].append(item)
        used += cost
    if page > len(pages):
        raise RetroError(f"There {'is' if len(pages) == 1 else 'are'} only {count(len(pages), 'page')}.")
    return pages[page - 1], len(pages)
