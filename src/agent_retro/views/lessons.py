"""Lessons and their effect, at the terminal and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from agent_retro.base.text import count, one_line
from agent_retro.views.output import Tone, date, iso_time, styled
from agent_retro.views.steps import citation
from agent_retro.views.suggestions import suggested, suggesting

if TYPE_CHECKING:  # the page prints the news, and should not pay for the rest
    from agent_retro.effect.measuring import Effect
    from agent_retro.effect.rates import Rate
    from agent_retro.effect.sightings import Sighting
    from agent_retro.history.history import History
    from agent_retro.proposals.model import Proposal
    from agent_retro.retrospective.follow_up import Followed
    from agent_retro.retrospective.news import News

_TONES: dict[str, Tone] = {"working": "good", "ignored": "bad", "never loaded": "warn"}
_NEWS_LINES = 3
_TINY = 0.0001
_CHANCE = "A chance is a call or message at which the mistake could have been made."
_LEGEND = f"{_CHANCE}\nRanges are 95% intervals by session. A fall does not prove its cause."
_NONE = (
    "No lessons yet. `retro` finds what keeps going wrong, and `retro review` drafts lessons for it.\n"
    "To see whether the lines that are already there are kept: retro rules"
)


def news_lines(news: Sequence[News]) -> list[str]:
    """A few lines, however many lessons there are."""
    if not news:
        return []
    trouble = [item for item in news if item.broken or item.verdict == "never loaded"]
    holding = [item for item in news if item.holds]
    kinds = Counter("broken again" if item.broken else "holding" if item.holds else item.verdict for item in news)
    summary = ", ".join(f"{number} {kind}" for kind, number in kinds.items())
    lines = [f"{styled('Lessons:', 'strong')} {summary}  {styled(suggesting('(retro lessons)'), 'faint')}"]
    for item in [*trouble[: _NEWS_LINES - bool(holding)], *holding][:_NEWS_LINES]:
        if item.broken and item.verdict != "never loaded":
            mark = styled(f"broken in {count(len(item.broken), 'session')}", "bad")
        else:
            mark = styled(
                "holds" if item.holds and item.verdict != "working" else item.verdict, _TONES.get(item.verdict, "good")
            )
        lines.append(f"  {mark}: {one_line(item.text, 80)}")
    return lines


def lessons_lines(history: History, followed: Sequence[Followed], problems: Sequence[str]) -> list[str]:
    lines = [styled(problem, "warn") for problem in problems]
    if not followed:
        return [*lines, suggesting(_NONE)]
    verdicts = Counter(lesson.effect.verdict for lesson in followed)
    tokens = sum(lesson.effect.tokens_per_session for lesson in followed)
    summary = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.items())
    lines.append(
        styled(f"{count(len(followed), 'lesson')}: {summary}. About {tokens:,.0f} tokens a session.", "strong")
    )
    for lesson in followed:
        lines += ["", *followed_lines(history, lesson)]
    if any(lesson.effect.rates.after.sessions for lesson in followed):
        lines += ["", styled(_LEGEND, "faint")]
    return lines


def followed_lines(history: History, followed: Followed, *, breaches: int = 4, detailed: bool = False) -> list[str]:
    effect, lesson = followed.effect, followed.effect.lesson
    facts = [lesson.id, lesson.file, f"since {date(lesson.since)}", f"{effect.tokens_per_session:.0f} tokens a session"]
    verdict = styled(effect.verdict, _TONES.get(effect.verdict, "accent"))
    lines = [
        f"{verdict}  {styled(one_line(lesson.text, 200), 'strong')}",
        styled("  " + " · ".join(filter(None, facts)), "faint"),
        f"  {suggesting(effect.reason)}",
    ]
    if effect.rates.before.sessions or effect.rates.after.sessions:
        lines += [f"  before  {rate_text(effect.rates.before)}", f"  after   {rate_text(effect.rates.after)}"]
    if detailed:
        lines += _details(effect)
    if effect.unloaded and effect.verdict != "never loaded":
        missed = effect.sessions_since - effect.loaded_in
        lines.append(f"  Left out: {count(missed, 'session')} without it, mostly as {next(iter(effect.unloaded))}.")
    if effect.breaches:
        latest = sorted(effect.breaches, key=lambda breach: -breach.cited.time)
        cited = ", ".join(
            citation(history.session(breach.cited.session), breach.cited.step) for breach in latest[:breaches]
        )
        stopped = sum(breach.stopped for breach in latest)
        more = f" and {len(latest) - breaches} more" if len(latest) > breaches else ""
        lines.append(f"  Broken at {cited}{more}." + (f" {count(stopped, 'attempt')} got refused." if stopped else ""))
    if rung := followed.rung:
        lines += [f"  {styled('Next:', 'accent')} {rung.text}", *(f"  {note}" for note in rung.notes)]
        lines += [f"    {suggested(rung.command)}"] * bool(rung.command)
    return lines


def _details(effect: Effect) -> list[str]:
    from agent_retro.triggers.derivation import describe_trigger

    lines, rates = [], effect.rates
    if rates.change:
        low, high = (_difference(bound) for bound in rates.change)
        lines.append(f"  change  between {low} and {high} mistakes in 100 chances")
        if rates.fell:
            lines.append(f"          by luck alone, such a fall comes {_odds(rates.p)}")
    if effect.lesson.trigger and rates.before.sessions + rates.after.sessions:
        lines.append(f"  The mistake: the agent {describe_trigger(effect.lesson.trigger)}.")
        lines.append(styled(f"  {_CHANCE}", "faint"))
    return lines


def _difference(share: float) -> str:
    return f"{percent(abs(share)).removesuffix('%')} {'fewer' if share < 0 else 'more'}"


def _odds(p: float) -> str:
    return f"about once in {1 / p:,.0f} times" if p > _TINY else f"less than once in {1 / _TINY:,.0f} times"


def waiting_lines(proposals: Sequence[Proposal]) -> list[str]:
    return [
        f"Not tracked until `retro apply {proposal.id}`: {one_line(proposal.lesson.text, 60)}"
        for proposal in proposals
        if proposal.lesson
    ]


def rate_text(rate: Rate) -> str:
    if rate.rate is None:
        return "no chances"
    return (
        f"{count(rate.mistakes, 'mistake')} in {count(rate.chances, 'chance')}, {percent(rate.rate)} "
        f"({percent(rate.low)} to {percent(rate.high)}); {rate.broken} of {count(rate.sessions, 'session')}"
    )


def percent(share: float) -> str:
    return f"{100 * share:.2g}%" if 0 < share < 0.095 else f"{100 * share:.0f}%"


def followed_json(followed: Followed) -> dict[str, Any]:
    effect, lesson, rung = followed.effect, followed.effect.lesson, followed.rung
    return {
        "id": lesson.id,
        "lesson": lesson.text,
        "file": lesson.file,
        "since": iso_time(lesson.since),
        "trigger": lesson.trigger,
        "verdict": effect.verdict,
        "reason": effect.reason,
        "helped": effect.helped,
        **msgspec.structs.asdict(effect.rates),
        "broken_by": list(map(_breach_json, effect.breaches)),
        "sessions_since": effect.sessions_since,
        "loaded_in": effect.loaded_in,
        "on_record": effect.on_record,
        "not_loaded": effect.unloaded,
        "tokens_per_session": effect.tokens_per_session,
        "weeks": [{**week._asdict(), "time": iso_time(week.time)} for week in effect.weeks],
        "next": rung
        and {"rung": rung.rung, "kind": rung.kind, "text": rung.text, "command": rung.command, "notes": rung.notes},
    }


def _breach_json(breach: Sighting) -> dict[str, Any]:
    counts = {name: getattr(breach, name) for name in ("mistakes", "stopped", "skill", "loaded")}
    return {
        **msgspec.structs.asdict(breach.cited),
        **counts,
        "time": iso_time(breach.cited.time),
        "last": iso_time(breach.last),
    }
