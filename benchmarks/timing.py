"""Running retro in a throwaway home, and timing it."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

RETRO = (sys.executable, "-m", "agent_retro")
_PLAIN_PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with open(path, "rb") as lines:
        for line in lines:
            try:
                json.loads(line)
            except ValueError:
                pass
"""


@dataclass
class Run:
    seconds: float
    megabytes: float
    """The peak resident memory of its largest process."""
    output: bytes


def timed(command: Sequence[str | Path], home: Path, folder: Path | None = None) -> Run:
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "RETRO_HOME": str(home / "retro")}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as remarks:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder or home, env=environment, stdout=output, stderr=remarks)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        remarks.seek(0)
        if process.returncode:
            sys.exit(remarks.read().decode(errors="replace"))
        return Run(seconds, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10), output.read())


def enter_home(home: str, data: str = "retro") -> None:
    """For retro run in this process: keep it from the user's own history and data."""
    os.environ.update(HOME=home, USERPROFILE=home, RETRO_HOME=os.path.join(home, data))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        os.environ.pop(name, None)


def plain_parse(history: Path, home: Path) -> Run:
    """The yardstick: `json.loads` of every line."""
    return timed([sys.executable, "-c", _PLAIN_PARSE, history], home)


def project_folder(history: Path) -> Path:
    return history / "checkout" if (history / "checkout").is_dir() else history
