"""The report on one session, as Markdown. It holds what code is sure of and what was logged, and no guess."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from agent_retro.agents.model import short_id
from agent_retro.base.text import count, harmless
from agent_retro.skills.counterfactual import FixVerdict, Status
from agent_retro.skills.definitions import SOURCES
from agent_retro.skills.synthesis import Synthesis
from agent_retro.skills.timeline import Event
from agent_retro.views.inspection import Overview, shortened, steps_text

UNAVAILABLE = SOURCES["unavailable"]


def report_lines(overview: Overview, synthesis: Synthesis) -> list[str]:
    """The overview says how much of the timeline there is room for. Fixes are never cut."""

    def having(*statuses: Status) -> list[FixVerdict]:
        return [verdict for verdict in synthesis.verdicts if verdict.status in statuses]

    lines = [f"# Study of session {_text(overview.short)}", "", "## Summary", "", *_summary(overview, synthesis)]
    lines += _section(
        "What went well",
        [f"- {_text(good.text)} ({steps_text(good.steps)})" for good in synthesis.went_well[:12]] or ["None logged."],
    )
    events = list(map(_event, overview.timeline))
    if more := overview.left_out["timeline"]:
        events.append(f"- … and {more} more (`--timeline`)")
    if synthesis.unjudged:
        events.append(f"- Not judged, and so left out: {count(len(synthesis.unjudged), 'event')} (`--timeline`)")
    lines += _section("Timeline", events)
    if synthesis.skipped:
        skipped = [
            f"- {_text(note.skill)} (task: {note.task}): {_text(note.text)} ({steps_text(note.steps)})"
            for note in synthesis.skipped
        ]
        lines += _section("Skipped skills", skipped)
    lines += _section("Recommended fixes", [line for verdict in having("recommended") for line in _fix(verdict)][:-1])
    lines += _section("Deferred", list(map(_brief, having("deferred"))))
    lines += _section("Not actionable", list(map(_brief, having("not actionable", "disqualified"))))
    notes = []
    if dropped := having("discarded"):
        notes.append(f"{count(len(dropped), 'fix', 'fixes')} passed no test: discarded.")
    if synthesis.verdicts:
        notes.append(
            "Code checked the steps, their order and the quotes. Causes, and whether another session shows the same "
            "mistake, are the judgment of whoever logged them."
        )
    notes += [f"Left out, because it no longer holds: {_text(problem)}" for problem in synthesis.problems]
    return [*lines, *_section("Analysis log", [f"{overview.log} ({count(overview.logged, 'finding')})", *notes])]


def _summary(overview: Overview, synthesis: Synthesis) -> Iterator[str]:
    if synthesis.summary:
        yield from (_text(synthesis.summary), "")
    yield f"- Session: {_text(overview.session)} ({overview.agent}), {overview.length}"
    if overview.description:
        yield f"- As described: {_text(overview.description)}"
    if request := overview.first_request:
        yield f"- First request ({steps_text(request.steps)}): {_text(request.text)}"
    names = [_text(used.name) + f" ({UNAVAILABLE})" * (used.definition == UNAVAILABLE) for used in overview.skills]
    names += [f"and {overview.left_out['skills']} more"] * bool(overview.left_out["skills"])
    yield f"- Skills used: {', '.join(names) or 'none'}"
    if overview.bad_lines:
        yield f"- Malformed lines in the transcript: {overview.bad_lines}"
    if not overview.logged:
        yield "- Nothing has been logged, so this is only what code is sure of, and it suggests no fix."


def _section(heading: str, lines: Sequence[str]) -> list[str]:
    return ["", f"## {heading}", "", *(lines or ["None."])]


def _event(event: Event) -> str:
    quote = f" (“{_text(event.quote)}”)" if event.quote else ""
    return f"- {steps_text(event.steps).capitalize()}, **{event.kind}**: {_text(event.text)}{quote}"


def _brief(verdict: FixVerdict) -> str:
    why = f" Disqualified (`{verdict.disqualifier}`)." if verdict.disqualifier else ""
    fix, rule = verdict.fix, verdict.fix.lasting_rule
    asked = f" Asked for as a lasting rule at step {rule.step}: “{_text(rule.quote)}”" if rule else ""
    kept = f" Root cause: {_text(fix.root_cause)} Change: “{_text(fix.text)}”" if verdict.status == "deferred" else ""
    return f"- **{_text(fix.title)}** ({verdict.id}, {_text(fix.skill)}).{why} {_text(verdict.reason)}{asked}{kept}"


def _fix(verdict: FixVerdict) -> Iterator[str]:
    fix, recurrence = verdict.fix, verdict.recurrence
    yield from (f"### {_text(fix.title)} ({verdict.id})", "", "- **Evidence:**")
    yield from (f"  {_event(shortened(event))}" for event in verdict.evidence[:4])
    for cited in recurrence.examples if recurrence else ():
        yield f"  - Also at {_text(short_id(cited.session))}:{cited.step}: “{_text(cited.quote)}”"
    if fix.lasting_rule:
        yield f"  - Asked for as a lasting rule at step {fix.lasting_rule.step}: “{_text(fix.lasting_rule.quote)}”"
    elif not (recurrence and recurrence.examples):
        yield "  - The history holds too few other runs of this skill to tell whether it is a one-off."
    yield f"- **Root cause:** {_text(fix.root_cause)}"
    yield "- **Counterfactual:** 3 of 3"
    yield from (f"  - {test.name}: {_text(test.detail)}" for test in verdict.tests)
    section = f", section “{_text(verdict.section)}”" if verdict.section else ""
    yield f"- **File:** {_text(verdict.file)}{section}, line {verdict.line} ({verdict.source})"
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", verdict.diff)), default=0))
    yield from (f"- **Risk:** {_text(fix.risk)}", f"- **How to test it:** {_text(fix.test)}", "")
    yield from (f"{fence}diff", verdict.diff, fence, "")


def _text(text: str) -> str:
    """On one line, and with no tag, link or image that a viewer would act on."""
    parts = re.split(r"((?<![`\\])`[^`]+`(?!`))", harmless(" ".join(text.split())))
    return "".join(part if at % 2 else re.sub(r"[<`\\]|(?<=\])\(", r"\\\g<0>", part) for at, part in enumerate(parts))
