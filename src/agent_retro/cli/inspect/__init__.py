from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.text import count
from agent_retro.cli.inspect.study import Study
from agent_retro.cli.inspect.target import Target, find_session, read_target
from agent_retro.cli.judging import hand_over, page_options
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.proposals.model import Proposal
from agent_retro.skills.inspection import Inspection
from agent_retro.skills.log import Log
from agent_retro.skills.pages import session_page
from agent_retro.skills.proposing import propose_fixes
from agent_retro.skills.synthesis import synthesise
from agent_retro.views.output import print_result, remark
from agent_retro.views.proposal import proposal_json, proposal_text

BUDGET = 6000
LEAST_BUDGET = 1000


def _reads_target(command: Callable[..., Any]) -> Callable[..., Any]:
    """Runs before the history is opened, which must hold what it reads."""

    @functools.wraps(command)
    def with_target(*, target: tuple[str, ...], **others: Any) -> Any:
        return command(target=read_target(" ".join(target).strip() or "last"), **others)

    return with_target


@click.command()
@click.argument("target", metavar="[SESSION]", nargs=-1)
@click.option("--timeline", is_flag=True, help="The whole timeline.")
@click.option("--messages", is_flag=True, help="All that the person said.")
@click.option("--unused", is_flag=True, help="The installed skills that it did not use.")
@click.option("--skill", metavar="NAME", help="A skill's files, and its rules against what happened.")
@click.option("--text", is_flag=True, help="With --skill: its text as it was, with line numbers.")
@click.option(
    "--note", metavar="FILE", help="Check a finding and log it: a JSON file, - for stdin, or the JSON itself."
)
@click.option("--log", "show_log", is_flag=True, help="Read the whole log back.")
@click.option("--report", is_flag=True, help="The report, as Markdown.")
@click.option("--out", type=click.Path(dir_okay=False), help="With --report: also save it to this file.")
@click.option("--propose", is_flag=True, help="Turn the recommended fixes into proposals; writes none of your files.")
@click.option("--restart", is_flag=True, help="Set the log aside and start a new one.")
@click.option("--budget", type=click.IntRange(min=LEAST_BUDGET), default=BUDGET, show_default=True, help="In tokens.")
@click.option("--page", type=click.IntRange(min=1), default=1, help="Of a list that exceeds the budget.")
@page_options
@json_option
@_reads_target
@reads_history(required=False, own_session=False)
def command(
    history: History,
    target: Target,
    timeline: bool,
    messages: bool,
    unused: bool,
    skill: str | None,
    text: bool,
    note: str | None,
    show_log: bool,
    report: bool,
    out: str | None,
    propose: bool,
    restart: bool,
    budget: int,
    page: int,
    digest: bool,
    judge: str | None,
    as_json: bool,
) -> None:
    """Study one session: where work was done twice, and what change to a skill would have prevented it.

    SESSION is an id or its beginning, a transcript's path, `last`, or a description in words.

    \b
    A note has one of these forms. Any note may name an earlier one in "replaces".
      {"kind": "event", "pattern": "correction", "steps": [14], "quote": "…", "text": "…"}
      {"kind": "went well", "steps": [9], "text": "…"}
      {"kind": "rule", "skill": "…", "line": 12, "followed": false, "steps": [9], "text": "…"}
      {"kind": "skipped", "skill": "…", "task": "fix", "steps": [14], "text": "…"}
      {"kind": "fix", "title": "…", "skill": "…", "root_cause": "…", "t1": [14], "t2": 6,
       "t3": {"step": 1, "quote": "…"}, "after_line": 12, "text": "…", "risk": "…", "test": "…"}
      {"kind": "withdraw", "replaces": "c14", "text": "…"}
      {"kind": "summary", "text": "…"}

    \b
    Examples:
      retro inspect last
      retro inspect 3f9a21c0 --skill deploy
      retro inspect 3f9a21c0 --report
    """
    forms = (timeline, messages, unused, skill, note is not None, show_log, report, propose, restart, digest, judge)
    if sum(map(bool, forms)) > 1:
        raise click.UsageError(
            "Give only one of --timeline, --messages, --unused, --skill, --note, --log, --report, --propose, "
            "--restart, --digest and --judge."
        )
    if (text and not skill) or (out and not report):
        raise click.UsageError("--text belongs to --skill, and --out to --report.")
    if not target.name:
        _say_empty(None, as_json)
        return
    session = find_session(history, target)
    if session.partial:
        raise RetroError(
            f"Only excerpts of {session.short} came with a teammate's bundle. Give the path of its transcript."
        )
    log = Log(session.id)
    if restart and (aside := log.set_aside()):
        remark(f"The old log is kept as {aside}.")
    inspection = Inspection(history, session, log.texts)
    if inspection.empty:
        _say_empty(inspection, as_json)
        return
    study = Study(inspection, log, target.description, budget, page, as_json)
    if digest or judge:
        hand_over(history, session_page(inspection), judge, as_json)
    elif timeline:
        study.show_timeline()
    elif messages:
        study.show_messages()
    elif unused:
        study.show_unused()
    elif skill:
        (study.show_text if text else study.show_rules)(skill)
    elif note is not None:
        study.take_note(note)
    elif show_log:
        study.read_back()
    elif report:
        study.show_report(out)
    elif propose:
        _show_proposed(*propose_fixes(inspection, synthesise(inspection, study.log)), as_json)
    else:
        study.show_overview()


def _show_proposed(proposals: list[Proposal], notes: list[str], as_json: bool) -> None:
    names = " ".join(proposal.id for proposal in proposals)
    last = f"Nothing was written. To approve: retro apply {names}" if proposals else "No fix is recommended."
    text = "\n\n".join([*map(proposal_text, proposals), *notes, last])
    print_result(as_json, {"proposals": list(map(proposal_json, proposals)), "notes": notes}, text)


def _say_empty(inspection: Inspection | None, as_json: bool) -> None:
    message, bad_lines = "The session holds nothing to analyse.", inspection.bad_lines if inspection else 0
    if inspection and inspection.session.expired:
        message += " Its text is past the retention period."
    message += f" {count(bad_lines, 'malformed line')} could not be read." * bool(bad_lines)
    session = inspection and inspection.session.id
    print_result(as_json, {"session": session, "empty": True, "bad_lines": bad_lines, "message": message}, message)
