"""The demo on disk: a project, a home with the agents' transcripts, and a data folder, all under one folder."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from agent_retro.agents.known import AGENTS
from agent_retro.base.errors import RetroError
from agent_retro.base.guard_log import append_entries
from agent_retro.base.projects import find_project
from agent_retro.demo.story import Scene, story_files, story_scenes
from agent_retro.demo.transcripts import write_transcript
from agent_retro.guards.acceptance import approve_guard, list_guards
from agent_retro.guards.files import fires_on
from agent_retro.triggers.model import Act

_FILES_SAVED = datetime(2026, 3, 22, 12, tzinfo=UTC).timestamp()
_GUARDS_APPROVED = datetime(2026, 4, 12, 12, tzinfo=UTC).timestamp()
_MARKER = ".retro-demo"
# Whatever could lead retro or git to the user's own folders and settings, or name the user's session.
_HIDDEN_VARIABLES = (*map(str.upper, AGENTS), "XDG_", "GIT_", "RETRO_DISABLE")


@dataclass(frozen=True)
class Demo:
    folder: Path

    @property
    def project(self) -> Path:
        return self.folder / "shop"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Meanwhile this process lives in the demo's project and home, in UTC, and sees nothing of the user's."""
        outside = dict(os.environ)
        inside = {name: value for name, value in outside.items() if not name.startswith(_HIDDEN_VARIABLES)}
        inside |= dict.fromkeys(("HOME", "USERPROFILE"), os.fspath(self.home))
        _set_environment(inside | {"RETRO_HOME": os.fspath(self.data), "GIT_CONFIG_NOSYSTEM": "1", "TZ": "UTC0"})
        try:
            with contextlib.chdir(self.project):
                yield
        finally:
            _set_environment(outside)


def build_demo(folder: Path) -> Demo:
    """Build it in a new or empty folder. One that holds a demo already is taken as it stands."""
    demo = Demo(Path(os.path.realpath(folder)))
    if (demo.folder / _MARKER).is_file():
        return demo
    if demo.folder.exists() and (not demo.folder.is_dir() or any(demo.folder.iterdir())):
        raise RetroError(f"{folder} is in use, and holds no demo. Name a new or empty folder.")
    for name, text in story_files().items():
        path = demo.home / name[2:] if name.startswith("~/") else demo.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        os.utime(path, (_FILES_SAVED, _FILES_SAVED))
    # With these it is a repository of its own, so that one around the folder is not taken for the project.
    for name in ("objects", "refs"):
        (demo.project / ".git" / name).mkdir()
    scenes = story_scenes()
    for scene in scenes:
        write_transcript(scene, demo.home, demo.project)
    with demo.entered():
        _start_guards(demo, scenes)
        (demo.data / "introduced").touch()
    (demo.folder / _MARKER).touch()
    return demo


def _start_guards(demo: Demo, scenes: list[Scene]) -> None:
    """Approve them as of their day, and log what the hook would have done since."""
    project = find_project(demo.project)
    for standing in list_guards(project):
        guard = approve_guard(project, standing.guard, since=_GUARDS_APPROVED).guard
        warning = {"project": project.id, "guard": guard.name, "action": "warn"}
        for scene in scenes:
            calls = [beat for beat in scene.beats if beat.verb in ("run", "fail", "refuse")]
            later = [beat for beat in calls if beat.time.timestamp() > _GUARDS_APPROVED]
            fired = [beat for beat in later if fires_on(guard, Act("shell", beat.text))]
            append_entries(
                scene.id, [{**warning, "time": beat.time.timestamp(), "command": beat.text} for beat in fired]
            )


def _set_environment(variables: dict[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
    if hasattr(time, "tzset"):
        time.tzset()
