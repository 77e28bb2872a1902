"""What `retro doctor` and the approval prompt need to know of guards. None of it reads the history."""

from __future__ import annotations

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.base.text import one_line
from agent_retro.lessons.applied import list_lessons
from agent_retro.lessons.guards.acceptance import list_guards
from agent_retro.lessons.guards.files import failed_examples
from agent_retro.triggers.derivation import describe_trigger
from agent_retro.triggers.parsing import parse_trigger


def check_guards(project: Project) -> list[str]:
    """Guards that cannot be read or that fail their own examples, and lessons whose trigger is faulty."""
    problems: list[str] = []
    for standing in list_guards(project, problems):
        problems += failed_examples(standing.guard)
    for lesson in list_lessons(project, problems=[]):
        try:
            if lesson.trigger:
                parse_trigger(lesson.trigger, f"Lesson {lesson.id}")
        except RetroError as error:
            problems.append(str(error))
    return problems


def waiting_guards(project: Project) -> list[str]:
    """A sentence for each guard that does nothing until this user accepts it."""
    states = {"waiting": "waits for your approval", "changed": "has changed since you approved it"}
    return [
        f"The guard {one.guard.name} {states[one.state]}: `retro guard approve {one.guard.name}`."
        for one in list_guards(project)
        if one.state in states
    ]


def describe_guards(project: Project, words: list[str]) -> list[str]:
    """For each word that names a guard: when it fires, and what the agent is then told."""
    return [
        line
        for one in list_guards(project)
        if one.guard.name in words
        for line in (
            f"{one.guard.name} fires when the agent {one_line(describe_trigger(one.guard.trigger), 400)}",
            f"  and says: {one.guard.reason}",
        )
    ]
