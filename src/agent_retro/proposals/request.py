"""What a person or an agent asks retro to propose: the format of `retro propose --file`."""

from __future__ import annotations

import difflib
import json
import re
from typing import Any, Literal, get_args

import msgspec

from agent_retro.agents.known import AGENTS
from agent_retro.base.errors import RetroError
from agent_retro.findings.model import Evidence
from agent_retro.instructions.memory import EntryType

MAX_REQUEST_BYTES = 1024 * 1024

Target = Literal[
    "auto", "instructions", "memory", "user", "conventions", "workflow", "rule", "role", "briefing", "skill"
]
Scope = Literal["", "project", "personal", "machine", "user"]
TARGETS: tuple[Target, ...] = get_args(Target)


class Edit(msgspec.Struct, omit_defaults=True):
    """Replace, delete or move what stands in a file.

    `old` is text that stands there once, or once at `line`; without `old` it is all of that line. It gives way to
    `new`, is dropped by `delete`, or goes to the file `move_to`. `delete` with neither deletes the file.
    """

    file: str
    old: str = ""
    new: str | None = None
    line: int = 0
    move_to: str = ""
    section: str = ""
    delete: bool = False


class Request(msgspec.Struct, kw_only=True, omit_defaults=True):
    """With `edits`, they are the change and `lesson` only describes it."""

    version: int = 1
    lesson: str = ""
    why: str = ""
    how_to_apply: str = ""
    target: Target = "auto"
    evidence: list[Evidence] = []
    finding: str = ""
    kind: Literal["", "preference", "fact"] = ""
    scope: Scope = ""
    type: EntryType | None = None
    topic: str = ""
    section: str = ""
    paths: list[str] = []
    role: str = ""
    skill: str = ""
    steps: list[str] = []
    """For a skill that does not exist yet."""
    agents: list[str] = []
    trigger: dict[str, Any] | None = None
    edits: list[Edit] = []


def parse_request(text: str, source: str) -> Request:
    """Read JSON, also inside a Markdown fence. An error names the place and the cause."""
    text = text.lstrip("\ufeff").rstrip("\x1a\0 \t\n")
    fenced = re.fullmatch(r"(\s*)```\w*(\n.*)```", text, re.S)
    if not text.strip():
        raise RetroError(f"{source} is empty. It should hold one JSON object; `retro propose --help` shows one.")
    try:
        written = json.loads(fenced[1] + fenced[2] if fenced else text, strict=False, object_pairs_hook=_unique)
        json.dumps(written, ensure_ascii=False, allow_nan=False).encode()
    except json.JSONDecodeError as error:
        raise RetroError(
            f"{source} is not valid JSON: {error.msg} (line {error.lineno}, column {error.colno})."
        ) from error
    except RecursionError as error:
        raise RetroError(f"{source} is nested too deeply.") from error
    except UnicodeError as error:
        raise RetroError(f"{source} holds half of a surrogate pair, which is no character.") from error
    except ValueError as error:
        raise RetroError(f"{source} is not valid JSON: {error}.") from error
    if not isinstance(written, dict):
        raise RetroError(f"{source} must hold one JSON object, for one proposal.")
    if written.get("version", 1) != 1:
        raise RetroError(f"{source} has format version {written['version']!r}; this retro reads 1. Update retro.")
    written = _known(written, Request, source)
    for key in ("evidence", "edits", "paths", "steps", "agents"):
        if isinstance(written.get(key), dict | str):
            written[key] = [written[key]]
    if isinstance(written.get("edits"), list):
        written["edits"] = [_known(edit, Edit, source) if isinstance(edit, dict) else edit for edit in written["edits"]]
    if isinstance(written.get("evidence"), list):
        written["evidence"] = [_citation(item) if isinstance(item, dict) else item for item in written["evidence"]]
    if isinstance(written.get("target"), str):
        written["target"] = written["target"].strip().lower() or "auto"
    if written.get("target", "auto") not in TARGETS:
        raise RetroError(f"{source}: there is no target {written['target']!r}. There are: {', '.join(TARGETS)}.")
    try:
        request = msgspec.convert(written, Request, strict=False)
    except msgspec.ValidationError as error:
        raise RetroError(f"{source}: {error}.") from error
    if unknown := [agent for agent in request.agents if agent not in AGENTS]:
        raise RetroError(f"{source}: there is no agent {unknown[0]!r}. There are: {', '.join(AGENTS)}.")
    return request


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    written: dict[str, Any] = {}
    for key, value in pairs:
        if written.setdefault(key, value) != value:
            raise ValueError(f"`{key}` is given twice")
    return written


def _known(written: dict[str, Any], record: type[msgspec.Struct], source: str) -> dict[str, Any]:
    fields = record.__struct_fields__
    for key in written:
        if key not in fields and key != "$schema":
            close = difflib.get_close_matches(key.lower(), fields, 1)
            hint = f"Did you mean `{close[0]}`?" if close else f"There are: {', '.join(fields)}."
            raise RetroError(f"{source}: there is no field `{key}`. {hint}")
    return {key: value for key, value in written.items() if value is not None}


def _citation(written: dict[str, Any]) -> dict[str, Any]:
    """Who wrote it and when are looked up, never taken on trust."""
    return {key: value for key, value in written.items() if key in ("session", "step", "quote")}
