"""Installed skills that a session did not use, and that might have spared it rework. Judgment decides."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

from agent_retro.instructions.wording import key_words
from agent_retro.signals.skills import short_name
from agent_retro.study.runs import names_skill
from agent_retro.study.timeline import Event

Task = Literal["build", "fix", "review", "refactor", "many files"]

MANY_FILES = 8
SHARED_WORDS = 3
"""So many words of a skill's description must stand in the rework, leaving out those that many descriptions have."""
COMMON_SHARE = 0.1
SAME_SUBJECT = 0.65
"""And the two must be this alike in meaning: long texts share a few words by chance."""
MAX_CANDIDATES = 3

_TASKS: dict[Task, re.Pattern[str]] = {
    "build": re.compile(
        r"(?i)\b(?:build|implement|add|creat|writ|feature|develop|cri[ae]r?\b)|実装|追加|作成|实现|添加|구현|추가"
    ),
    "fix": re.compile(r"(?i)\b(?:fix|bug|debug|fail|broken|error|crash|regress|corrig)|修正|バグ|修复|수정|버그"),
    "review": re.compile(r"(?i)\b(?:review|audit|feedback|revis[ae])|レビュー|审查|리뷰"),
    "refactor": re.compile(r"(?i)\b(?:refa[ct]|clean ?up|simplif|restructur|renam|migrat)|リファクタ|重构|리팩"),
    "many files": re.compile(r"(?i)\b(?:multi-?(?:step|file)|many files|multiple files|plan(?:s|ning)?\b|across)"),
}


class Candidate(msgspec.Struct):
    skill: str
    task: Task
    steps: list[int]
    """The rework that its description speaks of."""
    description: str


def task_kinds(request: str, files_edited: int) -> list[Task]:
    kinds: list[Task] = [task for task, pattern in _TASKS.items() if task != "many files" and pattern.search(request)]
    return [*kinds, "many files"] if files_edited >= MANY_FILES else kinds


def find_candidates(unused: Mapping[str, str], tasks: Sequence[Task], events: Sequence[Event]) -> list[Candidate]:
    """`unused` holds descriptions by name. Each candidate fits a task and is about some rework."""
    described = {name: key_words(f"{short_name(name)} {text[:400]}") for name, text in unused.items()}
    most = max(2, COMMON_SHARE * len(described))
    rework = [(event, key_words(event.quote)) for event in events if event.id.startswith("c")]
    ranked = []
    for name, words in described.items():
        task = next((task for task in tasks if _TASKS[task].search(f"{name} {unused[name]}")), None)
        if task is None:
            continue
        for event, said in rework:
            shared = [word for word in words & said if sum(word in other for other in described.values()) <= most]
            named = names_skill(event.quote, name)
            if named or (len(shared) >= SHARED_WORDS and _likeness(event.quote, unused[name]) >= SAME_SUBJECT):
                weight = len(shared) + SHARED_WORDS * named
                ranked.append((weight, Candidate(name, task, event.steps, unused[name][:200])))
    best = {candidate.skill: candidate for _, candidate in sorted(ranked, key=lambda one: one[0])}
    return list(best.values())[::-1][:MAX_CANDIDATES]


def _likeness(one: str, other: str) -> float:
    from agent_retro.signals.meaning import embed

    vectors = embed([one, other])
    return float(vectors[0] @ vectors[1])
