"""A batch as a dated recap, and as JSON."""

from __future__ import annotations

import time

import msgspec

from agent_retro.agents.model import short_id
from agent_retro.base.text import count, one_line
from agent_retro.interview.ledger import Entry
from agent_retro.interview.model import Batch, Tree, Work
from agent_retro.views.output import date, iso_time, styled
from agent_retro.views.suggestions import suggesting

NOTHING_WAITS = "No session waits for an interview. `retro` looks at all past sessions instead."
QUIET = "Nothing was edited and nothing went wrong."

_FILES_NAMED = 4
_COMMITS_NAMED = 3


def recap_lines(batch: Batch) -> list[str]:
    queued = f"; {batch.queued} more {'waits' if batch.queued == 1 else 'wait'} for the next time" * bool(batch.queued)
    lines = [styled(f"{count(len(batch.sessions), 'session')} to look back on{queued}", "strong")]
    if batch.older:
        older = count(batch.older, "session")
        lines.append(suggesting(f"Too old to ask about: {older}. `retro` covers those; --since goes back."))
    if batch.begun:
        lines.append(suggesting(f"This interview was begun on {date(batch.made)}. `retro batch --new` starts afresh."))
    for work in batch.sessions:
        lines += ["", *_work_lines(work)]
    return lines + (_tree_lines(batch.tree) if batch.tree else [])


def question_lines(batch: Batch) -> list[str]:
    lines = [styled("Questions, strongest first", "strong")]
    for number, question in enumerate(batch.questions, 1):
        place = f" [{short_id(question.session)}:{question.step}]" if question.step else ""
        lines.append(f"{number}. {question.text}{styled(place + ' (answered)' * question.answered, 'faint')}")
    return lines


def closing_line(batch: Batch, entry: Entry) -> str:
    queued = f" {batch.queued} more {'waits' if batch.queued == 1 else 'wait'} for the next one." * bool(batch.queued)
    return f"Interview {entry.outcome} on {entry.date}: {count(len(entry.sessions), 'session')} covered.{queued}"


def batch_json(batch: Batch) -> dict[str, object]:
    return {
        "id": batch.id,
        "made": iso_time(batch.made),
        "sessions": [
            msgspec.structs.asdict(work)
            | {"date": date(work.last), "first": iso_time(work.first), "last": iso_time(work.last)}
            for work in batch.sessions
        ],
        "queued": batch.queued,
        "older": batch.older,
        "quiet": batch.quiet,
        "tree": batch.tree,
        "questions": [
            {"number": number, **msgspec.structs.asdict(question)} for number, question in enumerate(batch.questions, 1)
        ],
    }


def _work_lines(work: Work) -> list[str]:
    first, last = time.localtime(work.first), time.localtime(work.last)
    end = time.strftime("%H:%M" if first[:3] == last[:3] else "%A %Y-%m-%d, %H:%M", last)
    which = "this session" if work.current else short_id(work.id)
    counts = (
        *((work.edits, "edit"), (work.writes, "write"), (work.shell_calls, "shell call")),
        *((work.failures, "failed call"), (work.pushback, "correction"), (work.refusals, "refusal")),
    )
    done = ", ".join(count(number, noun) for number, noun in counts if number) or "talk only"
    lines = [f"{time.strftime('%A %Y-%m-%d, %H:%M', first)} to {end} {styled(f'({which})', 'faint')}", f"  {done}"]
    if work.files:
        lines.append(f"  Files: {_some([one_line(path, 70) for path in work.files], _FILES_NAMED)}")
    if subjects := [f'"{one_line(subject, 70)}"' for subject in dict.fromkeys(work.commits) if subject]:
        lines.append(f"  Commits: {_some(subjects, _COMMITS_NAMED)}")
    if work.reasons:
        lines.append(styled(f"  Worth a look for: {', '.join(work.reasons)}", "faint"))
    return lines


def _tree_lines(tree: Tree) -> list[str]:
    parts = (("Commits since this session began", tree.log), ("Diff", tree.diff_stat), ("Not committed", tree.status))
    lines = [text for title, part in parts if part for text in (f"  {title}:", *(f"    {line}" for line in part))]
    return ["", "The working tree now", *lines] if lines else []


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
