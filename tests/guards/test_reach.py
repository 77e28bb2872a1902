"""A guard acts wherever a call reaches its project, and one that cannot act says so once in the session."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from agent_retro.base.events import read_events
from tests.clients.agents import copy_plugin
from tests.hooks.client import Hooks, run_hook, write_settings

STASH = {"tool_name": "Bash", "tool_input": {"command": "git stash"}}
posix = pytest.mark.skipif(sys.platform == "win32", reason="Starts /bin/sh.")


def denied(hooks, line="git stash"):
    return hooks.before(line).get("permissionDecision") == "deny"


def told(hooks, times=2):
    return [hooks.fire("PreToolUse", **STASH).get("systemMessage", "") for _ in range(times)]


def repository(folder):
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def test_it_follows_the_shell_into_a_nested_repository_or_a_scratch_folder(guard, project, tmp_path, monkeypatch):
    guard(mode="deny")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    folders = (repository(project / "vendor/lib"), tmp_path, repository(tmp_path / "other"))

    assert [denied(Hooks(folder)) for folder in folders] == [True, True, False]


def test_it_acts_on_a_call_that_reaches_in_from_elsewhere(guard, project, tmp_path):
    guard(mode="deny")
    guard('edit = "dist/"', "deny", name="dist")
    outside = Hooks(repository(tmp_path / "other"))

    def writes(path):
        return bool(outside.fire("PreToolUse", tool_name="Write", tool_input={"file_path": str(path)}))

    assert denied(outside, f"cd '{project}' && git stash") and denied(outside, "git -C ../shop stash")
    assert (writes(project / "dist/app.js"), writes(tmp_path / "other/dist/app.js")) == (True, False)


@pytest.mark.parametrize(
    "text", ["[plugin]\noffer_weekends = false", "[plugin]\noffer = 3", "<<<<<<< HEAD", "version = 9"]
)
def test_a_fault_in_the_team_s_settings_stops_nothing(guard, hooks, project, text):
    guard(mode="deny")
    (project / ".retro").mkdir()
    (project / ".retro/settings.toml").write_text(text)

    assert denied(hooks) and read_events(hooks.edit("a.py").session)


@pytest.mark.parametrize("text", ["not toml", '[history]\nexclude = ["shop"]'])
def test_it_acts_where_nothing_may_be_recorded_and_an_order_says_that_it_cannot(guard, hooks, home, text):
    guard(mode="deny")
    guard('command = "git push", needs = {purpose = "lint"}', "deny", name="order")
    write_settings(text)

    answer = hooks.fire("PreToolUse", tool_name="Bash", tool_input={"command": "git push"})

    assert list(answer) == ["systemMessage"] and "the guard order is not being enforced" in answer["systemMessage"]
    assert denied(hooks) and not (home / "retro/events").exists()


@pytest.mark.parametrize("compiled", [False, True])
def test_missing_packages_are_named_once_in_each_session(guard, hooks, project, tmp_path, monkeypatch, compiled):
    guard(mode="deny")
    assert not compiled or denied(hooks)
    monkeypatch.setattr("agent_retro.base.environment.load_dependencies", lambda: False)

    for session in (hooks, Hooks(project)):
        first, second = told(session)
        assert "not being enforced" in first and "packages" in first and not second
    assert told(Hooks(repository(tmp_path / "unguarded"))) == ["", ""]


def test_damaged_decisions_are_named(guard, hooks, home):
    guard(mode="deny")
    next((home / "retro/guards").glob("*.json")).write_text("{")

    assert ["is damaged" in said for said in told(hooks)] == [True, False]


def test_a_guard_that_git_has_changed_is_named(team_file, retro, hooks):
    retro("guard", "approve", "no-stash")
    team_file.write_text(team_file.read_text().replace("Commit", "Push"))

    assert ["retro guard show no-stash" in said for said in told(hooks)] == [True, False]


@posix
def test_with_no_python_each_session_is_told(guard, project, tmp_path):
    guard(mode="deny")
    first, second = (Hooks(project).payload("PreToolUse", **STASH) for _ in range(2))

    printed = [run_hook(given, RETRO_PYTHON=tmp_path / "gone").stdout for given in (first, first, second)]

    assert list(map(bool, printed)) == [True, False, True]
    assert "guards are not being enforced" in json.loads(printed[0])["systemMessage"]


@pytest.mark.skipif("OLDEST_PYTHON" not in os.environ, reason="OLDEST_PYTHON names a Python 3.9 to try this with.")
def test_the_oldest_python_says_that_it_cannot_guard(guard, hooks, tmp_path):
    guard(mode="deny")
    write_settings()
    options = {"root": copy_plugin(tmp_path / "plugin"), "RETRO_PYTHON": os.environ["OLDEST_PYTHON"]}

    assert b"they need Python 3.11" in run_hook(hooks.payload("PreToolUse", **STASH), **options).stdout


@posix
def test_a_git_that_never_answers_is_given_up_on(guard, hooks, project, tmp_path, monkeypatch):
    guard(mode="deny")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").write_text("#!/bin/sh\nexec sleep 600\n")
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("agent_retro.hooks.guard.GIT_SECONDS", 0.05)
    assert denied(hooks)

    monkeypatch.chdir(tmp_path)
    moved = Hooks(shutil.move(project, tmp_path / "moved"))
    assert ["git is too slow" in said for said in told(moved)] == [True, False]


def test_a_question_names_the_way_to_be_asked_no_more(guard, hooks):
    guard(mode="ask")

    assert "guard set no-stash warn" in hooks.before("git stash")["permissionDecisionReason"]


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Monitor", {"command": "git stash && npm test"}),
        ("Edit", {"path": "a.ts", "old_str": "", "new_str": "console.log(1)"}),
        ("edit", {"filePath": "a.ts", "oldString": "", "newString": "console.log(1)"}),
        ("edit", {"path": "a.ts", "edits": [{"oldText": "", "newText": "console.log(1)"}]}),
        ("replace", {"file_path": "a.ts", "old_string": "", "new_string": "console.log(1)"}),
        ("Edit", "*** Begin Patch\n*** Update File: a.ts\n+console.log(1)\n*** End Patch"),
        ("apply_patch", {"patchText": "*** Update File: a.md\n*** Move to: a.ts\n+console.log(1)"}),
        ("run_shell_command", {"command": "rm app.js", "dir_path": "dist"}),
        ("Bash", {"command": "apply_patch <<EOF\n*** Add File: a.ts\n+console.log(1)\nEOF"}),
    ],
)
def test_each_client_s_way_to_make_a_call_is_seen(guard, hooks, tool, given):
    guard(mode="deny")
    guard('edit = "*.ts", added = "console.log("', "deny", name="log")
    guard('edit = "dist/"', "deny", name="dist")

    assert (
        hooks.fire("PreToolUse", tool_name=tool, tool_input=given)["hookSpecificOutput"]["permissionDecision"] == "deny"
    )
