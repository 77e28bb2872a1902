import pytest

from tests.proposals.workshop import Workshop


@pytest.fixture
def shop(project, retro):
    return Workshop(project, retro)
