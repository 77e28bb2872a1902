"""The story's files and sessions, read from the package's data."""

from __future__ import annotations

import re
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib import resources

# At this hour the date is the same from Hawaii to New Zealand.
_START = timedelta(hours=10)
_PACE = timedelta(seconds=50)
_BEAT = re.compile(r"^(\w+) +(.+)((?:\n +.+)*)", re.M)


@dataclass(frozen=True)
class Beat:
    """One step. The head of `data/sessions.txt` explains the verbs."""

    verb: str
    text: str
    result: str
    time: datetime

    @property
    def tokens(self) -> int:
        """What the model may have spent on it."""
        return 900 if self.verb == "edit" else 120 + 4 * len(self.text)


@dataclass(frozen=True)
class Scene:
    """One session."""

    id: str
    agent: str
    beats: list[Beat] = field(repr=False)


def story_files() -> dict[str, str]:
    """Each file's text, by its path in the project, or under `~/`."""
    return {path: text.strip() + "\n" for path, text in _sections("files.txt")}


def story_scenes() -> list[Scene]:
    scenes = []
    for heading, text in _sections("sessions.txt"):
        day, agent = heading.split()
        start = datetime.fromisoformat(day).replace(tzinfo=UTC) + _START
        beats = [
            Beat(verb, words, re.sub(r"\n +", "\n", result).strip(), start + number * _PACE)
            for number, (verb, words, result) in enumerate(_BEAT.findall(text))
        ]
        scenes.append(Scene(str(uuid.uuid5(uuid.NAMESPACE_URL, heading)), agent, beats))
    return scenes


def story_text(name: str) -> str:
    return (resources.files(__package__) / "data" / name).read_text(encoding="utf-8")


def _sections(name: str) -> list[tuple[str, str]]:
    parts = re.split(r"^=== (.+)\n", story_text(name), flags=re.M)
    return list(zip(parts[1::2], parts[2::2], strict=True))
