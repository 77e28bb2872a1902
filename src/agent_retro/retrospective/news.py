"""What a retrospective opens with: which lessons hold, and which were broken again."""

from __future__ import annotations

import msgspec

from agent_retro.effect.verdicts import Verdict
from agent_retro.history.history import History
from agent_retro.proposals.applied import list_lessons
from agent_retro.retrospective.watermark import read_watermark


class News(msgspec.Struct):
    id: str
    text: str
    verdict: Verdict
    broken: list[str]
    """The sessions that broke it since the last retrospective."""
    holds: bool
    """It has had chances since it took effect, and no session has broken it since the last retrospective."""


def lesson_news(history: History, since: float = 0.0) -> list[News]:
    """Those broken again first. `since` is when the last retrospective was closed."""
    lessons = list_lessons(history.project, problems=[])
    if not lessons:
        return []
    from agent_retro.effect.measuring import measure

    # A retrospective that applied nothing leaves the watermark where it was, and has still told the news.
    since = since if history.scope.show_all else max(since, read_watermark(history.project).reported)
    news = []
    for effect in measure(history, lessons):
        broken = list(dict.fromkeys(breach.cited.session for breach in effect.breaches if breach.last > since))
        holds = not broken and effect.rates.after.sessions > 0 and effect.verdict not in ("ignored", "never loaded")
        news.append(News(effect.lesson.id, effect.lesson.text, effect.verdict, broken, holds))
    return sorted(news, key=lambda item: (-len(item.broken), item.verdict != "never loaded", item.verdict != "working"))
