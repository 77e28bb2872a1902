"""Input far past real use, and things that are no files, under a cap on memory and CPU time."""

import json
import os
import subprocess
import sys

import pytest

from agent_retro.agents.pasted import MAX_LINES
from agent_retro.agents.source import MAX_LINE_BYTES, MAX_VALUES
from tests.agents.reading import only, said, stored
from tests.builders import Claude, Codex, Copilot, Gemini

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The caps, pipes and devices are Linux's.")

CAPPED = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
runpy.run_module("agent_retro", run_name="__main__")
"""


def capped(*arguments):
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)


LINES = {
    "too long": lambda: b'{"type": "user", "text": "' + b"x" * MAX_LINE_BYTES + b'"}',
    "too deep": lambda: b'{"type": "user", "message": ' + b"[" * 500_000 + b"]" * 500_000 + b"}",
    "too many values": lambda: b'{"type": "user", "message": [' + b"{}," * 5 * MAX_VALUES + b"{}]}",
    "too many records": lambda: b"{}" * 900_000,
}


@pytest.mark.parametrize("line", LINES)
def test_a_line_past_a_limit_is_skipped_and_counted(project, line):
    Codex(project).person("Before").raw(LINES[line]()).person("After").save()

    result = capped("sessions", "--json")

    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["coverage"]["bad_lines"] == 1
    assert said(only()[1]) == ["Before", "After"]


def test_a_huge_command_or_output_keeps_its_ends(project):
    chat = Copilot(project).person("Go").shell("first && " + "echo a && " * 1_000_000 + "last", "no", code=1)
    chat.shell("$(" * 40_000, "start\n" + "token=key: " * 900_000 + "\nend", code=1).save()

    assert capped("sessions").returncode == 0

    _, (_, long, nested) = only()
    assert long.text.startswith("first") and long.text.endswith("last") and len(long.text) < 101_000
    assert nested.output.startswith("start") and nested.output.endswith("end")


def test_pasted_text_past_its_limit_is_refused_with_the_reason(project, retro):
    (project / "notes.txt").write_text("a\n\n" * MAX_LINES)

    assert "over 100,000 lines" in retro("sessions", "--from", "notes.txt", expect=3).err


def test_pipes_devices_and_loops_hang_nothing_and_are_named(project):
    folder = Claude(project).person("Hello").save().path.parent
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "device.jsonl").symlink_to("/dev/zero")
    (folder / "loop.jsonl").symlink_to("loop.jsonl")
    (folder / "nowhere.jsonl").symlink_to("gone")
    (folder / "again").symlink_to(folder)
    beside = Gemini(project).person("Hello").save().path.parent.parent
    for note in (beside / "logs.json", beside.parent.parent / "projects.json"):
        note.unlink(missing_ok=True)
        os.mkfifo(note)

    listed = json.loads(capped("sessions", "--json").stdout)

    assert len(listed["sessions"]) == 2
    skipped = {os.path.basename(entry["file"]) for entry in listed["coverage"]["skipped"]}
    assert skipped == {"pipe.jsonl", "device.jsonl", "loop.jsonl", "nowhere.jsonl"}
    for name in ("pipe.jsonl", "device.jsonl"):
        result = capped("sessions", "--from", folder / name)
        assert result.returncode == 3 and "not a regular file" in result.stderr


def test_an_unreadable_file_is_named_and_read_once_it_can_be(project, monkeypatch):
    Claude(project).person("Open").save()
    locked = str(Claude(project).person("Locked").save().path)

    def guarded(path, *arguments, **options):  # permissions do not bind the root user
        if path == locked:
            raise PermissionError(13, "Permission denied")
        return open(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr("agent_retro.agents.source.open", guarded, raising=False)
        found, coverage = stored()

    assert (len(found), coverage.skipped) == (1, {locked: "cannot be read (Permission denied)"})
    assert len(stored()[0]) == 2
