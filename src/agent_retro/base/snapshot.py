"""Small JSON files that can be made again, for the hook's path: no fsync, no lock and no costly import."""

from __future__ import annotations

import binascii
import os

from agent_retro.base.folders import data_folder, make_data_folder, recording_disabled
from agent_retro.base.formats import HOOK_RECORD
from agent_retro.base.quickjson import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any


def read_record(path: str) -> dict[str, Any]:
    """The stored object; empty if the file is missing or damaged."""
    try:
        with open(path, "rb") as file:
            record = loads(file.read().decode("utf-8"))
    except (OSError, ValueError):
        return {}
    sound = isinstance(record, dict) and isinstance(record.get("version"), int) and record["version"] > 0
    return HOOK_RECORD.upgraded(record, path) if sound else {}


def write_record(path: str, record: dict[str, Any]) -> None:
    """Replace a file in the data folder; a reader sees it whole."""
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        make_data_folder(os.path.relpath(folder, data_folder()))
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(dumps({"version": HOOK_RECORD.version, **record}).encode())
        os.replace(draft, path)
    except OSError:
        remove(draft)
        raise


def remove(path: str) -> None:
    """Delete a file that another process may have deleted first."""
    try:
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        return


def list_folder(folder: str) -> list[str]:
    """The names in a folder that need not exist."""
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def short_key(text: str) -> str:
    """Eight characters that stand for a text in a file's name."""
    return f"{binascii.crc32(text.encode('utf-8', 'backslashreplace')):08x}"


def load_snapshot(name: str, sources: Sequence[str], build: Callable[[], Any]) -> Any:
    """What `build` returns, as JSON, remembered until one of the source files appears, changes or goes."""
    stamps = [[source, *stamp] for source in sources if (stamp := file_stamp(source))]
    key = short_key("\0".join(str(stamp[0]) for stamp in stamps))
    path = os.path.join(data_folder(), "snapshots", f"{name}-{key}.json")
    stored = read_record(path)
    if stored.get("sources") == stamps and "value" in stored:
        return stored["value"]
    value = loads(dumps(build()))
    try:
        if not recording_disabled():
            write_record(path, {"sources": stamps, "value": value})
    except OSError:
        pass  # it is built again next time
    return value


def file_stamp(path: str) -> list[int]:
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_mtime_ns, status.st_ctime_ns, status.st_size]
