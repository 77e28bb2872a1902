"""Where a lesson goes, and the changes that put it there."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.instructions.budget import indexing
from agent_retro.instructions.changes import Change, add_lines, rewrite
from agent_retro.instructions.destinations import shared_files, source_of
from agent_retro.instructions.front_matter import scalar
from agent_retro.instructions.loading import BRIEFING_NAME, user_file
from agent_retro.instructions.markdown import inert
from agent_retro.instructions.memory import LINE_AIM, LINE_LIMIT, cut_text, entry_text, index_line, memory_of
from agent_retro.instructions.model import AGENT_NAMES, Instructions
from agent_retro.instructions.targets import unused_path, uses_agents_folder
from agent_retro.instructions.titles import capitalised, name_for, slug, titles
from agent_retro.instructions.wording import key_words
from agent_retro.lessons import reasons
from agent_retro.lessons.model import Lesson
from agent_retro.lessons.request import Request, Target

SECTION = "Lessons"
_LEAST_NAME = 12
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,63}")
_WORKFLOW_WORDS = key_words(
    "commit push merge rebase branch review release deploy PR ticket issue approval plan handoff"
)


@dataclass
class Routed:
    changes: list[Change]
    lesson: Lesson
    notes: list[str] = field(default_factory=list)


def chosen_target(instructions: Instructions, request: Request, agents: Sequence[str]) -> Target:
    """The one asked for, or else the one that the lesson's scope calls for."""
    if request.target != "auto":
        return request.target
    by_scope: list[tuple[object, Target]] = [
        (request.skill, "skill"),
        (request.role, "role"),
        (request.scope == "user", "user"),
        # Only Claude Code has a memory for one project; the others have one file of the user's for all.
        (request.scope in ("personal", "machine"), "memory" if "claude" in agents else "user"),
        (request.paths, "rule"),
        (key_words(request.lesson) & _WORKFLOW_WORDS and instructions.file(".agents/workflow.md"), "workflow"),
        (instructions.file(".agents/conventions.md"), "conventions"),
    ]
    return next((target for applies, target in by_scope if applies), "instructions")


def route(instructions: Instructions, request: Request, agents: Sequence[str], spared: Collection[str] = ()) -> Routed:
    """The changes that bring the lesson to these agents. `spared` index lines and entry names are spoken for."""
    routed = Routed([], Lesson(text=request.lesson, line=inert(request.lesson), trigger=request.trigger))
    target = chosen_target(instructions, request, agents)
    top = instructions.project.checkout
    if target in ("conventions", "workflow", "role", "briefing") and not uses_agents_folder(instructions.project):
        raise RetroError(
            f"The target {target} lies in .agents/, which this project does not use, and retro never starts it. "
            "Create the folder yourself, or choose the target instructions."
        )
    if target in ("memory", "role"):
        _remember(instructions, request, _role(request) if target == "role" else "", spared, routed)
    elif target == "rule":
        _scope_to_paths(instructions, request, agents, routed)
    elif target == "skill":
        _teach_skill(instructions, request, agents, routed)
    else:
        if target == "instructions":
            paths = shared_files(instructions, agents)
        elif target == "user":
            paths = [user_file(agent) for agent in agents]
        else:
            name = f"memory/{_role(request)}/{BRIEFING_NAME}" if target == "briefing" else f"{target}.md"
            paths = [top / ".agents" / name]
        for path in paths:
            _append(instructions, path, routed.lesson.line, request.section or SECTION, routed)
    routed.lesson.file = routed.lesson.file or routed.changes[0].file
    if target not in ("memory", "role"):
        routed.lesson.copies = [change.file for change in routed.changes[1:]]
    return routed


def topic_of(request: Request) -> str:
    """A few words that are safe in a file's name on any system."""
    return slug(request.topic) if request.topic else name_for(request.lesson)


def _append(instructions: Instructions, path: Path, line: str, section: str, routed: Routed) -> None:
    if (file := instructions.file(path)) and (source := source_of(instructions, file)):
        path = source
        routed.notes.append(f"{file.name} is generated from {source.name}. Generate it again after applying this.")
    change = add_lines(instructions.project, path, [f"- {line}"], section)
    if change not in routed.changes:
        routed.changes.append(change)


def _remember(instructions: Instructions, request: Request, role: str, spared: Collection[str], routed: Routed) -> None:
    kind = request.type or "feedback"
    memory = memory_of(instructions, role)
    lesson = routed.lesson.line
    # Only the index line loads, so the name gives way to the lesson where that lets it stand whole.
    room = LINE_LIMIT - len(f"- [{lesson}](retro_{kind}_.md)")
    topic = slug(request.topic) if request.topic else name_for(request.lesson, max(room, _LEAST_NAME))
    path = unused_path(memory.folder, f"retro_{kind}_{topic}", ".md", spared)
    parts = {"**Why:** ": request.why, "**How to apply:** ": request.how_to_apply}
    if kind != "reference" and request.evidence:
        parts["**Why:** "] = inert(reasons.why(request, private=not role))
    if kind != "reference":
        parts["**How to apply:** "] = inert(reasons.how_to_apply(request))
    body = [lesson, *(line for label, text in parts.items() if text for line in ("", label + text))]
    name = path.stem.removeprefix(f"retro_{kind}_")
    origin = request.evidence[0].session if request.evidence and not role else ""
    routed.changes.append(rewrite(instructions.project, path, entry_text(name, kind, request.lesson, body, origin)))
    line = _pointer(capitalised(" ".join(request.topic.replace("-", " ").split())), path.name, lesson)
    indexed = indexing(instructions.project, memory, line, spared)
    routed.changes += indexed.changes
    routed.lesson.file, routed.lesson.line = indexed.changes[0].file, f"({path.name})"
    routed.notes += indexed.notes
    if lesson.rstrip(".").split(": ", 1)[-1] not in line:
        routed.notes.append("Only the index line loads, and the lesson is cut there. A shorter one would load whole.")


def _pointer(title: str, name: str, lesson: str) -> str:
    """The whole lesson is worth more than a title, and more than the aim. With no `title` it is its own."""
    linkable = not re.search(r"[\[\]\\]", lesson)
    cue = lesson
    if not title and not linkable:
        title = titles(lesson)[-1]
        cue = lesson.removeprefix(f"{title}: ")
    titled = index_line(title, name, cue, limit=len(lesson) + LINE_LIMIT * 2)
    forms = [titled] * bool(title) + [f"- [{lesson}]({name})"] * linkable
    for limit in (LINE_AIM, LINE_LIMIT):
        if fitting := next((line for line in forms if len(line) <= limit), ""):
            return fitting
    room = LINE_LIMIT - len(f"- []({name})")
    return f"- [{cut_text(lesson, room)}]({name})" if linkable else index_line(title, name, cue)


def _scope_to_paths(instructions: Instructions, request: Request, agents: Sequence[str], routed: Routed) -> None:
    if not request.paths:
        raise RetroError("A rule needs the paths that it is about. Add `paths`, or --path 'src/api/**'.")
    top, line = instructions.project.checkout, routed.lesson.line
    listed = "".join(f"\n  - {scalar(glob)}" for glob in request.paths)
    forms = {
        "claude": (top / ".claude" / "rules", ".md", f"paths:{listed}"),
        "copilot": (
            top / ".github" / "instructions",
            ".instructions.md",
            f"applyTo: {scalar(','.join(request.paths))}",
        ),
    }
    for agent in filter(forms.__contains__, agents):
        folder, suffix, front = forms[agent]
        rules = (file for file in instructions.files if file.kind == "rule" and file.owner == "team")
        if same := next((file for file in rules if agent in file.loads and {*file.globs} == {*request.paths}), None):
            _append(instructions, same.path, line, request.section, routed)
        else:
            path = unused_path(folder, topic_of(request), suffix)
            routed.changes.append(rewrite(instructions.project, path, f"---\n{front}\n---\n\n- {line}\n"))
    if others := [agent for agent in agents if agent not in forms]:
        places = ", ".join(f"`{glob}`" for glob in request.paths)
        for path in shared_files(instructions, others):
            _append(instructions, path, f"In {places}: {line}", request.section or SECTION, routed)
        routed.notes.append(f"No rule by path reaches {' or '.join(map(AGENT_NAMES.__getitem__, others))}.")


def _teach_skill(instructions: Instructions, request: Request, agents: Sequence[str], routed: Routed) -> None:
    project = instructions.project
    skill = instructions.skill(request.skill) if request.skill else None
    if skill and request.steps:
        raise RetroError(f"The skill {skill.name} exists, in {skill.file.name}. Leave `steps` out, or name another.")
    if skill:
        return _append(instructions, skill.file.path, routed.lesson.line, request.section or SECTION, routed)
    if not request.steps:
        known = ", ".join(dict.fromkeys(one.name for one in instructions.skills[:20])) or "none"
        raise RetroError(f"There is no skill {request.skill!r}. Installed: {known}. For a new one, give its `steps`.")
    name = request.skill or topic_of(request)
    if not _PLAIN_NAME.fullmatch(name):
        raise RetroError(f"{name!r} cannot be a skill's name. Use letters, digits and hyphens.")
    steps = [f"{number}. {inert(step)}" for number, step in enumerate(request.steps, 1)]
    # An agent starts a skill by its description, and a routine that people asked for may push or publish.
    unguarded = bool(request.finding) and not re.search(r"\bwhen\b", request.lesson, re.I)
    description = request.lesson + " Use when the user asks for this." * unguarded
    front = ["---", f"name: {scalar(name)}", f"description: {scalar(description)}", "---"]
    text = "\n".join([*front, "", routed.lesson.line, "", *steps, ""])
    folders = {"claude": ".claude", "codex": ".codex", "gemini": ".gemini", "copilot": ".github"}
    if (project.checkout / ".agents" / "skills").is_dir():
        folders |= dict.fromkeys(("codex", "gemini", "copilot"), ".agents")
    for folder in dict.fromkeys(folders[agent] for agent in agents):
        routed.changes.append(rewrite(project, project.checkout / folder / "skills" / name / "SKILL.md", text))
    return None


def _role(request: Request) -> str:
    if not _PLAIN_NAME.fullmatch(request.role):
        raise RetroError(f"This target needs the name of a role, such as qa, and got {request.role!r}. Add --role.")
    return request.role
