"""Every test runs in a throwaway home, in an empty git project."""

import json
import os
import subprocess
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from agent_retro.cli.main import run

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    max_examples=50,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile("thorough", parent=settings.get_profile("seeded"), derandomize=False, max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

AGENT_VARIABLES = ("CLAUDE", "CODEX", "COPILOT", "GEMINI", "ANTHROPIC", "OPENAI", "RETRO_", "XDG_", "GIT_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps the test away from the real agents' folders and credentials."""
    folder = (tmp_path / "home").resolve()
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(AGENT_VARIABLES):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("RETRO_HOME", str(folder / "retro"))
    monkeypatch.setenv("RETRO_DEBUG", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (folder / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def project(tmp_path, home, monkeypatch):
    """A git repository with one commit, which is the working folder."""
    folder = (tmp_path / "shop").resolve()
    folder.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    subprocess.run(["git", "commit", "-q", "--allow-empty", "-m", "Start"], cwd=folder, check=True)
    monkeypatch.chdir(folder)
    return folder


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def retro(capsys):
    """Runs the real command line in this process, and fails unless it exits with `expect`."""

    def invoke(*arguments, expect=0):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        result = Result(code, *capsys.readouterr())
        assert expect is None or code == expect, result
        return result

    return invoke
