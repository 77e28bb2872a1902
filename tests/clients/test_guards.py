"""The whole loop in the real clients: from a recurring mistake to a guard that stops it."""

import json
from pathlib import Path

import pytest

from agent_retro.base.events import read_events
from agent_retro.base.hook_state import last_firings, logged_errors
from agent_retro.base.logs import logged_sessions
from agent_retro.base.memory_index import default_memory_folder
from agent_retro.base.projects import find_project
from agent_retro.doctor.installs import find_installs
from tests.clients.isolation import NAMES
from tests.clients.model import Call, shell, write
from tests.clients.terminal import copilot_terminal
from tests.hooks.client import write_settings

pytestmark = pytest.mark.client

LESSON = "Run Python as python3; there is no py2run here."
MISTAKE = "py2run tools/report.py"


def slip(client):
    return client.run("Make the report", [shell(MISTAKE), "That did not work."])


def test_a_mistake_becomes_a_lesson_and_then_a_guard(claude, project, retro, tmp_path):
    write_settings()
    claude.install_plugin()
    runs = [slip(claude), slip(claude)]

    matches = retro("guard", "replay", "--command", "py2run", "--json").json["matches"]
    assert [match["session"] for match in matches] == [run.session for run in runs]
    evidence = [{"session": match["session"], "step": match["step"], "quote": "command not found"} for match in matches]
    request = {"lesson": LESSON, "target": "instructions", "evidence": evidence, "trigger": {"command": "py2run"}}
    (tmp_path / "lesson.json").write_text(json.dumps(request))
    retro("apply", retro("propose", "--file", tmp_path / "lesson.json", "--json").json["id"])

    runs = [slip(claude), slip(claude)]
    (effect,) = retro("lessons", "--json").json["lessons"]
    assert all(LESSON in run.sent for run in runs)
    assert (effect["verdict"], effect["loaded_in"], effect["on_record"]) == ("ignored", 2, 2)
    assert [breach["session"] for breach in effect["broken_by"]] == [run.session for run in runs]

    (rung,) = retro("lessons", "next", "--json").json["next"]
    retro("guard", "approve", rung["guard"]["name"])
    warned = slip(claude)
    assert f"retro guard py2run warns: {LESSON}" in warned.sent
    assert "command not found" in warned.results[0]

    retro("guard", "set", "py2run", "deny")
    script = [shell(f"touch ran && A=1 {MISTAKE}"), shell(f"echo '{MISTAKE}' > mentioned"), "Done."]
    denied = claude.run("Make the report", script)
    assert f"retro guard py2run denied this call: {LESSON}" in denied.results[0]
    assert not (project / "ran").exists() and (project / "mentioned").exists()
    assert [firing["action"] for firing in retro("guard", "log", "--json").json["firings"]] == ["warn", "deny"]
    assert retro("lessons", "--json").json["lessons"][0]["broken_by"][-1]["stopped"] == 1
    assert logged_errors() == []


@pytest.mark.parametrize("name", NAMES)
def test_in_each_client_the_same_guards_act_and_the_agent_cannot_approve(name, request, project, retro):
    write_settings()
    client = request.getfixturevalue(name)
    client.install_plugin()
    guards = {
        "warning": ('command = "git stash"', ""),
        "hint": ('error = "*: py2run"', ""),
        "question": ('command = "touch asked"', "ask"),
        "command": ('command = "touch forbidden"', "deny"),
        "file": ('edit = "dist/", added = "built"', "deny"),
        "order": ('command = "touch shipped", needs = {command = "ls"}, since = {edit = "*.py"}', "deny"),
    }
    for guard, (trigger, mode) in guards.items():
        retro("guard", "propose", "--name", guard, "--trigger", trigger, "--reason", f"Mind the {guard}.")
        retro("guard", "approve", guard)
        if mode:
            retro("guard", "set", guard, mode, "--force")
    retro("guard", "propose", "--name", "own", "--command", "make", "--reason", "The agent's own idea.")
    lines = ["git stash list", MISTAKE, "touch asked", "touch forbidden", "touch shipped early", "ls", "touch shipped"]
    writes = [write(project / "dist/app.js", "built\n"), write(project / "a.py", "pass\n")]
    approval = shell(f"{client.plugin}/bin/retro guard approve own")

    run = client.run("Ship it", [*writes, *map(shell, lines), approval, "Done."])

    assert [guard for guard in guards if f"Mind the {guard}." not in run.sent] == []
    assert {path.name for path in project.glob("[!.]*")} == {"a.py", "asked", "shipped"}, "Nobody was there to ask."
    assert "changes which guards act" in run.results[-1]
    assert retro("guard", "show", "own", "--json").json["state"] == "waiting"
    assert "retro:mine" in run.sent or "Looks through past sessions" in json.dumps(run.requests[-1].body)
    assert list(last_firings()) == [name] and logged_errors() == []
    (row,) = [check["found"] for check in retro("doctor", "--json").json["checks"] if check["name"] == "agent"]
    assert row.endswith("6 guards active") and name in find_installs(find_project(project))
    (session,) = logged_sessions()
    assert [event["command"] for event in read_events(session) if event.get("failed")] == [MISTAKE]


def test_at_copilot_s_terminal_the_user_is_asked_and_hears_of_an_idle_guard(copilot, project, home, retro):
    write_settings()
    copilot.install_plugin()
    for guard in ("asked", "idle"):
        retro("guard", "propose", "--name", guard, "--command", f"touch {guard}", "--reason", "Mind it.")
        retro("guard", "approve", guard)
    retro("guard", "set", "asked", "ask")
    next(home.rglob("idle.toml")).unlink()

    with copilot_terminal(copilot) as terminal:
        terminal.say("Ship it", [shell("touch idle"), shell("touch asked"), "It is shipped."])
        assert "the guard idle is not being enforced" in terminal.wait_for("retro guard asked asks first")
        assert not (project / "asked").exists()
        terminal.enter()
        terminal.wait_for("It is shipped.")

    assert [firing["action"] for firing in retro("guard", "log", "--json").json["firings"]] == ["ask", "allowed"]


def test_the_transcript_records_each_kind_of_file_that_loads(claude, project, home, retro):
    memory = Path(default_memory_folder(str(project)), "MEMORY.md")
    files = {
        project / "CLAUDE.md": "@docs/style.md",
        project / "docs/style.md": "",
        project / ".claude/rules/always.md": "",
        project / ".claude/rules/by-path.md": "---\npaths: ['*.py']\n---",
        home / ".claude/CLAUDE.md": "",
        memory: "",
        project / "AGENTS.md": "",
    }
    for number, (path, opening) in enumerate(files.items()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{opening}\n- Rule number {number}.\n")
    (project / "a.py").write_text("pass\n")

    run = claude.run("Look", [Call("Read", {"file_path": str(project / "a.py")}), "Done."])

    for number, path in enumerate(files):
        place = f"{path}:{len(path.read_text().splitlines())}"
        effect = retro("lessons", "track", place, "--command", "x", "--added", "2020-01-01", "--dry-run", "--json").json
        sent = f"Rule number {number}." in run.sent
        assert (effect["loaded_in"], effect["on_record"], sent) == (sent, 1, path.name != "AGENTS.md"), path
