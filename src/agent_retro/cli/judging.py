"""The --judge options, and the page that they give. The judge itself is imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from agent_retro.lessons.page import Page
from agent_retro.views.output import echo, print_json, remark
from agent_retro.views.page import page_json, page_lines

_CONFIGURED = "auto"
_OPTIONS = (
    click.option(
        "--judge",
        "judge",
        is_flag=False,
        flag_value=_CONFIGURED,
        metavar="[claude|codex|ADDRESS]",
        help="Send the best findings' redacted quotes to a model, which drops noise, merges, and words the lessons.",
    ),
    click.option("--judge-model", metavar="NAME", help="The model for --judge."),
    click.option("--judge-preview", is_flag=True, help="Print what --judge would send, and send nothing."),
)


def judge_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `judge`, `judge_model` and `judge_preview`."""
    for option in reversed(_OPTIONS):
        option(command)
    return command


def show_judged_page(page: Page, limit: int, backend: str, model: str, as_json: bool) -> None:
    from agent_retro.findings.judge.judging import judge
    from agent_retro.findings.judge.settings import judge_settings
    from agent_retro.views.judgment import judgment_json, judgment_lines

    settings = judge_settings("" if backend == _CONFIGURED else backend, model)
    judgment = judge(page.history, page.selection.shown, settings, remark)
    page.selection.shown = judgment.ruling.findings
    page.findings = page.selection.shown[:limit]
    if as_json:
        print_json(page_json(page) | {"judge": judgment_json(judgment)})
    else:
        echo("\n".join(page_lines(page, ["", *judgment_lines(judgment)])))


def show_preview(page: Page, as_json: bool) -> None:
    from agent_retro.findings.judge.judging import preview
    from agent_retro.findings.judge.settings import judge_settings

    text = preview(page.history, page.selection.shown, judge_settings())
    if as_json:
        print_json({"preview": text})
    else:
        echo(text)
