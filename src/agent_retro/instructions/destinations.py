"""Which files must hold a line for given agents to load it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.instructions.changes import Change, add_lines, merged
from agent_retro.instructions.comparison import compare
from agent_retro.instructions.generated import generated_notice, source_of
from agent_retro.instructions.model import AGENT_NAMES, Instructions
from agent_retro.instructions.targets import checked_target, link_as_text


def adding(instructions: Instructions, path: Path, line: str, section: str) -> Change:
    """The change that adds the line to the file, or to what that is generated from."""
    project = instructions.project
    change = add_lines(project, path, [line], section)
    if source := source_of(project.checkout, checked_target(instructions, path)):
        output, change = change.file, add_lines(project, source, [line], section)
        change.generates = [output]
    return change


def for_team(instructions: Instructions, agents: Sequence[str], line: str, section: str) -> list[Change]:
    """The line in as few of the project's shared files as reach all the agents."""
    top = instructions.project.checkout
    loadings = [instructions.loadings[agent] for agent in agents]
    existing = [top / name for loading in loadings for name in loading.names]
    # A file that these agents import is better still, since the other agents read it too.
    existing += [top / name for loading in instructions.loadings.values() for name in loading.shared_names]
    existing = [path for path in existing if (file := instructions.file(path)) and file.owner == "team"]
    new = {agent: [top / name for name in instructions.loadings[agent].shared_names] for agent in agents}
    return _reaching(instructions, existing, new, line, section)


def for_user(instructions: Instructions, agents: Sequence[str], line: str, section: str) -> list[Change]:
    """The line in as few of the user's own files, which load in every project, as reach all the agents."""
    paths = {agent: [path for group in instructions.loadings[agent].user_files for path in group] for agent in agents}
    paths = {agent: own for agent, own in paths.items() if own} or paths
    existing = [path for own in paths.values() for path in own if instructions.file(path)]
    return _reaching(instructions, existing, paths, line, section)


def _reaching(
    instructions: Instructions, existing: list[Path], new: dict[str, list[Path]], line: str, section: str
) -> list[Change]:
    """Each place is tried out. One that hides nothing from anyone is taken before one that does."""
    chosen: list[Change] = []
    waiting = list(new)
    while waiting:
        obstacles: list[str] = []
        workable = []
        for path in _candidates(instructions, existing, {agent: new[agent] for agent in waiting}):
            if link_as_text(path):
                obstacles.append(f"{path.name} is a link that git checked out as text, and a line would break it.")
                continue
            changes = merged([*chosen, adding(instructions, path, line, section)])
            comparison = compare(instructions, changes)
            missed = [agent for agent in new if not _starts_with(comparison.after, agent, line)]
            if set(missed) < set(waiting):
                workable.append((bool(comparison.losses()), changes, missed))
                if not workable[-1][0]:
                    break
            else:
                obstacles += comparison.misses(waiting).values()
        if not workable:
            raise RetroError(obstacles[0] if obstacles else f"No such file would reach {AGENT_NAMES[waiting[0]]}.")
        _, chosen, waiting = min(workable, key=lambda trial: trial[0])
    return chosen


def _starts_with(instructions: Instructions, agent: str, text: str) -> bool:
    return any(line.text == text and line.loads(agent) == "start" for line in instructions.lines([agent]))


def _candidates(instructions: Instructions, existing: list[Path], new: dict[str, list[Path]]) -> Iterable[Path]:
    """Files that load already, then new ones; of either, those that serve the most agents first."""
    files = {path: file for path in existing if (file := instructions.file(path))}
    readers = {path: {agent for agent, when in file.loads.items() if when == "start"} for path, file in files.items()}

    def merit(path: Path) -> tuple[int, bool, bool, int, bool, int]:
        served = readers[path] & new.keys()
        by_hand = not generated_notice(files[path].document.lines)
        # An agent's command line may read the others' files where its other forms do not.
        its_own = len(readers[path]) == 1 and any(new[agent][:1] == [path] for agent in served)
        return (
            len(served),
            next(iter(new)) in served,
            by_hand,
            len(served - set(files[path].cuts)),
            its_own,
            len(readers[path]),
        )

    yield from sorted((path for path in files if readers[path] & new.keys()), key=merit, reverse=True)
    missing = dict.fromkeys(path for paths in new.values() for path in paths if not os.path.isfile(path))
    yield from sorted(missing, key=lambda path: -sum(path in paths for paths in new.values()))
