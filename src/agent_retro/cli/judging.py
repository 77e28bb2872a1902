"""The --judge options, and the question that plain `retro` asks. The judge is imported only when it is needed."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

import click

from agent_retro.base.text import count
from agent_retro.cli.options import is_attended, together
from agent_retro.cli.scope import current_session
from agent_retro.history.history import History
from agent_retro.views.output import echo, print_result, remark

if TYPE_CHECKING:
    from agent_retro.judge.judging import Judgment
    from agent_retro.judge.pages import Page
    from agent_retro.judge.topics import Topic

CONFIGURED = "auto"
_AGENT_VARIABLES = ("CLAUDECODE", "CODEX_SANDBOX", "COPILOT_CLI", "GEMINI_CLI", "CURSOR_AGENT", "OPENCODE", "QWEN_CODE")
_ANSWERS = {"y": "yes", "n": "no", "a": "always"}
_judge_option = partial(click.option, "--judge", is_flag=False, flag_value=CONFIGURED, metavar="[claude|codex|ADDRESS]")

judge_options = together(
    _judge_option(
        help="First send the unread messages and recurring failures, redacted, to a model that reads them for lessons."
    ),
    click.option("--judge-model", metavar="NAME", help="The model for --judge."),
    click.option("--judge-preview", is_flag=True, help="Print what --judge would send, and send nothing."),
)
page_options = together(
    click.option("--digest", is_flag=True, help="Print a page about it for a model, which `retro judge` answers."),
    _judge_option(help="Send that page, redacted, to a model, and keep what its answer proves."),
)


def hand_over(history: History, page: Page, backend: str | None, as_json: bool) -> None:
    """Print the page, or with a back end have it answered."""
    from agent_retro.findings.retrospective import find_observed
    from agent_retro.judge.judging import judge_page
    from agent_retro.judge.settings import judge_settings
    from agent_retro.views.judgment import accepted_lines, judgment_json

    if backend:
        judgment = judge_page(history, page, judge_settings("" if backend == CONFIGURED else backend), remark)
        findings = find_observed(history)
        fields, text = judgment_json(judgment, findings), accepted_lines(judgment.outcome, findings, page.skill)
    else:
        fields, text = {"page": page.id, "tokens": page.tokens, "markdown": page.markdown}, [page.markdown]
    print_result(as_json, fields, *text)


def topics() -> list[Topic]:
    """What the judge is asked after the history."""
    from agent_retro.audit.topic import RULES

    return [RULES]


def run_judge(history: History, backend: str = CONFIGURED, model: str = "") -> Judgment:
    from agent_retro.judge.judging import judge
    from agent_retro.judge.settings import judge_settings
    from agent_retro.retrospective.fixes import refusals

    settings = judge_settings("" if backend == CONFIGURED else backend, model)
    return judge(history, topics(), settings, remark, refusals)


def show_preview(history: History, as_json: bool) -> None:
    from agent_retro.judge.judging import preview
    from agent_retro.judge.settings import judge_settings

    text = preview(history, topics(), judge_settings())
    print_result(as_json, {"preview": text}, text or "Nothing is unread, so nothing would be sent.")


def may_read(history: History) -> bool:
    """Asks whether to send what is unread. Only a person at a terminal can say yes, now or for good."""
    under_agent = current_session() or any(map(os.environ.get, _AGENT_VARIABLES))
    if under_agent or not is_attended():
        return False
    from agent_retro.judge.consent import keep_consent, read_consent
    from agent_retro.judge.unread import count_unread

    consent, unread = read_consent(history.project), count_unread(history)
    if consent.never or not unread.messages:
        return False
    from agent_retro.judge.backends import JudgeError, choose_backend
    from agent_retro.judge.settings import judge_settings

    settings = judge_settings()
    try:
        backend = choose_backend(settings)
    except JudgeError:
        return False
    own = not (history.scope.sources or history.scope.all_projects)
    if own and backend.key in consent.always:
        return True
    messages, tokens = count(unread.messages, "unread message"), round(min(unread.tokens, settings.budget), -2)
    echo(f"\nA model can look for lessons in {messages}, your failures and rules: about {tokens:,} tokens.")
    answer = _asked(f"Send them, redacted, to {backend.name}?", ["yes", "no", *["always"] * own, "never"])
    if answer in ("always", "never"):
        consent.always, consent.never = [*consent.always, *[backend.key] * (answer == "always")], answer == "never"
        keep_consent(history.project, consent)
        echo("Kept for this project. `retro judge --ask-again` takes it back.")
    return answer in ("yes", "always")


def _asked(question: str, choices: list[str]) -> str:
    """Anything but a choice or its first letter is a no."""
    try:
        typed = click.prompt(f"{question} [{'/'.join(choices)}]", default="no", show_default=False, prompt_suffix=" ")
    except click.Abort:
        echo()
        return "no"
    answer = _ANSWERS.get(word := str(typed).strip().lower(), word)
    return answer if answer in choices else "no"
