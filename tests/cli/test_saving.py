"""--out replaces what retro wrote, and nothing else."""

import pytest

from tests.builders import Claude

COMMANDS = ["digest", "digest --unread", "skills", "inspect last --report", "report", "export"]
THEIRS = {
    "CLAUDE.md": "# Digest of our rules\n",
    "index.html": '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n',
    "skills.json": '{"version": 1, "skills": [{"name": "ours"}]}',
    "lock.json": '{"version": 1, "skills": []}',
    "notes.jsonl": '{"note": "ask about retro-bundle"}\n',
}


@pytest.fixture(autouse=True)
def session(project):
    Claude(project).person("Fix the cart.").shell("ls").person("No, never round the totals.").save()


@pytest.mark.parametrize("command", COMMANDS)
def test_the_users_files_are_left_alone_and_an_earlier_output_is_replaced(project, retro, command):
    for name, text in THEIRS.items():
        (project / name).write_text(text)

        assert "retro did not write it" in retro(*command.split(), "--out", name, expect=1).err
        assert (project / name).read_text() == text

    retro(*command.split(), "--out", "output")
    with open(project / "output", "a") as file:
        file.write("stale")
    retro(*command.split(), "--out", "output")

    assert not (project / "output").read_text().endswith("stale")
    (project / "empty").touch()
    retro(*command.split(), "--out", "empty")
    assert (project / "empty").read_text()
