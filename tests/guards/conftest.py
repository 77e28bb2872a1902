import pytest

from tests.hooks.client import Hooks


@pytest.fixture
def hooks(project):
    return Hooks(project)


@pytest.fixture
def guard(project, retro):
    """Proposes and approves a guard from a trigger in TOML, and sets its mode."""

    def install(trigger='command = "git stash"', mode=None, *, name="no-stash", reason="Commit to a branch instead."):
        retro("guard", "propose", "--trigger", trigger, "--reason", reason, "--name", name)
        retro("guard", "approve", name)
        if mode:
            retro("guard", "set", name, mode, "--force")

    return install


@pytest.fixture
def team_file(project):
    path = project / ".retro/guards/no-stash.toml"
    path.parent.mkdir(parents=True)
    path.write_text('version = 1\nreason = "Commit to a branch instead."\n\n[trigger]\ncommand = "git stash"\n')
    return path
