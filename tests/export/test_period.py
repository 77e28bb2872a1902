"""--since and --until hold back what a long session said outside them."""

import pytest

from tests.builders import Claude


@pytest.fixture(autouse=True)
def resumed(project):
    chat = Claude(project).person("Start.").agent("Done.").person("No, never mention the Zebrafish list.")
    chat.agent("The Zebrafish list is gone.").wait(days=10).person("No, that is wrong. Always round the cart up.")
    chat.shell("frob", "bash: frob: command not found", code=127).wait(days=10)
    chat.shell("./frob Quillon", "ok").person("No, stop. Never name Quillon.").save()


PERIOD = ("--since", "2026-03-10", "--until", "2026-03-15")


@pytest.mark.parametrize("options", ["", "--full", "--format jsonl", "--format jsonl --full"])
def test_an_export_holds_only_its_period(retro, tmp_path, options):
    (folder := tmp_path / "out").mkdir()

    retro("export", *options.split(), *PERIOD, "--out", folder)

    written = "".join(path.read_text() for path in folder.rglob("*.jsonl"))
    assert "Zebrafish" not in written and "Quillon" not in written
    assert ("round the cart up" in written) == (options != "--format jsonl")


def test_part_of_a_session_arrives_with_its_signals(retro, tmp_path, home, monkeypatch):
    retro("export", "--full", *PERIOD, "--out", tmp_path / "part.jsonl")
    monkeypatch.setenv("RETRO_HOME", str(home / "other"))

    received = retro("messages", "--from", tmp_path / "part.jsonl", "--json").json["messages"]

    assert [(message["step"], message["pushback"]) for message in received] == [(5, True)]
