"""What a reply says of a run's result."""

import pytest

from agent_retro.agents.model import Step
from agent_retro.skills.replies import reception


@pytest.mark.parametrize(
    ("reply", "meaning"),
    [
        *((text, "praise") for text in ("Thanks!", "ok, perfect", "perfeito, obrigado", "ありがとう", "that works")),
        *(
            (text, "builds on")
            for text in ("yes", "2", "push it and open a PR", "continúa", "round the cart total too")
        ),
        *(
            (text, "moves on")
            for text in ("Good morning. Why is the logo blurry?", "not great", "Write a haiku on owls")
        ),
    ],
)
def test_in_any_language(reply, meaning):
    assert reception(Step("person", reply), "I fixed how the cart total is rounded.") == meaning
