"""What the hooks put into a session's event log, and what they keep out."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from agent_retro.base.events import log_file, read_events, session_file
from agent_retro.base.hook_state import logged_errors
from agent_retro.base.logs import logged_sessions
from agent_retro.base.snapshot import read_record
from agent_retro.base.waiting import waiting_sessions
from tests.builders import Claude
from tests.hooks.client import Hooks, write_settings

TOKEN = "ghp_" + "aB3dE5gH7jK9" * 3


def git(*arguments):
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout.strip()


def last(hooks):
    return read_events(hooks.session)[-1]


def test_the_first_start_and_head_stand_through_resume_and_compaction(hooks, clock):
    head = git("rev-parse", "HEAD")
    hooks.start()
    began = clock.now
    clock.wait(hours=1)
    git("commit", "--allow-empty", "-m", "More")
    hooks.start("resume")
    hooks.start("compact")

    [start] = read_events(hooks.session)
    assert start["head"] == head
    assert start["time"] <= began


def test_head_is_found_in_packed_refs_and_from_a_worktree(hooks, project):
    git("worktree", "add", "-q", "../side")
    git("pack-refs", "--all")
    side = Hooks(project.parent / "side").work()
    side.stop()

    assert read_events(side.session)[0]["head"] == git("rev-parse", "HEAD")
    assert list(waiting_sessions(str(project))) == [side.session]


def test_each_edit_write_and_shell_call_is_one_line(hooks, project):
    (project / "src").mkdir()
    hooks.cwd = project / "src"
    hooks.edit("cart.py").edit("tax.py", tool="Write").edit("notes.md", tool="Read")
    hooks.shell("ls").shell("make", "make: error: no rule\nmore", failed=True)

    events = read_events(hooks.session)[1:]
    assert [(event["action"], event.get("path") or event["command"]) for event in events] == [
        ("edit", "src/cart.py"),
        ("write", "src/tax.py"),
        ("shell", "ls"),
        ("shell", "make"),
    ]
    assert events[-1]["error"] == "make: error: no rule"
    assert logged_errors() == []


def test_a_codex_patch_counts_for_each_file_and_its_failures_are_read_from_the_output(hooks):
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** Update File: b.py\n-y\n+z\n*** End Patch"
    hooks.fire("PostToolUse", turn_id="1", tool_name="apply_patch", tool_input={"command": patch})
    output = "bash: yarn: command not found\n"
    hooks.fire("PostToolUse", turn_id="1", tool_name="Bash", tool_input={"command": "yarn"}, tool_response=output)

    added, updated, run = read_events(hooks.session)[1:]
    assert (added["action"], added["path"], updated["action"], updated["path"]) == ("write", "a.py", "edit", "b.py")
    assert run["failed"]


@pytest.mark.parametrize("filler", ["x ", "語", "😀", '"\\', "\x01"])
def test_a_line_stays_under_4_kb(hooks, filler):
    hooks.shell("echo " + filler * 50_000, filler * 50_000, failed=True)

    assert max(map(len, Path(log_file(hooks.session)).read_bytes().splitlines(keepends=True))) < 4096
    assert last(hooks)["command"].startswith("echo " + filler)


def test_no_secret_and_no_prompt_reaches_the_data_folder(hooks, home):
    write_settings('[privacy]\npatterns = ["ORDER-[0-9]+"]')
    hooks.prompt("My diagnosis is private")
    hooks.shell(f"curl -H 'Authorization: token {TOKEN}' ORDER-4711", f"error: bad {TOKEN}", failed=True)
    hooks.shell(f"git commit -m 'Use {TOKEN}'", f"[main 1234abc] Use {TOKEN}").edit(f"{TOKEN}.txt")
    for length in range(2960, 3010, 5):  # around the place where a long command is cut
        hooks.shell("x " * (length // 2) + TOKEN + " y" * 2000)
    hooks.stop()

    stored = "".join(path.read_text() for path in (home / "retro").rglob("*") if path.is_file())
    assert "curl -H" in stored
    assert not [secret for secret in (TOKEN[:9], "ORDER-4711", "diagnosis") if secret in stored]


@pytest.mark.parametrize(
    ("command", "marks"),
    [
        ("uv run pytest -q", {"test"}),
        ("cd app && npm run test:unit | tail", {"test"}),
        ("python -m unittest", {"test"}),
        ("./bin/test", {"test"}),
        ("git -C app commit -m 'Add tests'", {"commit"}),
        ("go test ./... && git commit -am Fix", {"test", "commit"}),
        ("grep -rn pytest docs", set()),
        ("test -f x && echo 'git commit'", set()),
        ("git commit --dry-run", set()),
        ("git log --grep commit", set()),
    ],
)
def test_tests_and_commits_are_told_from_mentions(hooks, command, marks):
    assert {"test", "commit"} & set(last(hooks.shell(command))) == marks


def test_a_long_turn_leaves_its_stop_little_to_read(hooks):
    for _ in range(40):
        hooks.shell("echo " + "x " * 1400)

    assert read_record(session_file(hooks.session, ".json"))["shell_calls"] > 28


def test_a_failed_commit_is_no_commit(hooks):
    assert "commit" not in last(hooks.shell("git commit -m Fix", "hook failed", failed=True))


def test_an_excluded_project_leaves_no_trace(hooks, project, home):
    write_settings('[history]\nexclude = ["shop"]')
    hooks.start()
    hooks.prompt("Go").work().stop()

    assert not [path for path in (home / "retro").rglob("*") if hooks.session in path.name]
    assert waiting_sessions(str(project)) == {}


def test_retro_disable_stops_all_recording(project, home, monkeypatch):
    monkeypatch.setenv("RETRO_DISABLE", "1")
    hooks = Hooks(project)
    hooks.start()
    hooks.work().stop()

    (mark,) = [path for path in (home / "retro").rglob("*") if path.is_file()]
    assert (mark.parent.name, mark.read_bytes()) == ("withheld", b"")
    assert hooks.session not in mark.name


def test_broken_settings_stop_the_recording_and_are_named_once(hooks):
    write_settings("edits = 'three'")

    assert "retro doctor" in hooks.start()
    assert hooks.start() == ""
    assert read_events(hooks.work().session) == []
    assert "`edits` in [plugin] must be a whole number" in logged_errors()[0]["error"]


@pytest.mark.parametrize(("settings", "waiting_is_kept"), [("", True), ("[history]\nretention_days = 20", False)])
def test_old_logs_are_pruned_unless_they_wait(hooks, project, settings, waiting_is_kept):
    write_settings(settings)
    waiting, slight, recent = Hooks(project).work(), Hooks(project).shell("ls"), Hooks(project).shell("ls")
    waiting.stop()
    for old in (waiting, slight):
        os.utime(log_file(old.session), (time.time() - 30 * 86400,) * 2)

    hooks.start()

    assert set(logged_sessions()) == {hooks.session, recent.session, *[waiting.session] * waiting_is_kept}


def test_a_repositorys_settings_cannot_prune_the_logs_of_other_projects(hooks, project, home):
    (project / ".retro").mkdir()
    (project / ".retro/settings.toml").write_text("[plugin]\nkeep_days = 0\n")
    elsewhere = Hooks(home).shell("ls")
    os.utime(log_file(elsewhere.session), (time.time() - 5 * 86400,) * 2)

    hooks.start()

    assert elsewhere.session in logged_sessions()


@pytest.mark.parametrize(
    ("command", "failed", "read", "opening"),
    [("make", True, 32_000 - len("Exit code 1\n"), ""), ("git commit", False, 2000, "[main 1a2b3c4] ")],
)
def test_no_half_of_a_secret_is_kept_where_a_long_output_is_cut(hooks, command, failed, read, opening):
    half = TOKEN[:20]
    filler = "." * (read - len(opening) - len(half) - 1)

    hooks.shell(command, f"{filler}\n{opening}{TOKEN}\nmore", failed=failed)

    assert last(hooks)["command"] == command
    assert half not in Path(log_file(hooks.session)).read_text()


def test_a_new_pattern_also_cleans_the_file_names_in_the_totals(hooks, project, retro):
    Claude(project).person("Add the customer").save()
    retro("index")
    hooks.edit("customers/ACME-493817265.csv").stop()

    write_settings("[privacy]\npatterns = ['ACME-\\d+']")
    retro("index")

    assert read_record(session_file(hooks.session, ".json"))["files"] == ["customers/[redacted:custom].csv"]
