"""Where a lesson goes, and the changes that put it there."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.instructions.budget import indexing
from agent_retro.instructions.changes import Change, rewrite
from agent_retro.instructions.destinations import adding, for_team, for_user
from agent_retro.instructions.front_matter import list_of, scalar
from agent_retro.instructions.generated import source_of
from agent_retro.instructions.loading import BRIEFING_NAME
from agent_retro.instructions.markdown import inert
from agent_retro.instructions.memory import LINE_LIMIT, cut_text, entry_text, index_line, memory_of
from agent_retro.instructions.model import AGENT_NAMES, Instructions, is_home
from agent_retro.instructions.targets import unused_path, uses_agents_folder
from agent_retro.instructions.titles import capitalised, name_for, title_of
from agent_retro.language.wording import key_words
from agent_retro.proposals import reasons
from agent_retro.proposals.model import Lesson
from agent_retro.proposals.request import Request, Target

SECTION = "Lessons"
_SHARED_SKILLS = ".agents/skills"
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,63}")
_WORKFLOW_WORDS = key_words(
    "commit push merge rebase branch review release deploy PR ticket issue approval plan handoff"
)


class NoPlaceError(RetroError):
    """The lesson is sound, and the user has to choose its file."""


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
        (request.scope == "user" or (request.scope == "machine" and not has_memory(instructions, agents)), "user"),
        (request.scope in ("personal", "machine") or is_home(instructions.project), "memory"),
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
    if is_home(instructions.project) and target not in ("memory", "user") and not instructions.skill(request.skill):
        raise RetroError(
            f"{top} is your home folder, so a lesson in its files would reach your other projects too. "
            "Run this in the project's own folder, or choose --target memory or --target user."
        )
    line, section = f"- {routed.lesson.line}", request.section or SECTION
    if target == "memory" and request.target == "auto" and not has_memory(instructions, agents):
        paths = _personal_files(instructions, request, agents)
        routed.changes += [adding(instructions, path, line, section) for path in paths]
    elif target in ("memory", "role"):
        _remember(instructions, request, _role(request) if target == "role" else "", spared, routed)
        return routed
    elif target == "rule":
        _scope_to_paths(instructions, request, agents, routed)
    elif target == "skill":
        _teach_skill(instructions, request, agents, routed)
    elif target in ("instructions", "user"):
        routed.changes += (for_user if target == "user" else for_team)(instructions, agents, line, section)
    else:
        name = f"memory/{_role(request)}/{BRIEFING_NAME}" if target == "briefing" else f"{target}.md"
        routed.changes.append(adding(instructions, top / ".agents" / name, line, section))
        # No client loads these by itself, so where nothing imports them the line is needed once more.
        file = instructions.file(top / ".agents" / name) if request.target == "auto" else None
        if others := [agent for agent in agents if file and file.loads.get(agent) != "start"]:
            routed.changes += for_team(instructions, others, line, section)
    routed.lesson.file, *routed.lesson.copies = dict.fromkeys(
        name for change in routed.changes for name in (change.file, *change.generates)
    )
    return routed


def has_memory(instructions: Instructions, agents: Sequence[str]) -> bool:
    return instructions.memory_agent in agents and instructions.memory_enabled


def _personal_files(instructions: Instructions, request: Request, agents: Sequence[str]) -> list[Path]:
    """None is made, since git would not ignore it; and the user's own files would bring the lesson to every project."""
    files = [file for file in instructions.files if file.owner == "personal" and file.kind == "instructions"]
    own = [next((file.path for file in files if file.loads.get(agent) == "start"), None) for agent in agents]
    if not any(own):
        command = f"retro propose {request.finding} " * bool(request.finding)
        raise NoPlaceError(
            f"This lesson is about your own set-up or wishes, and {AGENT_NAMES[agents[0]]} has no private file for "
            f"one project. `{command}--target instructions` shares it with the team; `{command}--target user` puts "
            "it in all your projects."
        )
    return list(dict.fromkeys(filter(None, own)))


def _remember(instructions: Instructions, request: Request, role: str, spared: Collection[str], routed: Routed) -> None:
    kind = request.type or "feedback"
    memory = memory_of(instructions, role)
    lesson = routed.lesson.line
    # Only the index line loads, so the name gives way to the lesson where that lets it stand whole.
    room = LINE_LIMIT - len(f"- [{lesson}](retro_{kind}_.md)")
    topic = name_for(request.topic) if request.topic else name_for(title_of(request.lesson), room)
    path = unused_path(memory.folder, f"retro_{kind}_{topic}", ".md", spared)
    why, how = request.why, request.how_to_apply
    if kind != "reference":
        why, how = reasons.why(request, private=not role) if request.evidence else why, reasons.how_to_apply(request)
    parts = {"Why": why, "How to apply": how}
    body = [lesson, *(line for label, text in parts.items() if text for line in ("", f"**{label}:** {inert(text)}"))]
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
    """The whole lesson is worth more than a title, so where it can, it is its own."""
    if re.search(r"[\[\]\\]", lesson):
        title = title or title_of(lesson)
        return index_line(title, name, lesson.removeprefix(f"{title}: "))
    titled = index_line(title, name, lesson) if title else ""
    return titled if titled.endswith(lesson) else f"- [{cut_text(lesson, LINE_LIMIT - len(f'- []({name})'))}]({name})"


def _scope_to_paths(instructions: Instructions, request: Request, agents: Sequence[str], routed: Routed) -> None:
    if not request.paths:
        raise RetroError("A rule needs the paths that it is about. Add `paths`, or --path 'src/api/**'.")
    top, line = instructions.project.checkout, routed.lesson.line
    waiting = list(agents)
    for agent in agents:
        if agent not in waiting or not (loading := instructions.loadings[agent]).rules:
            continue
        rules = loading.rules[0]
        files = (file for file in instructions.files if file.owner == "team" and top / rules.path in file.path.parents)
        same = next(
            (file for file in files if {*list_of(file.front_matter, rules.key.lower())} == {*request.paths}), None
        )
        path = (
            same.path
            if same
            else unused_path(top / rules.path, name_for(request.topic or title_of(request.lesson)), rules.suffix)
        )
        if source_of(top, path):
            continue
        listed = "".join(f"\n  - {scalar(glob)}" for glob in request.paths)
        front = f"{rules.key}:{listed}" if rules.key == "paths" else f"{rules.key}: {scalar(','.join(request.paths))}"
        if same:
            routed.changes.append(adding(instructions, path, f"- {line}", request.section))
        else:
            routed.changes.append(rewrite(instructions.project, path, f"---\n{front}\n---\n\n- {line}\n"))
        waiting = [
            other for other in waiting if all(rules.path != its.path for its in instructions.loadings[other].rules)
        ]
    if waiting:
        places = ", ".join(f"`{glob}`" for glob in request.paths)
        routed.changes += for_team(instructions, waiting, f"- In {places}: {line}", request.section or SECTION)
        routed.notes.append(f"No rule by path reaches {' or '.join(map(AGENT_NAMES.__getitem__, waiting))}.")


def _teach_skill(instructions: Instructions, request: Request, agents: Sequence[str], routed: Routed) -> None:
    project = instructions.project
    skill = instructions.skill(request.skill) if request.skill else None
    if skill and request.steps:
        raise RetroError(f"The skill {skill.name} exists, in {skill.file.name}. Leave `steps` out, or name another.")
    if skill:
        routed.changes.append(
            adding(instructions, skill.file.path, f"- {routed.lesson.line}", request.section or SECTION)
        )
        return
    if not request.steps:
        known = ", ".join(dict.fromkeys(skill.name for skill in instructions.skills[:20])) or "none"
        raise RetroError(f"There is no skill {request.skill!r}. Installed: {known}. For a new one, give its `steps`.")
    name = request.skill or name_for(request.topic or title_of(request.lesson))
    if not _PLAIN_NAME.fullmatch(name):
        raise RetroError(f"{name!r} cannot be a skill's name. Use letters, digits and hyphens.")
    steps = [f"{number}. {inert(step)}" for number, step in enumerate(request.steps, 1)]
    # An agent starts a skill by its description, and a routine that people asked for may push or publish.
    unguarded = bool(request.finding) and not re.search(r"\bwhen\b", request.lesson, re.I)
    description = request.lesson + " Use when the user asks for this." * unguarded
    front = ["---", f"name: {scalar(name)}", f"description: {scalar(description)}", "---"]
    text = "\n".join([*front, "", routed.lesson.line, "", *steps, ""])
    keeps_shared = (project.checkout / _SHARED_SKILLS).is_dir()
    folders: list[str] = []
    for places in (instructions.loadings[agent].skills for agent in agents):
        if places and set(places).isdisjoint(folders):
            folders.append(_SHARED_SKILLS if keeps_shared and _SHARED_SKILLS in places else places[0])
    routed.changes += [rewrite(project, project.checkout / folder / name / "SKILL.md", text) for folder in folders]


def _role(request: Request) -> str:
    if not _PLAIN_NAME.fullmatch(request.role):
        raise RetroError(f"This target needs the name of a role, such as qa, and got {request.role!r}. Add --role.")
    return request.role
