"""The audit of the rules, at the terminal and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any, get_args

import msgspec

from agent_retro.audit.model import Audit, Audited, Load, Verdict
from agent_retro.base.text import count
from agent_retro.history.history import History
from agent_retro.instructions.model import AGENT_NAMES
from agent_retro.views.output import Tone, date, iso_time, page_width, paragraph, styled
from agent_retro.views.quotes import fit, wrap
from agent_retro.views.steps import citation
from agent_retro.views.suggestions import suggested, suggesting

_TONES: dict[Verdict, Tone] = {"followed": "good", "ignored": "bad", "stale": "warn", "never loaded": "warn"}
_MEANINGS: dict[Verdict, str] = {
    "too early": "too few sessions have tested the rule",
    "no chance": "nothing that the rule is about has come up",
    "not measurable": "code cannot tell from a transcript whether the rule was kept; a model often can",
}
_MATTERS = 6
_PAIRS = 3
_QUOTES = 2


def audit_lines(history: History, audit: Audit, questions: int, *, everything: bool = False) -> list[str]:
    if not audit.rules:
        return [
            "There are no rules to audit: no agent finds a CLAUDE.md, an AGENTS.md or another instruction file here."
        ]
    lines = [line for load in audit.loads if load.files or load.sessions for line in _load_lines(load)]
    verdicts = Counter(rule.verdict for rule in audit.rules)
    tally = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in get_args(Verdict) if verdicts[verdict])
    lines += ["", styled(f"{count(len(audit.rules), 'rule')}: {tally}.", "strong")]
    lines += [styled(f"  {verdict}: {meaning}", "faint") for verdict, meaning in _MEANINGS.items() if verdicts[verdict]]
    if everything:
        lines += _listing(audit.rules)
    matters = audit.in_need
    for rules in matters if everything else matters[:_MATTERS]:
        lines += ["", *rule_lines(history, rules)]
    by_id = {rule.id: rule for rule in audit.rules}
    for pair in audit.pairs if everything else audit.pairs[:_PAIRS]:
        heading = "These contradict each other:" if pair.relation == "contradicts" else "These say the same:"
        lines += ["", styled(heading, "warn")]
        lines += [f"  {fit(f'{by_id[name].place}  {by_id[name].quote}', page_width() - 2)}" for name in pair.rules]
    more = 0 if everything else max(0, len(matters) - _MATTERS) + max(0, len(audit.pairs) - _PAIRS)
    closing = [
        (not matters and not audit.pairs, "No rule needs attention."),
        (not history.sessions(), "No session was read, so this shows only what is stale and what never loads."),
        (matters, "Go through the fixes: retro review"),
        (not everything, f"{f'{more} more to look at, and every' if more else 'Every'} rule: retro rules --all-rules"),
        (questions, f"A model can tell how to measure up to {questions} more: retro --judge"),
    ]
    return [*lines, "", *(suggesting(text) for due, text in closing if due)]


def _load_lines(load: Load) -> list[str]:
    name, used = AGENT_NAMES[load.agent], f" ({count(load.sessions, 'session')})" * bool(load.sessions)
    if not load.files:
        return [f"{styled(name, 'strong')}{used} loads no instructions."]
    files = ", ".join(f"{file} {tokens:,}" if len(load.files) > 1 else file for file, tokens in load.files.items())
    text = f"{name}{used} loads about {sum(load.files.values()):,} tokens a session: {files}"
    return [line.replace(name, styled(name, "strong"), 1) for line in wrap(text, page_width())]


def _listing(rules: Sequence[Audited]) -> list[str]:
    lines = []
    for file, own in groupby(rules, lambda rule: rule.file):
        lines += ["", styled(file, "strong")]
        for rule in own:
            sessions = f"{len(rule.sessions) or '':>3}"
            verdict = styled(f"{rule.verdict:<14}", _TONES.get(rule.verdict, "faint"))
            lines.append(f"{rule.line:>5}  {verdict} {sessions}  {fit(rule.quote, page_width() - 27)}")
    return [*lines, "", styled("The number after a verdict counts the sessions that it rests on.", "faint")]


def rule_lines(history: History, rules: Sequence[Audited], *, detailed: bool = False, fix: bool = True) -> list[str]:
    """One rule, the ignored checks of one list, or the rules of a file that never loads."""
    rule, width = rules[0], page_width()
    verdict = styled(rule.verdict, _TONES.get(rule.verdict, "accent"))
    lines = [f"{verdict}  {styled(fit(_subject(rules), width - len(rule.verdict) - 2), 'strong')}"]
    lines += paragraph(rule.reason, width, indent=2)
    others = rules[1:] if rule.verdict == "ignored" else []
    lines += [f"  Also {other.place}, {fit(other.quote, 40)}, in {len(other.sessions)}." for other in others]
    if detailed:
        lines += _details(rule)
    for cited in rule.evidence if detailed else rule.evidence[:_QUOTES]:
        place = f"{citation(history.session(cited.session), cited.step)} {date(cited.time)}"
        lines.append(f"    {styled(place, 'faint')}  {fit(cited.quote, width - len(place) - 6)}")
    if fix and rule.fix:
        lines += paragraph(f"Fix: {rule.fix}", width, indent=2)
        lines.append(f"    {styled(suggested(f'retro rules fix {rule.id}'), 'accent')}")
    return lines


def _subject(rules: Sequence[Audited]) -> str:
    if len(rules) == 1 or rules[0].verdict == "ignored":
        return f"{rules[0].place}  {rules[0].quote}"
    tokens = sum(rule.tokens for rule in rules)
    return f"{rules[0].file}:{rules[0].line}-{rules[-1].end_line}  {len(rules)} rules, about {tokens:,} tokens"


def _details(rule: Audited) -> list[str]:
    from agent_retro.triggers.derivation import describe_trigger

    facts = [rule.id, count(rule.tokens, "token"), f"since {date(rule.since)}" * bool(rule.since), rule.lesson]
    mistake = f"It is broken when the agent {describe_trigger(rule.trigger)}." if rule.trigger else ""
    return [styled(f"  {' · '.join(filter(None, facts))}", "faint"), *paragraph(mistake, page_width(), indent=2)]


def check_lines(audit: Audit) -> list[str]:
    """A line each, in the form that editors and CI link to."""
    lines = [f"{rule.place}: {rule.verdict}: {rule.reason} {rule.fix}" for rule, *_ in audit.in_need]
    return lines or [f"{count(len(audit.rules), 'rule')}: none is stale, and all can load."]


def rule_json(rule: Audited) -> dict[str, Any]:
    fields = {
        key: value for key, value in msgspec.structs.asdict(rule).items() if key not in ("idle", "team", "opening")
    }
    evidence = [{**msgspec.structs.asdict(cited), "time": iso_time(cited.time)} for cited in rule.evidence]
    return {**fields, "since": iso_time(rule.since), "evidence": evidence}


def audit_json(audit: Audit) -> dict[str, Any]:
    loads = [{**msgspec.structs.asdict(load), "tokens": sum(load.files.values())} for load in audit.loads]
    return {"rules": list(map(rule_json, audit.rules)), "pairs": audit.pairs, "loads": loads}
