"""Where retro keeps things. On the hook's path, so it uses strings and not pathlib."""

from __future__ import annotations

import os
import sys

TEAM_FOLDER = ".retro"


def data_folder() -> str:
    """The one folder that hooks, skills and the command line share. It may not exist yet."""
    chosen = os.environ.get("RETRO_HOME")
    if chosen:
        return os.path.abspath(os.path.expanduser(chosen))
    return default_data_folder(sys.platform, os.path.expanduser("~"), dict(os.environ))


def default_data_folder(platform: str, home: str, environment: dict[str, str]) -> str:
    if platform == "win32":
        local = environment.get("LOCALAPPDATA") or os.path.join(home, "AppData", "Local")
        return os.path.join(local, "retro")
    if platform == "darwin":
        return os.path.join(home, "Library", "Application Support", "retro")
    share = environment.get("XDG_DATA_HOME", "")
    return os.path.join(share if os.path.isabs(share) else os.path.join(home, ".local", "share"), "retro")


def make_data_folder(*parts: str) -> str:
    """Create the data folder, private to the user, and a folder inside it; return the latter."""
    os.makedirs(data_folder(), mode=0o700, exist_ok=True)
    folder = os.path.join(data_folder(), *parts)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def recording_disabled() -> bool:
    return os.environ.get("RETRO_DISABLE", "").lower() not in ("", "0", "false", "no")
