import pytest

from tests.audit.ruled import Ruled


@pytest.fixture
def ruled(project, retro):
    return Ruled(project, retro)
