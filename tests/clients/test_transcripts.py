"""What the real clients write today is read, and nothing in it is unknown."""

import pytest

from tests.clients.model import shell
from tests.transcripts.reading import stored

pytestmark = pytest.mark.client


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_headless_run_with_a_failing_command(agent, request):
    request.getfixturevalue(agent).run("List the folder", [shell("ls nope"), "It is missing."])

    ((session, steps),), coverage = stored()

    prompt, call, reply = (step for step in steps if step.kind != "notice")
    assert (session.agent, session.attended, prompt.kind, prompt.text) == (agent, False, "program", "List the folder")
    assert (call.text, call.status, reply.text) == ("ls nope", "error", "It is missing.")
    assert call.exit_code and "nope" in call.output
    assert (coverage.unknown_records, coverage.bad_lines, coverage.skipped) == (0, 0, {})
