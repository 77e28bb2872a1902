"""The clients talk to the scripted model, and see nothing of the machine's own set-up."""

import pytest

from tests.clients.isolation import NAMES
from tests.clients.model import shell, write

pytestmark = pytest.mark.client


@pytest.mark.parametrize("name", NAMES)
def test_a_client_runs_the_scripted_calls_in_an_empty_environment(name, request, home, project, monkeypatch):
    monkeypatch.setenv("OUTER_SECRET", "leaked")
    client = request.getfixturevalue(name)
    script = [shell('echo "home=$HOME secret=[$OUTER_SECRET]"'), write(project / "made.txt", "made\n")]

    run = client.run("Say where you live", [*script, "There."])

    assert "Say where you live" in run.sent
    assert f"home={home} secret=[]" in run.results[0]
    assert run.session and (project / "made.txt").read_text() == "made\n"
