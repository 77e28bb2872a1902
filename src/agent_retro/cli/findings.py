from __future__ import annotations

import click

from agent_retro.cli.judging import CONFIGURED, judge_options, may_read, run_judge, show_preview
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.findings.ranking import PAGE_PLACES
from agent_retro.history.history import History
from agent_retro.retrospective.page import gather_page
from agent_retro.views.output import echo, print_json
from agent_retro.views.page import page_json, page_lines


@click.command()
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    help=f"So many findings. Above {PAGE_PLACES}, weaker candidates follow. [default: {PAGE_PLACES}]",
)
@judge_options
@json_option
@reads_history
def command(
    history: History, limit: int | None, judge: str | None, judge_model: str | None, judge_preview: bool, as_json: bool
) -> None:
    """The retrospective: what keeps going wrong, best first. `retro` alone runs it.

    \b
    Examples:
      retro
      retro findings --since 2w --limit 20
      retro findings --judge
    """
    if judge_preview:
        show_preview(history, as_json)
    elif judge is not None:
        _show_judged(history, limit, judge, judge_model or "", as_json)
    elif judge_model:
        raise click.UsageError("--judge-model needs --judge.")
    else:
        show_page(history, limit, as_json)
        if not as_json and may_read(history):
            _show_judged(history, limit, CONFIGURED, "", as_json=False)


def show_page(history: History, limit: int | None = None, as_json: bool = False) -> None:
    page = gather_page(history, limit)
    if as_json:
        print_json(page_json(page))
    else:
        echo("\n".join(page_lines(page)))


def _show_judged(history: History, limit: int | None, backend: str, model: str, as_json: bool) -> None:
    from agent_retro.views.judgment import judgment_json, judgment_lines

    judgment = run_judge(history, backend, model)
    page = gather_page(history, limit)
    if as_json:
        print_json(page_json(page) | {"judge": judgment_json(judgment, page.selection.dropped)})
    else:
        echo("\n".join(page_lines(page, ["", *judgment_lines(judgment)])))
