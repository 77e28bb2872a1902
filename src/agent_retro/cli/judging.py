"""The --judge options, and what they do to a list of findings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.views.output import echo, print_json, remark

if TYPE_CHECKING:
    from agent_retro.findings.judge.judging import Judgment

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
    """Adds `judge`, `judge_model` and `judge_preview`: the fields of a `JudgeRequest`."""
    for option in reversed(_OPTIONS):
        option(command)
    return command


@dataclass(frozen=True)
class JudgeRequest:
    backend: str | None = None
    model: str | None = None
    preview: bool = False

    def __post_init__(self) -> None:
        if self.model and self.backend is None:
            raise click.UsageError("--judge-model needs --judge.")

    def run(self, history: History, findings: Sequence[Finding]) -> Judgment | None:
        """None unless a judge was asked for."""
        if self.backend is None:
            return None
        from agent_retro.findings.judge.judging import judge
        from agent_retro.findings.judge.settings import judge_settings

        settings = judge_settings("" if self.backend == _CONFIGURED else self.backend, self.model or "")
        return judge(history, findings, settings, remark)

    def show_preview(self, history: History, findings: Sequence[Finding], as_json: bool) -> None:
        from agent_retro.findings.judge.judging import preview
        from agent_retro.findings.judge.settings import judge_settings

        text = preview(history, findings, judge_settings())
        if as_json:
            print_json({"preview": text})
        else:
            echo(text)
