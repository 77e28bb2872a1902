"""One finding: its facts in a line, in full, and as JSON."""

from __future__ import annotations

import collections

import msgspec

from agent_retro.base.text import count, one_line
from agent_retro.findings.model import Evidence, Finding
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.views.output import Tone, date, duration, iso_time, styled
from agent_retro.views.quotes import wrap
from agent_retro.views.steps import citation
from agent_retro.views.suggestions import suggested, suggesting

WIDTH = 100
STATUS_TONES: dict[str, Tone] = {"wrong": "bad", "ignored": "warn", "conflicting": "warn", "covered": "good"}
_UNCHECKED = "Not checked: the project's instruction files are not here. Run retro in its checkout to compare."
_LISTED_SESSIONS = 20
_USUAL_FILES = ("AGENTS.md", "CLAUDE.md")
"""Where one is there, nothing has to be loaded to know it."""
_NOTABLE_SECONDS = 60
_STATUSES = {
    "missing": "No instruction on it was found.",
    "wrong": "{place} leads agents into it:",
    "ignored": "{place} says so already, and it has happened since:",
    "conflicting": "It goes against {place}:",
    "covered": "{place} covers it, and it has not happened since:",
}
_REMEDIES = {
    "skill": "A skill would serve better than a line of instructions.",
    "setting": "The real fix is a setting.",
    "hook": "The real fix is in the hook.",
    "machine": "This is a fact about one machine, and not for a team's file.",
}
_SCOPES = {"personal": "Yours alone, and not for the team's files.", "user": "Seen in several of your projects."}
_SPEAKERS = {"person": "a person wrote", "agent": "the agent", "tool": ""}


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
    return facts + [count(finding.people, "person", "people")] * (finding.people > 1)


def waste(finding: Finding, *, tokens: bool = False) -> str:
    """What it cost, where that is known."""
    calls, seconds, spent = _totals(finding)
    parts = [count(calls, "call")] * bool(calls) + [duration(seconds)] * (seconds >= _NOTABLE_SECONDS)
    return ", ".join(parts + [count(spent, "output token")] * bool(tokens and spent))


def status_words(finding: Finding) -> str:
    return f"{finding.status}: {finding.place.file}:{finding.place.line}" if finding.place else finding.status


def next_step(finding: Finding) -> str:
    """The lesson, or what to change where a lesson would not help. An ignored finding has a `Lead` instead."""
    advice = finding.subject.get("advice", "")
    if finding.remedy in ("setting", "hook", "skill"):
        return advice or finding.lesson
    if finding.status == "conflicting" and finding.lesson and finding.place:
        line = f"{finding.place.file}:{finding.place.line}"
        return f"{line} says otherwise. Change it, or keep this for yourself alone: {finding.lesson}"
    if finding.status == "wrong" and not finding.lesson and (path := finding.subject.get("path")):
        return f"It names `{path}`: give the right path there, or take it out."
    if finding.kind in ("failure", "refusal"):
        return f"{finding.lesson} {advice}".strip()  # Their advice is the other way to mend it.
    if finding.status == "covered":
        return advice or finding.lesson
    if "nearest" in finding.subject:
        return f"{finding.lesson} {finding.subject.get('note', '')}".strip()
    return finding.lesson or advice


def lacks_instructions(history: History) -> bool:
    """Transcripts from elsewhere, read where their project's files are not: what is written there is not known."""
    if not history.scope.sources or any((history.project.checkout / name).exists() for name in _USUAL_FILES):
        return False
    return not any(file.owner == "team" for file in load_instructions(history.project).files)


def finding_text(history: History, finding: Finding) -> str:
    facts = [finding.id, finding.kind, count(len(finding.occurrences), "time"), *spread(finding)]
    lines = [*(styled(line, "strong") for line in wrap(finding.title, WIDTH)), " · ".join(facts), ""]
    place = f"{finding.place.file}:{finding.place.line}" if finding.place else "An instruction"
    unchecked = finding.status == "missing" and "nearest" not in finding.subject and lacks_instructions(history)
    details = (
        ("Cost", waste(finding, tokens=True)),
        ("Rules", finding.subject.get("rules", "")),
        ("Status", _UNCHECKED if unchecked else f"{finding.status}. {_status_sentence(finding).format(place=place)}"),
        ("", f"“{one_line(finding.place.text, 300)}”" if finding.place else ""),
        ("Judge", "Worded by a model." * ("worded_by" in finding.subject)),
        ("Cause", finding.subject.get("cause", "")),
        ("Lesson", finding.lesson),
        *(("Steps" * (not at), step) for at, step in enumerate(finding.subject.get("steps", "").splitlines())),
        ("Remedy", f"{_REMEDIES.get(finding.remedy, '')} {finding.subject.get('advice', '')}".strip()),
        ("Scope", _SCOPES.get(finding.scope, "")),
        ("Note", finding.subject.get("note", "")),
    )
    for label, text in details:
        for at, line in enumerate(wrap(text, WIDTH - 8) if text else ()):
            lines.append(styled(f"{label * (not at):<8}", "faint") + line)
    lines += ["", styled("Evidence", "strong")]
    happened = {(seen.session, seen.step) for seen in finding.occurrences}
    for evidence in finding.evidence:
        is_fix = finding.kind in ("failure", "path") and (evidence.session, evidence.step) not in happened
        heading = "  ".join(
            filter(None, (date(evidence.time), "worked afterwards" if is_fix else _SPEAKERS[evidence.by]))
        )
        lines.append(f"  {styled(cite(history, evidence), 'accent')}  {styled(heading, 'faint')}")
        lines += [f"    {line}" for line in wrap(evidence.quote, WIDTH - 4)]
    lines += ["", *_sessions(history, finding), "", *_commands(history, finding)]
    return "\n".join(lines)


def finding_json(history: History, finding: Finding) -> dict[str, object]:
    calls, seconds, tokens = _totals(finding)
    return {
        **msgspec.structs.asdict(finding),
        "evidence": [evidence_json(history, evidence) for evidence in finding.evidence],
        "occurrences": [
            {"session": one.session, "step": one.step, "time": iso_time(one.time)} for one in finding.occurrences
        ],
        "place": finding.place and {**msgspec.structs.asdict(finding.place), "since": iso_time(finding.place.since)},
        "days": finding.days if finding.last else 0,
        "first": iso_time(finding.first),
        "last": iso_time(finding.last),
        "waste": {"calls": calls, "seconds": round(seconds), "tokens": tokens},
    }


def evidence_json(history: History, evidence: Evidence) -> dict[str, object]:
    return {**msgspec.structs.asdict(evidence), "time": iso_time(evidence.time), "citation": cite(history, evidence)}


def _status_sentence(finding: Finding) -> str:
    if finding.kind == "routine" and finding.status == "covered":
        return "{place} describes it already:"
    if finding.status == "missing" and "nearest" in finding.subject:
        return "It is written down only in part, or where agents do not always read it."
    return _STATUSES[finding.status]


def _totals(finding: Finding) -> tuple[int, float, int]:
    seen = finding.occurrences
    return sum(one.calls for one in seen), sum(one.seconds for one in seen), sum(one.tokens for one in seen)


def _sessions(history: History, finding: Finding) -> list[str]:
    steps: dict[str, list[int]] = collections.defaultdict(list)
    for seen in sorted(finding.occurrences, key=lambda seen: -seen.time):
        steps[seen.session].append(seen.step)
    cited = [citation(history.session(session), min(numbers)) for session, numbers in steps.items()]
    rest = len(cited) - _LISTED_SESSIONS
    text = ", ".join(cited[:_LISTED_SESSIONS]) + f", and {rest} more (--json lists all)" * (rest > 0)
    return [styled("Sessions, the latest first", "strong"), *(f"  {line}" for line in wrap(text, WIDTH - 2))]


def _commands(history: History, finding: Finding) -> list[str]:
    commands = {f"retro show {cite(history, one)}": "the steps around a quote" for one in finding.evidence[:1]}
    if finding.status == "ignored":
        from agent_retro.lessons.leads import find_leads

        for lead in find_leads(history.project, [finding]).values():
            commands[lead.command] = f"{lead.situation} This {lead.outcome}."
    elif finding.status != "covered" and finding.remedy not in ("setting", "hook"):
        commands[proposing(finding)] = "draft a change; nothing is written until you approve it"
    commands[f"retro dismiss {finding.id}"] = "put it away"
    return command_lines(commands)


def proposing(finding: Finding) -> str:
    """The command that drafts a change. Where code has no wording, the user gives it."""
    worded = finding.lesson or finding.subject.get("steps")
    return f"retro propose {finding.id}" + ("" if worded else " --lesson '…'")


def command_lines(commands: dict[str, str]) -> list[str]:
    """Commands to run next, each with what it does."""
    typed = {suggested(command): suggesting(what) for command, what in commands.items()}
    width = max(map(len, typed))
    return [f"  {styled(command.ljust(width), 'accent')}  {what}" for command, what in typed.items()]
