from __future__ import annotations

import click

from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.findings.retrospective import find_all
from agent_retro.history.history import History
from agent_retro.lessons.closing import close, closing_of
from agent_retro.views.closing import closed_text, report_text
from agent_retro.views.output import echo, print_json


@click.command()
@click.option(
    "--defer", "reasons", nargs=2, multiple=True, metavar="ID WHY", help="Say why a proposal or a finding waits."
)
@click.option("--dry-run", is_flag=True, help="Print the report, and write nothing.")
@json_option
@reads_history(required=False, own_session=False)
def command(history: History, reasons: tuple[tuple[str, str], ...], dry_run: bool, as_json: bool) -> None:
    """Close the retrospective with a dated report.

    If a proposal was applied, the next retrospective shows only findings with new evidence.

    \b
    Examples:
      retro finish
      retro finish --defer f-1a2b3c 'Waits for the new linter.'
    """
    findings, deferred = find_all(history), dict(reasons)
    closing = closing_of(history, findings, deferred) if dry_run else close(history, findings, deferred, report_text)
    if not as_json:
        echo(
            report_text(closing) + "\nThis was a dry run, and nothing was written." if dry_run else closed_text(closing)
        )
        return
    print_json(
        {
            "report": None if dry_run else closing.path,
            "text": report_text(closing),
            "advanced": not dry_run and not closing.held_back,
            "held_back": "it was a dry run" if dry_run else closing.held_back or None,
            "routes": closing.routes,
            "sessions": len(closing.sessions),
            "applied": [proposal.id for proposal in closing.applied],
            "deferred": [proposal.id for proposal in closing.waiting],
        }
    )
