"""The demo's page: the retrospective, and after it a glimpse of `retro lessons` and `retro guard replay`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from agent_retro.base.text import one_line
from agent_retro.demo.stage import Demo
from agent_retro.guards.replay import Replay
from agent_retro.retrospective.follow_up import Followed
from agent_retro.retrospective.page import Page
from agent_retro.views.finding import command_lines
from agent_retro.views.guards import replay_json, replay_lines
from agent_retro.views.lessons import followed_json, percent
from agent_retro.views.output import styled
from agent_retro.views.page import page_json, page_lines


def demo_lines(page: Page, followed: Sequence[Followed], replays: Mapping[str, Replay]) -> list[str]:
    lines = [
        *page_lines(page, ["", "The judge's answers are recorded, so no model runs."]),
        "",
        styled("Did the lessons work?", "strong") + " How often it went wrong, before → after (likely range):",
    ]
    for effect in (lesson.effect for lesson in followed):
        rates = " → ".join(
            f"{percent(rate.rate or 0)} ({percent(rate.low)} to {percent(rate.high)})"
            for rate in (effect.rates.before, effect.rates.after)
        )
        verdict = styled(f"{effect.verdict:<8}", "good" if effect.verdict == "working" else "bad")
        lines.append(f"  {verdict} {one_line(effect.lesson.text, 44):<44}  {rates}")
    commands = {"retro lessons": "each lesson's effect, and what to do next"}
    for name, replayed in replays.items():
        told = replay_lines(page.history, replayed, 0)
        lines += ["", styled(f"The guard {name}, replayed on this history", "strong")]
        lines += [f"  {line}" for line in dict.fromkeys((told[0], told[-1]))]
        commands[f"retro guard replay {name}"] = "every call that it would have stopped"
    commands["retro report --open"] = "all of this as one HTML page"
    return [*lines, "", *command_lines(commands)]


def kept_lines(demo: Demo) -> list[str]:
    return [
        "",
        "The demo stays, and so does whatever you approve in it. Run any command on it as shown above.",
        f"  project      {demo.project}",
        f"  transcripts  {demo.home}",
        f"  data folder  {demo.data}",
    ]


def demo_json(
    page: Page, followed: Sequence[Followed], replays: Mapping[str, Replay], kept: Demo | None
) -> dict[str, object]:
    return {
        **page_json(page),
        "lessons": list(map(followed_json, followed)),
        "replays": [{"guard": name, **replay_json(replayed)} for name, replayed in replays.items()],
        "kept": kept and {"project": kept.project, "home": kept.home, "data": kept.data},
    }
