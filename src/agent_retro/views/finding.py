"""One finding: its facts in a line, in full, and as JSON."""

from __future__ import annotations

import collections

import msgspec

from agent_retro.base.text import count, one_line
from agent_retro.findings.model import Evidence, Finding
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.retrospective.next_step import next_step
from agent_retro.views.output import Tone, date, duration, iso_time, page_width, paragraph, styled
from agent_retro.views.quotes import columns, fit, fit_result, wrap
from agent_retro.views.steps import citation
from agent_retro.views.suggestions import suggested, suggesting

WIDTH = 100
STATUS_TONES: dict[str, Tone] = {"wrong": "bad", "ignored": "warn", "conflicting": "warn", "covered": "good"}
_UNCHECKED = "Not checked: the project's instruction files are not here. Run retro in its checkout to compare."
_LISTED_SESSIONS = 20
_USUAL_FILES = ("AGENTS.md", "CLAUDE.md")
"""Where one is there, nothing has to be loaded to know it."""
_NOTABLE_SECONDS = 60
STATUSES = {
    "wrong": "{} names what fails",
    "ignored": "{} says so already",
    "conflicting": "{} says otherwise",
    "missing": "no line was found that says so",
    "covered": "{} says so now",
}
_REMEDIES = {
    "skill": "A skill would serve better than a line of instructions.",
    "setting": "The real fix is a setting.",
    "hook": "The real fix is in the hook.",
    "machine": "This is a fact about one machine, and not for a team's file.",
}
_SCOPES = {"personal": "Yours alone, and not for the team's files.", "user": "Seen in several of your projects."}


def cite(history: History, evidence: Evidence) -> str:
    return citation(history.session(evidence.session), evidence.step)


def spread(finding: Finding) -> list[str]:
    """How widely and how lately it happened."""
    facts = [count(len(finding.sessions), "session")]
    if finding.last:
        facts[0] += f" on {count(finding.days, 'day')}"
        first, last = date(finding.first), date(finding.last)
        facts.append(last if first == last else f"{first} to {last[5:] if first[:4] == last[:4] else last}")
        facts[-1] += ", not since" * finding.stopped
    return (
        facts
        + [count(finding.people, "person", "people")] * (finding.people > 1)
        + ["minor" if finding.worded_by == "judge" else "a weak guess"] * finding.faint
    )


def waste(finding: Finding, *, tokens: bool = False) -> str:
    """What it cost, where that is known."""
    calls, seconds, spent = _totals(finding)
    parts = [count(calls, "call") + " lost"] * bool(calls) + [duration(seconds)] * (seconds >= _NOTABLE_SECONDS)
    return ", ".join(parts + [count(spent, "output token")] * bool(tokens and spent))


def status_words(finding: Finding) -> str:
    if finding.unheard:
        return f"missing: {finding.unheard} says so, but it does not load by itself in such sessions"
    return f"{finding.status}: {STATUSES[finding.status].format(finding.where)}"


def quote_line(history: History, evidence: Evidence, width: int) -> str:
    place = cite(history, evidence).ljust(12)
    room = width - len(place) - 2
    text = f"“{fit(evidence.quote, room - 2)}”" if evidence.by == "person" else fit_result(evidence.quote, room)
    return f"{styled(place, 'faint')}  {text}"


def summary_lines(history: History, finding: Finding, width: int, quotes: int) -> list[str]:
    """How every screen opens a finding: its title, its facts in one line, its first quotes and its cause."""
    status = [fit(status_words(finding), 56)] * (finding.status != "missing" and finding.kind != "rule")
    facts = [
        *spread(finding),
        *filter(None, (waste(finding), "in several of your projects" * (finding.scope == "user"))),
    ]
    while len(facts) > 1 and columns(" · ".join((finding.id, *facts, *status))) > width:
        facts.pop()
    status = [styled(words, STATUS_TONES[finding.status]) for words in status]
    return [
        *paragraph(finding.title, width, "strong", most=2),
        " · ".join((styled(finding.id, "accent"), styled(" · ".join(facts), "faint"), *status)),
        *(quote_line(history, evidence, width) for evidence in finding.evidence[:quotes]),
        *paragraph(finding.cause and f"Cause: {finding.cause}", width, most=3),
    ]


def lacks_instructions(history: History) -> bool:
    """Transcripts from elsewhere, read where their project's files are not: what is written there is not known."""
    if not history.scope.sources or any((history.project.checkout / name).exists() for name in _USUAL_FILES):
        return False
    return not any(file.owner == "team" for file in load_instructions(history.project).files)


def finding_text(history: History, finding: Finding) -> str:
    width = page_width()
    facts = [finding.id, finding.kind, count(len(finding.occurrences), "time"), *spread(finding)]
    lines = [*paragraph(finding.title, width, "strong"), " · ".join(facts), ""]
    unchecked = finding.status == "missing" and lacks_instructions(history)
    details = (
        ("Cost", waste(finding, tokens=True)),
        ("Status", _UNCHECKED if unchecked else status_words(finding)),
        ("", f"“{one_line(finding.place.text, 300)}”" if finding.place else ""),
        ("Judge", "Worded by a model." * (finding.worded_by == "judge")),
        ("Cause", finding.cause),
        ("Lesson", finding.lesson * (finding.status not in ("covered", "ignored"))),
        *(("Steps" * (not at), step) for at, step in enumerate(finding.steps)),
        ("Remedy", f"{_REMEDIES.get(finding.remedy, '')} {finding.advice}".strip()),
        ("Scope", _SCOPES.get(finding.scope, "")),
        ("Note", finding.note),
    )
    for label, text in details:
        for at, line in enumerate(wrap(text, width - 8) if text else ()):
            lines.append(styled(f"{label * (not at):<8}", "faint") + line)
    lines += ["", styled("Evidence", "strong")]
    happened = {(seen.session, seen.step) for seen in finding.occurrences}
    speakers = {"person": "someone wrote" if finding.people > 1 else "you wrote", "agent": "the agent", "tool": ""}
    for evidence in finding.evidence:
        is_fix = finding.kind in ("failure", "path") and (evidence.session, evidence.step) not in happened
        heading = f"{date(evidence.time)}  {'worked afterwards' if is_fix else speakers[evidence.by]}".rstrip()
        lines.append(f"  {styled(cite(history, evidence), 'accent')}  {styled(heading, 'faint')}")
        lines += paragraph(" ".join(evidence.quote.split()), width, indent=4)
    lines += ["", *_sessions(history, finding), "", *_commands(history, finding)]
    return "\n".join(lines)


def finding_json(history: History, finding: Finding) -> dict[str, object]:
    calls, seconds, tokens = _totals(finding)
    return {
        **msgspec.structs.asdict(finding),
        "evidence": [evidence_json(history, evidence) for evidence in finding.evidence],
        "occurrences": [
            {"session": seen.session, "step": seen.step, "time": iso_time(seen.time)} for seen in finding.occurrences
        ],
        "place": finding.place and {**msgspec.structs.asdict(finding.place), "since": iso_time(finding.place.since)},
        "days": finding.days if finding.last else 0,
        "first": iso_time(finding.first),
        "last": iso_time(finding.last),
        "waste": {"calls": calls, "seconds": round(seconds), "tokens": tokens},
    }


def evidence_json(history: History, evidence: Evidence) -> dict[str, object]:
    return {**msgspec.structs.asdict(evidence), "time": iso_time(evidence.time), "citation": cite(history, evidence)}


def _totals(finding: Finding) -> tuple[int, float, int]:
    times = finding.occurrences
    return sum(seen.calls for seen in times), sum(seen.seconds for seen in times), sum(seen.tokens for seen in times)


def _sessions(history: History, finding: Finding) -> list[str]:
    steps: dict[str, list[int]] = collections.defaultdict(list)
    for seen in sorted(finding.occurrences, key=lambda seen: -seen.time):
        steps[seen.session].append(seen.step)
    cited = [citation(history.session(session), min(numbers)) for session, numbers in steps.items()]
    rest = len(cited) - _LISTED_SESSIONS
    text = ", ".join(cited[:_LISTED_SESSIONS]) + f", and {rest} more (--json lists all)" * (rest > 0)
    return [styled("Sessions, the latest first", "strong"), *paragraph(text, page_width(), indent=2)]


def _commands(history: History, finding: Finding) -> list[str]:
    step = next_step(history, finding)
    commands = {f"retro show {cite(history, quote)}": "the steps around a quote" for quote in finding.evidence[:1]}
    commands[step.command] = step.text if step.kind == "none" else "decide what to do about it"
    commands[f"retro dismiss {finding.id}"] = "put it away"
    return command_lines(commands)


def command_lines(commands: dict[str, str]) -> list[str]:
    """Commands to run next, each with what it does."""
    typed = {suggested(command): suggesting(what) for command, what in commands.items()}
    width = max(map(len, typed))
    return [f"  {styled(command.ljust(width), 'accent')}  {what}" for command, what in typed.items()]
