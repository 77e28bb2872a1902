"""What is known and written already, briefly, so that the judge adds to it and can name it."""

from __future__ import annotations

import collections
import math
import re
from collections.abc import Sequence

from agent_retro.base.text import count, one_line
from agent_retro.findings.model import Finding
from agent_retro.findings.observations import dropped_ids
from agent_retro.findings.retrospective import find_observed
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions
from agent_retro.instructions.rules import rules_of
from agent_retro.judge.excerpts import cut, size_of
from agent_retro.language.wording import key_words
from agent_retro.signals.skills import SkillStart

_KNOWN_SHARE, _SKILLS_SHARE = 0.55, 0.08
_HEADINGS = 300
_RULE = 180


def background(history: History, body: str, room: int) -> list[str]:
    """Within `room` bytes. Where not all fits, what has most to do with the body."""
    instructions, wanted = load_instructions(history.project), key_words(body)
    findings = [finding for finding in find_observed(history) if not finding.faint or finding.worded_by == "judge"]
    dropped = dropped_ids(findings)
    entries = [(_known(finding), len(finding.sessions) > 1) for finding in findings if finding.id not in dropped]
    room -= _HEADINGS
    known = nearest([text for text, recurs in entries if recurs], wanted, int(room * _KNOWN_SHARE * 0.8))
    left = int(room * _KNOWN_SHARE) - sum(map(size_of, known))
    known += nearest([text for text, recurs in entries if not recurs], wanted, left)
    ran = [start.name for _, start in history.signals(SkillStart)]
    names = list(dict.fromkeys(one_line(name, 40) for name in [*(skill.name for skill in instructions.skills), *ran]))
    skills = nearest(names, wanted, int(room * _SKILLS_SHARE))
    rules = nearest_rules(instructions, body, room - sum(map(size_of, known + skills)))
    return [
        *["\n## Known findings\n", *known] * bool(known),
        *["\n## Written rules (those nearest to this page)\n", *rules] * bool(rules),
        *[f"\nSkills that are installed or ran: {', '.join(skills)}"] * bool(skills),
    ]


def _known(finding: Finding) -> str:
    line = f"- {finding.id} {finding.kind}, {count(len(finding.sessions), 'session')}: “{one_line(finding.title, 110)}”"
    return line + " (guessed by code)" * (finding.worded_by == "code")


def nearest_rules(instructions: Instructions, text: str, room: int, length: int = _RULE) -> list[str]:
    """Of a rule that several files hold, the first."""
    places: dict[str, str] = {}
    for file in instructions.files:
        for rule in rules_of(file) if file.kind in ("instructions", "rule", "index", "team") else ():
            if not rule.line.comment and len(key_words(words := cut(rule.text, length))) > 2:
                places.setdefault(words, rule.place)
    return nearest([f"- {place} “{words}”" for words, place in places.items()], key_words(text), room)


def unshown_words(rule: str) -> frozenset[str]:
    """Those of a long rule that a page leaves out."""
    return key_words(rule) - key_words(cut(rule, _RULE))


def skill_passages(history: History) -> list[str]:
    """The lines of the skills that ran, each as its latest session was told it. Many are installed elsewhere."""
    latest = {start.name: (session, start.body) for session, start in history.signals(SkillStart) if start.body}
    bodies = {name: step.text for name, place in latest.items() if (step := history.step(*place))}
    parts = ((name, part) for name, text in bodies.items() for part in re.split(r"\n\s*\n|\n(?=\s*[-*\d])", text))
    return [f"- skill {one_line(name, 40)} “{cut(part, _RULE)}”" for name, part in parts if len(key_words(part)) > 3]


def nearest(entries: Sequence[str], wanted: frozenset[str], room: int) -> list[str]:
    """In their own order. A word counts the more, the fewer entries have it."""
    words = {entry: key_words(entry) for entry in entries}
    spread = collections.Counter(word for found in words.values() for word in found)

    def nearness(entry: str) -> float:
        shared = sum(math.log(1 + len(entries) / spread[word]) for word in words[entry] & wanted)
        return shared / (len(words[entry]) + 4)

    chosen = set()
    for entry in sorted(entries, key=nearness, reverse=True):
        if size_of(entry) <= room:
            room -= size_of(entry)
            chosen.add(entry)
    return [entry for entry in entries if entry in chosen]
