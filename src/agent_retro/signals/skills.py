"""Where a skill was started, and which skills the client had installed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from agent_retro import shell
from agent_retro.agents.model import Session, Step
from agent_retro.base.paths import portable
from agent_retro.history.signal import Signal

StartedBy = Literal["tool", "command", "read", "attribution"]

SKILL_FILE = "SKILL.md"
BODY_REACH = 12
"""A skill's body follows its call within so many steps: other calls of the same reply may come between."""

_SKILL_PATH = re.compile(r"(?:^|/)skills/(?:\.system/)?([^/*$]+)/SKILL\.md$")
_PLUGIN_CACHE = re.compile(r"/plugins/cache/[^/]+/([^/]+)/")
_LISTED = re.compile(r"^- ([^\s:]+(?::[^\s:]+)*)(?::(?: |$)|$)", re.M)


class SkillStart(Signal):
    """The step at which a skill was called for. `skills.runs` follows it to its end."""

    name: str
    by: StartedBy
    """`read` is an agent without a skill tool opening SKILL.md, or any agent opening one that its prompt names.
    `attribution` is work that the client puts down to a skill whose start is not in the transcript."""
    body: int = 0
    """The step that holds the skill's text, where the transcript has it."""
    folder: str = ""


class SkillListing(Signal):
    """The client told the agent of these skills."""

    names: list[str]


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Signal]:
    prompt = ""
    loaded: set[str] = set()
    # A sub-agent inherits its parent's attribution, and a later window has not seen the start.
    from_start = bool(steps) and steps[0].number == 1
    known: set[str] = set()
    for position, step in enumerate(steps):
        if step.kind in ("person", "program") and step.tag in ("typed", "command", ""):
            prompt, loaded = step.text, set()
        if step.tag == "skills":
            yield SkillListing(step.number, step.time, list(listed_skills(step.text)))
            continue
        if step.action == "skill" or step.tag in ("command", "skill"):
            starts = [_called(step, steps, position)] if step.name and _is_call(step, loaded) else []
        elif SKILL_FILE in step.path or (step.action == "shell" and SKILL_FILE in step.text):
            starts = [
                start for start in _read(session, steps, position, prompt) if short_name(start.name) not in loaded
            ]
        elif step.skill and from_start and short_name(step.skill) not in known:
            starts = [SkillStart(step.number, step.time, step.skill, "attribution")]
        else:
            continue
        for start in starts:
            loaded.add(short_name(start.name))
            known.add(short_name(start.name))
            yield start


def short_name(name: str) -> str:
    """Without the plugin, which a call may leave out."""
    return name.rpartition(":")[2]


def listed_skills(listing: str) -> dict[str, str]:
    """The descriptions in a client's list of skills, by name."""
    parts = _LISTED.split(listing)
    return {name: " ".join(text.split()) for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def _is_call(step: Step, loaded: set[str]) -> bool:
    if step.kind != "notice":
        return True
    # Codex has no call: `$name` in a prompt brings the body alone.
    return step.tag == "skill" and short_name(step.name) not in loaded


def _called(step: Step, steps: Sequence[Step], position: int) -> SkillStart:
    start = SkillStart(step.number, step.time, step.name, "tool" if step.kind == "call" else "command")
    for later in steps[position : position + BODY_REACH]:
        if later is not step and later.name == step.name and later.tag != "skill":
            break
        if later.tag == "skill" and later.name == step.name:
            start.body, start.folder = later.number, portable(later.path)
            break
    return start


def _read(session: Session, steps: Sequence[Step], position: int, prompt: str) -> Iterator[SkillStart]:
    step = steps[position]
    if step.kind != "call" or step.status != "ok":
        return
    if step.action == "shell":
        readers = (command for command in shell.parse(step.text) if command.purpose == "read")
        paths = [word for command in readers for word in command.words]
    else:
        paths = [step.path] if step.action == "read" else []
    for path in dict.fromkeys(map(portable, paths)):
        if not (match := _SKILL_PATH.search(path)):
            continue
        tail = f"{match[1]}/{SKILL_FILE}"
        # Claude Code loads skills with a tool, so its reading one is research unless the prompt sent it there.
        if session.agent == "claude" and tail not in portable(prompt):
            continue
        if any(later.action in ("edit", "write") and portable(later.path).endswith(tail) for later in steps):
            continue
        plugin = _PLUGIN_CACHE.search(path)
        name = f"{plugin[1]}:{match[1]}" if plugin else match[1]
        yield SkillStart(step.number, step.time, name, "read", folder=path.removesuffix("/" + SKILL_FILE))
