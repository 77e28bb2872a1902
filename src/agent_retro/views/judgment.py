"""What the judge did, for the page and as JSON."""

from __future__ import annotations

import msgspec

from agent_retro.base.text import count
from agent_retro.findings.judge.judging import Judgment
from agent_retro.views.finding import WIDTH
from agent_retro.views.output import styled
from agent_retro.views.quotes import fit, wrap

LISTED = 6


def judgment_lines(judgment: Judgment) -> list[str]:
    """Nothing leaves the page without a word."""
    if judgment.failure:
        text = f"The judge gave no answer: {judgment.failure.rstrip('.')}. This is the plain page."
        return [styled(line, "warn") for line in wrap(text, WIDTH)]
    if not judgment.judged:
        return ["There was nothing to judge, and nothing was sent."]
    ruling = judgment.ruling
    source = " (an earlier answer; nothing was sent)" if judgment.cached else ""
    summary = (
        f"{count(judgment.judged, 'finding')} judged by {judgment.backend}{source}: {len(ruling.reworded)} reworded, "
        f"{len(ruling.merged)} merged, {len(ruling.dropped)} dropped. Its causes and lessons are a model's opinion."
    )
    notes = [f"dropped {one.id}: {one.reason or one.title}" for one in ruling.dropped]
    notes += [f"merged {one.id} into {one.into}: {one.reason or one.title}" for one in ruling.merged]
    notes += [f"ignored the verdict on {one.id}: {one.reason}" for one in ruling.rejected]
    if len(notes) > LISTED:
        notes[LISTED - 1 :] = [f"and {len(notes) - LISTED + 1} more (--json lists all)"]
    return wrap(summary, WIDTH) + [styled(f"  {fit(note, WIDTH - 2)}", "faint") for note in notes]


def judgment_json(judgment: Judgment) -> dict[str, object]:
    ruling = judgment.ruling
    return {
        "backend": judgment.backend or None,
        "failure": judgment.failure or None,
        "judged": judgment.judged,
        "cached": judgment.cached,
        "reworded": ruling.reworded,
        "dropped": msgspec.to_builtins(ruling.dropped),
        "merged": msgspec.to_builtins(ruling.merged),
        "rejected": msgspec.to_builtins(ruling.rejected),
    }
