"""What an agent or a person writes into the analysis log: the format of `retro inspect --note`."""

from __future__ import annotations

import json
import re
from typing import Literal

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import harmless
from agent_retro.findings.model import Evidence
from agent_retro.skills.timeline import EventKind

MAX_ENTRY_CHARACTERS = 20_000


class _Entry(msgspec.Struct, tag_field="kind", kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    replaces: str = ""
    """The id of an earlier entry, or of an event that code put on the timeline."""


class Observation(_Entry, tag="event"):
    """Rework that code missed, or only suspected."""

    pattern: EventKind
    steps: list[int]
    quote: str
    text: str


class WentWell(_Entry, tag="went well"):
    steps: list[int]
    text: str


class RuleJudgment(_Entry, tag="rule"):
    skill: str
    line: int
    followed: bool
    steps: list[int]
    text: str


class Skipped(_Entry, tag="skipped"):
    skill: str
    task: Literal["build", "fix", "review", "refactor", "many files"]
    steps: list[int]
    """The rework that it would have prevented."""
    text: str


class Quotation(msgspec.Struct, forbid_unknown_fields=True):
    step: int
    quote: str


class Fix(_Entry, tag="fix", kw_only=True):
    title: str
    skill: str
    root_cause: str
    t1: list[int] = []
    t2: int = 0
    t3: Quotation | None = None
    text: str
    """The new lines."""
    after_line: int | None = None
    replace_lines: tuple[int, int] | None = None
    file: str = ""
    """One of the skill's other files, where the change is not to its definition."""
    risk: str
    test: str
    also_seen: list[Evidence] = []
    lasting_rule: Quotation | None = None
    """Where the person asked for this in all later work, so that it is no one-off."""
    one_off: bool = False
    """None of the rework in other sessions is the same mistake."""
    already_says: int = 0
    """A line that asks for this already."""
    breaks: int = 0
    """A line that the change would contradict."""
    costs_more: str = ""
    """Why it would cost more than it saves, such as a question in every run."""


class Withdrawal(_Entry, tag="withdraw"):
    """Takes back the entry or the event that it `replaces`."""

    text: str


class Summary(_Entry, tag="summary"):
    text: str


Entry = Observation | WentWell | RuleJudgment | Skipped | Fix | Withdrawal | Summary
KINDS: dict[object, type[Entry]] = {
    kind.__struct_config__.tag: kind
    for kind in (Observation, WentWell, RuleJudgment, Skipped, Fix, Withdrawal, Summary)
}


def parse_entry(text: str) -> Entry:
    """One JSON object, also inside a Markdown fence. Its texts come back redacted and harmless."""
    text = re.sub(r"\A```\w*\n|\n```\Z", "", text.lstrip("\ufeff").strip())
    if not text or len(text) > MAX_ENTRY_CHARACTERS:
        raise RetroError(f"A note is one JSON object of at most {MAX_ENTRY_CHARACTERS:,} characters. See --help.")
    try:
        written = _cleaned(json.loads(text, strict=False))
    except (ValueError, RecursionError) as error:
        raise RetroError(f"The note is not valid JSON: {error}.") from error
    if not isinstance(written, dict):
        raise RetroError("A note is one JSON object. Log findings one at a time.")
    kind = KINDS.get(str(written.get("kind")).replace("_", " ").strip().lower())
    if kind is None:
        raise RetroError(f"A note's `kind` is one of: {', '.join(map(str, KINDS))}.")
    given = {key: value for key, value in written.items() if value is not None and key != "kind"}
    try:
        entry: Entry = msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise RetroError(f"The note: {error}. Its fields are {', '.join(kind.__struct_fields__)}.") from error
    required = [field.name for field in msgspec.structs.fields(kind) if field.required]
    if blank := [name for name in required if getattr(entry, name) == [] or not str(getattr(entry, name)).strip()]:
        raise RetroError(f"The note's `{blank[0]}` is empty.")
    return entry


def _cleaned(value: object) -> object:
    """An unknown key is named in the error, so keys are made harmless too."""
    if isinstance(value, dict):
        return {harmless(key): _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return load_redactor().redact(harmless(value)) if isinstance(value, str) else value
