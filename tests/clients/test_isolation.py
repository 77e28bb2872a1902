"""The clients talk to the scripted model, and see nothing of the machine's own set-up."""

import pytest

from tests.clients.model import shell

pytestmark = pytest.mark.client


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_client_runs_the_scripted_calls_in_an_empty_environment(name, request, home, monkeypatch):
    monkeypatch.setenv("OUTER_SECRET", "leaked")
    client = request.getfixturevalue(name)

    run = client.run("Say where you live", [shell('echo "home=$HOME secret=[$OUTER_SECRET]"'), "There."])

    assert "Say where you live" in run.sent
    assert f"home={home} secret=[]" in run.results[0]
    assert list(home.glob(f".{name}/**/*{run.session}.jsonl"))
