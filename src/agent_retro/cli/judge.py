from __future__ import annotations

import click
import msgspec

from agent_retro.audit.leading import all_findings
from agent_retro.cli.judging import topics
from agent_retro.cli.options import json_option, read_input
from agent_retro.cli.scope import reads_history
from agent_retro.findings.observations import dropped_ids
from agent_retro.findings.retrospective import find_observed
from agent_retro.history.history import History
from agent_retro.judge.answers import MAX_ANSWER_BYTES, read_answer, take_answer, take_back
from agent_retro.judge.consent import Consent, keep_consent
from agent_retro.judge.pages import count_pages, sending_filter
from agent_retro.retrospective.fixes import refusals
from agent_retro.views.judgment import notes_lines, outcome_lines
from agent_retro.views.output import print_result


@click.command()
@click.option("--file", "source", metavar="FILE", help="The answer to a page of `retro digest --unread`; - for stdin.")
@click.option("--restore", metavar="ID", help="Bring back a finding that the judge dropped.")
@click.option("--ask-again", is_flag=True, help="Take back an always or a never to sending this project's pages.")
@json_option
@reads_history(own_session=False)
def command(history: History, source: str | None, restore: str | None, ask_again: bool, as_json: bool) -> None:
    """Check and keep a model's answer to a page. Without one, list what the judge saw once and what it dropped.

    \b
    Examples:
      retro judge --file answer.json
      retro judge --restore f-1a2b3c
    """
    if restore:
        take_back(history, restore)
    if ask_again:
        keep_consent(history.project, Consent())
    about_rules = [finding for finding in all_findings(history) if finding.kind == "rule"]
    if source:
        outcome = take_answer(history, read_answer(read_input(source, MAX_ANSWER_BYTES)), topics(), about_rules)
        pages, findings = count_pages(history, topics()), find_observed(history)
        accepted = [finding for finding in findings if finding.id in outcome.accepted]
        outcome.notes += map(sending_filter(), refusals(history, accepted))
        print_result(
            as_json, {**msgspec.structs.asdict(outcome), "pages": pages}, *outcome_lines(outcome, findings, pages)
        )
        return
    pages, findings = count_pages(history, topics()), [*about_rules, *find_observed(history)]
    names = dropped_ids(findings)
    lists = {
        "dropped": [finding for finding in findings if finding.id in names],
        "seen_once": [finding for finding in findings if finding.seen_once and finding.id not in names],
    }
    listed = {name: [{"id": found.id, "title": found.title} for found in rows] for name, rows in lists.items()}
    print_result(as_json, {"pages": pages, **listed}, *notes_lines(pages, **lists))
