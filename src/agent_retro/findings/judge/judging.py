"""One call of the judge for a retrospective."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import msgspec

from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import count, one_line
from agent_retro.findings.judge.backends import JudgeError, choose_backend
from agent_retro.findings.judge.docket import INSTRUCTIONS, make_docket
from agent_retro.findings.judge.settings import JudgeSettings
from agent_retro.findings.judge.verdicts import Ruling, Verdict, apply_verdicts, read_verdicts
from agent_retro.findings.judge.wording import keep_wording
from agent_retro.findings.model import Finding
from agent_retro.history.history import History


class Judgment(msgspec.Struct):
    ruling: Ruling
    """After a `failure` it holds the findings as they were."""
    backend: str = ""
    judged: int = 0
    """How many of the best findings the model saw."""
    cached: bool = False
    failure: str = ""


def judge(
    history: History, findings: Sequence[Finding], settings: JudgeSettings, announce: Callable[[str], None]
) -> Judgment:
    """`announce` is told what goes where before anything is sent. A judge that fails raises nothing."""
    judgment = Judgment(Ruling(list(findings)), cached=True)
    docket = make_docket(history, findings, settings.budget)
    try:
        if findings and not docket.findings:
            raise JudgeError("no finding fits within `budget` in [judge]")
        if not docket.findings:
            return Judgment(judgment.ruling)
        backend = choose_backend(settings)
        judgment.backend = backend.name

        def ask() -> list[Verdict]:
            judgment.cached = False
            announce(
                f"Sending {count(len(docket.findings), 'finding')} with {count(docket.quotes, 'redacted quote')} "
                f"(about {docket.tokens:,} tokens) to {backend.name}. --judge-preview shows the text."
            )
            return read_verdicts(backend.ask(docket.text), docket.findings)

        key = "\n".join([backend.name, *sorted(docket.text.split("\n"))])  # their order alone changes no verdict
        verdicts = history.cached("verdicts", key, list[Verdict], ask, by_sessions=False)
    except JudgeError as error:
        return Judgment(judgment.ruling, judgment.backend, failure=one_line(load_redactor().redact(str(error)), 240))
    judgment.ruling, judgment.judged = apply_verdicts(history, findings, verdicts), len(docket.findings)
    keep_wording(history, (finding for finding in judgment.ruling.findings if finding.id in judgment.ruling.reworded))
    return judgment


def preview(history: History, findings: Sequence[Finding], settings: JudgeSettings) -> str:
    """What `judge` would send, but for the schema of the answer."""
    return f"{INSTRUCTIONS}\n\n{make_docket(history, findings, settings.budget).text}"
