"""A hook never breaks the user's work: on any input, on any machine, and however it is killed."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_retro.base import quickjson
from agent_retro.base.activity import load_activity
from agent_retro.base.atomic import locked
from agent_retro.base.events import log_file, read_events
from agent_retro.base.hook_state import logged_errors, state_file
from agent_retro.hooks import offer
from agent_retro.hooks.invocations import commands_in
from agent_retro.hooks.main import respond
from tests.builders import Claude
from tests.clients.agents import copy_plugin
from tests.hooks.client import ROOT, hook_command, run_hook, write_settings

posix = pytest.mark.skipif(sys.platform == "win32", reason="Starts /bin/sh.")

EVENTS = list(json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"])
TEXT = st.text(st.characters(), max_size=20) | st.sampled_from(["\ud800", "\0", "../..", "x" * 5000])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
PIECES = ["retro", "apply", "git commit", "-m", "pytest", "bash -c", "eval", "env", "<<", "$(", "*** Add File: "]
COMMANDS = st.lists(st.sampled_from([*PIECES, *"'\"`\\()<>|&;#$=\n    é"]), max_size=25).map("".join)
INPUTS = st.fixed_dictionaries({}, optional=dict.fromkeys(("command", "file_path", "edits"), COMMANDS | JSON))
PAYLOADS = st.fixed_dictionaries(
    {
        "hook_event_name": st.sampled_from(EVENTS),
        "session_id": st.just("fuzzed") | JSON,
        "tool_name": st.sampled_from(["Bash", "Edit", "MultiEdit", "apply_patch"]),
        "tool_input": INPUTS | JSON,
    },
    optional=dict.fromkeys(("cwd", "transcript_path", "tool_response", "error", "prompt", "source", "turn_id"), JSON),
)


def edit(hooks, path="a.py"):
    return hooks.payload("PostToolUse", tool_name="Edit", tool_input={"file_path": path})


@settings(max_examples=settings.default.max_examples * 4)
@given(PAYLOADS)
def test_no_object_makes_a_duty_fail(hooks, payload):
    printed = respond(json.dumps(payload).encode())

    assert printed.isascii() and isinstance(json.loads(printed or "{}"), dict)
    assert [error for error in logged_errors() if error["action"] != "input"] == []


@given(st.binary() | JSON.map(lambda value: json.dumps(value).encode()))
def test_input_that_is_no_event_gets_no_answer(hooks, given):
    assert respond(given) == ""


@given(JSON)
def test_the_quick_json_agrees_with_the_standard_one(value):
    assert quickjson.loads(json.dumps(value)) == json.loads(quickjson.dumps(value)) == json.loads(json.dumps(value))


@given(COMMANDS)
def test_any_command_line_can_be_read(line):
    assert all(commands_in(line))


def test_a_fault_of_ours_is_logged_without_the_input(hooks, monkeypatch):
    monkeypatch.setattr(offer, "load_activity", lambda session: {}[session])

    assert hooks.fire("Stop") == {}
    [error] = logged_errors()
    assert error["error"].startswith("Unexpected KeyError in ") and hooks.session not in error["error"]


def test_a_session_s_id_cannot_name_a_file_elsewhere(hooks, home):
    hooks.session = "../../escaped"
    hooks.work().stop()

    assert not list(home.parent.rglob("escaped*"))


def test_every_event_runs_the_same_shell_form_command():
    assert {hook_command(name) for name in EVENTS} == {hook_command()}
    assert '"args"' not in (ROOT / "hooks/hooks.json").read_text()


@posix
@pytest.mark.parametrize("given", [b"", b"\xff\xfe{", b"[" * 200_000, b"null"], ids=["empty", "bytes", "deep", "null"])
def test_bad_input_exits_0_in_silence(given):
    done = run_hook(given)

    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@posix
@pytest.mark.parametrize("lost", ["hooks/run.sh", "hooks/entry.py", "bin/launcher/python.sh", "src/agent_retro/base"])
def test_a_lost_part_blocks_nothing(hooks, tmp_path, lost):
    plugin = copy_plugin(tmp_path / "the plugin")
    (plugin / lost).rename(tmp_path / "gone")

    done = run_hook(edit(hooks), root=plugin)

    assert (done.returncode, done.stdout) == (0, b"")


@posix
def test_a_data_folder_that_cannot_be_made_blocks_nothing_and_approvals_still_ask(hooks, home):
    (home / "file").touch()
    call = hooks.payload("PreToolUse", tool_name="Bash", tool_input={"command": "retro apply p-1"})

    done = run_hook(call, RETRO_HOME=home / "file/retro")

    assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "ask"


def path_with(folder, **programs):
    folder.mkdir()
    for name, target in {**{name: shutil.which(name) for name in ("sh", "cat", "mkdir", "mv")}, **programs}.items():
        (folder / name).symlink_to(target)
    return folder


@posix
def test_with_no_python_it_says_so_once(hooks, tmp_path):
    options = {"root": copy_plugin(tmp_path / "plugin"), "PATH": path_with(tmp_path / "bin"), "RETRO_PYTHON": None}

    runs = [run_hook(hooks.payload(name), **options) for name in ("Stop", "SessionStart", "SessionStart")]

    assert [(run.returncode, bool(run.stdout)) for run in runs] == [(0, False), (0, True), (0, False)]
    assert "no Python" in json.loads(runs[1].stdout)["systemMessage"]


@posix
def test_it_works_with_no_environment_only_python_and_an_ascii_locale(hooks, tmp_path):
    """OLDEST_PYTHON names a Python 3.9 to try this with."""
    os.unlink(Path(os.environ["RETRO_HOME"], "settings.toml"))
    path = path_with(tmp_path / "bin", python=os.environ.get("OLDEST_PYTHON") or sys._base_executable)
    options = {"root": copy_plugin(tmp_path / "plugin"), "PATH": path, "RETRO_PYTHON": None, "LC_ALL": "C"}
    commit = {"tool_name": "Bash", "tool_input": {"command": "git commit -m 買い物"}}
    approve = hooks.payload("PreToolUse", tool_name="Bash", tool_input={"command": "retro apply p-1"})

    for payload in (hooks.payload("PreToolUse", **commit), hooks.payload("PostToolUse", **commit)):
        run_hook(json.dumps(payload, ensure_ascii=False).encode(), **options)
    run_hook(hooks.payload("PreCompact"), **options)

    assert b"compacted (a commit)" in run_hook(hooks.payload("Stop"), **options).stdout
    assert b'"ask"' in run_hook(approve, **options).stdout
    assert read_events(hooks.session)[1]["commit"] == "買い物"
    assert logged_errors() == []


@posix
def test_a_plugin_with_no_environment_uses_the_python_that_retro_last_ran_on(hooks, tmp_path):
    subprocess.run([sys.executable, "-m", "agent_retro", "--version"], check=True, capture_output=True)
    options = {"root": copy_plugin(tmp_path / "plugin"), "PATH": path_with(tmp_path / "bin"), "RETRO_PYTHON": None}

    run_hook(edit(hooks), **options)

    assert read_events(hooks.session)[-1]["path"] == "a.py"


@posix
def test_a_start_updates_the_index_once_a_day_and_does_not_wait_for_it(hooks, project, home):
    write_settings(update_index=True)
    Claude(project).person("Keep this").agent("Kept.").save()
    index = home / "retro/index.sqlite"

    with locked(f"{index}.lock"):
        assert run_hook(hooks.payload("SessionStart")).returncode == 0
    deadline = time.monotonic() + 120
    while not (index.exists() and index.stat().st_size > 8192 and not Path(f"{index}-wal").exists()):
        assert time.monotonic() < deadline, Path(state_file("index.log")).read_text()
        time.sleep(0.1)

    assert str(project).encode() in index.read_bytes()
    os.unlink(state_file("index.log"))
    run_hook(hooks.payload("SessionStart"))
    assert not os.path.exists(state_file("index.log"))


@posix
def test_parallel_hooks_with_kills_lose_and_interleave_nothing(hooks):
    def fire(number):
        payload = edit(hooks, f"{number}-" + "long/" * 600) if number % 4 else hooks.payload("Stop")
        with subprocess.Popen([sys.executable, "-I", "-S", ROOT / "hooks/entry.py"], stdin=subprocess.PIPE) as hook:
            hook.stdin.write(json.dumps(payload).encode())
            hook.stdin.close()
            if number % 3 == 0:
                time.sleep(random.Random(number).uniform(0, 0.15))
                hook.kill()
        return number if number % 4 and hook.returncode == 0 else None

    with ThreadPoolExecutor(8) as pool:
        finished = set(pool.map(fire, range(96))) - {None}
    hooks.stop()

    lines = [json.loads(line) for line in Path(log_file(hooks.session)).read_text().splitlines() if line]
    logged = [int(line["path"].partition("-")[0]) for line in lines if line["action"] == "edit"]
    assert len(finished) >= 48 and finished <= set(logged)
    assert load_activity(hooks.session).edits == len(logged) == len(set(logged))
    assert logged_errors() == []
