"""The finders. Each gives what it saw, however seldom, and with its confidence as the score."""

from __future__ import annotations

from agent_retro.findings.model import Finding
from agent_retro.findings.tools.causes import find_causes
from agent_retro.findings.tools.hooks import find_hooks
from agent_retro.findings.tools.lint import find_lint_rules
from agent_retro.findings.tools.paths import find_paths
from agent_retro.findings.tools.refusals import find_refusals
from agent_retro.findings.words.requests import find_prompts, find_requests
from agent_retro.findings.words.rules import find_rules
from agent_retro.findings.words.sentences import Sentence, list_sentences
from agent_retro.history.history import History
from agent_retro.history.workers import Work, aside
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction

_WORTH_A_PROCESS = 400
"""Messages."""


def find_recurring(history: History, meanwhile: Work | None = None) -> list[Finding]:
    """What was seen in more than one session. Other work that is due can run `meanwhile`, if a core is free."""
    failures, messages, reactions = history.signals(Failure), history.messages(), history.signals(Reaction)

    def in_words() -> list[Finding]:
        # A rule that is typed in the same words each time is no routine, so the rules claim their sentences first.
        sentences, claimed = list_sentences(messages, reactions), set[Sentence]()
        rules = list(find_rules(sentences, claimed))
        sentences = [sentence for sentence in sentences if sentence not in claimed]
        return [*rules, *find_prompts(sentences), *find_requests(sentences)]

    findings = [
        *(aside(in_words, meanwhile) if meanwhile and len(messages) >= _WORTH_A_PROCESS else in_words()),
        *find_causes(history, failures),
        *find_lint_rules(failures),
        *find_paths(history, failures),
        *find_refusals(history),
        *find_hooks(history),
    ]
    return [finding for finding in findings if len(finding.sessions) > 1]
