"""How many of an answer key's lessons stand among the first findings that the real command prints."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from training.examples import throwaway_home
from training.scoring import table

FIRST = 20
_QUOTES_READ, _QUOTE_CHARACTERS = 3, 300
_SESSIONS_NEEDED = 2

Record = dict[str, Any]


def recall_table(corpus: Path, key: Path) -> str:
    """Empty if the key has no lessons."""
    counts = {}
    for path in sorted(key.glob("lessons/*.json")):
        lessons = json.loads(path.read_bytes())
        counts[path.stem] = (count_found(lessons, _findings(corpus / path.stem)), len(lessons))
    if not counts:
        return ""
    counts["All"] = (sum(found for found, _ in counts.values()), sum(total for _, total in counts.values()))
    rows = ([name, str(total), str(found), f"{found / max(1, total):.2f}"] for name, (found, total) in counts.items())
    return table("Project", ("Lessons", f"In the first {FIRST} findings", "Recall"), rows)


def count_found(lessons: list[Record], findings: list[Record]) -> int:
    """Each lesson takes the best finding that shows it, and no finding serves two."""
    taken: set[int] = set()
    for lesson in lessons:
        fitting = {rank for rank, finding in enumerate(findings[:FIRST]) if _shows(finding, lesson)} - taken
        if fitting:
            taken.add(min(fitting))
    return len(taken)


def _shows(finding: Record, lesson: Record) -> bool:
    """A reader would meet the lesson's cue at a glance, and the finding rests on the same sessions."""
    glance = [finding["title"]] + [cited["quote"][:_QUOTE_CHARACTERS] for cited in finding["evidence"][:_QUOTES_READ]]
    cited = " ".join(finding["sessions"])
    shared = sum(session in cited for session in set(lesson["sessions"]))
    return shared >= _SESSIONS_NEEDED and re.search(lesson["cue"], "\n".join(glance), re.IGNORECASE) is not None


def _findings(project: Path) -> list[Record]:
    options = ["--from", str(project.resolve()), "--all", "--limit", str(FIRST), "--json"]
    checkout = project / "checkout"
    with throwaway_home() as environment:
        printed = subprocess.check_output(
            [sys.executable, "-m", "agent_retro", "findings", *options],
            cwd=checkout if checkout.is_dir() else project,
            env=environment,
            stderr=subprocess.DEVNULL,
        )
    findings: list[Record] = json.loads(printed)["findings"]
    return findings
