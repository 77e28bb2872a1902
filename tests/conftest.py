"""Every test runs in a throwaway home, in an empty git project."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from agent_retro.agents.known import AGENTS
from agent_retro.base.folders import data_folder
from agent_retro.cli.main import run
from agent_retro.state.stores import store_of
from tests.builders import Claude
from tests.effect.story import Story
from tests.proposals.workshop import Workshop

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

AGENT_VARIABLES = (*map(str.upper, AGENTS.keys() - {"pi"}), "PI_", "ANTHROPIC", "OPENAI", "RETRO_", "XDG_", "GIT_")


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
    yield folder
    monkeypatch.setenv("RETRO_HOME", str(folder / "retro"))
    assert not unclaimed_files(), "Give each a Store in state/stores.py, so that `retro forget` reaches it."


def unclaimed_files():
    """What lies in the data folder, besides installed code and the drafts of a killed write, and is in no store."""
    files = (Path(folder, name) for folder, _, names in os.walk(data_folder()) for name in names)
    files = (path for path in files if not path.is_relative_to(Path(data_folder(), "environments")))
    return [path for path in files if not store_of(path) and not path.name.startswith(".") and path.suffix != ".tmp"]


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


@pytest.fixture
def shop(project, retro):
    return Workshop(project, retro)


@pytest.fixture
def story(project, retro):
    return Story(project, retro)


@pytest.fixture
def daily(project):
    """Does the same work in a session a day. `work` gets the session and the number of the day."""

    def save(work, days=range(3), agent=Claude, **options):
        for day in days:
            session = agent(project, day=day, headless=True, **options)
            work(session.person("Carry on."), day)
            session.save()

    return save
