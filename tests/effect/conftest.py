import pytest

from tests.effect.story import Story


@pytest.fixture
def story(project, retro):
    return Story(project, retro)
