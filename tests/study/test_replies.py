"""Which corrections a skill can learn from."""

import pytest

from agent_retro.study.replies import says_what


@pytest.mark.parametrize(
    "words",
    [
        "wait let's discuss",
        "hold on a second",
        "still not working",
        "that's not what I wanted",
        "espera, hablemos primero",
    ],
)
def test_a_correction_that_would_fit_any_task_teaches_nothing(words):
    assert not says_what(words)


@pytest.mark.parametrize(
    "words",
    ["don't push to main", "wait for CI before merging", "discuss the plan before you edit files", "usa pnpm, no npm"],
)
def test_one_that_names_its_subject_does(words):
    assert says_what(words)
