import pytest

from tests.judge.judged import Judge


@pytest.fixture
def judge(project, retro, tmp_path):
    return Judge(retro, tmp_path)
