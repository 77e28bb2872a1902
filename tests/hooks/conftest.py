import pytest

from tests.hooks.client import Clock, Hooks, write_settings


@pytest.fixture
def hooks(project):
    """A session in the project. Its start leaves no update of the index behind."""
    write_settings()
    return Hooks(project)


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)
