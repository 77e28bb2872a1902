from __future__ import annotations

import click

from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.retrospective.closing import close, closing_of
from agent_retro.views.closing import closed_text, report_text
from agent_retro.views.output import print_result


@click.command()
@click.option(
    "--defer", "reasons", nargs=2, multiple=True, metavar="ID WHY", help="Say why a proposal or a finding waits."
)
@click.option("--dry-run", is_flag=True, help="Print the report, and write nothing.")
@json_option
@reads_history(required=False, own_session=False)
def command(history: History, reasons: tuple[tuple[str, str], ...], dry_run: bool, as_json: bool) -> None:
    """Close the retrospective with a dated report.

    If a proposal was applied, the next retrospective shows only findings with new evidence, and those deferred.

    \b
    Examples:
      retro finish
      retro finish --defer f-1a2b3c 'Waits for the new linter.'
    """
    closing = closing_of(history, dict(reasons)) if dry_run else close(history, dict(reasons), report_text)
    fields = {
        "report": None if dry_run else closing.path,
        "text": report_text(closing),
        "advanced": not dry_run and not closing.held_back,
        "held_back": "it was a dry run" if dry_run else closing.held_back or None,
        "routes": closing.routes,
        "sessions": len(closing.sessions),
        "applied": [proposal.id for proposal in closing.applied],
        "deferred": [proposal.id for proposal in closing.waiting],
    }
    tried = f"{fields['text']}\nThis was a dry run, and nothing was written."
    print_result(as_json, fields, tried if dry_run else closed_text(closing))
