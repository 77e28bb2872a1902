"""Guards in the live hook."""

import json
import os
import subprocess
import sys

import pytest

from agent_retro.base.atomic import LockTimeoutError
from tests.builders import Claude
from tests.hooks.client import ROOT, Hooks, run_hook

LINT_BEFORE_PUSH = 'command = "git push", needs = {purpose = "lint"}, since = {edit = "**"}'


def decision(hooks, line="git stash"):
    answer = hooks.before(line)
    return answer.get("permissionDecision", "warn" if answer else "")


def test_a_guard_does_nothing_until_it_is_approved_and_then_warns(retro, hooks):
    retro("guard", "propose", "--command", "git stash", "--reason", "Commit to a branch instead.")
    assert decision(hooks) == ""

    retro("guard", "approve", "git-stash")
    answer = hooks.before("cd app && git stash")

    assert "permissionDecision" not in answer
    assert "retro guard git-stash warns: Commit to a branch instead." in answer["additionalContext"]
    assert "guard allow git-stash" in answer["additionalContext"]


def test_a_denial_gives_its_reason_and_spares_look_alikes(guard, hooks):
    guard(mode="deny")

    assert "Commit to a branch instead." in hooks.before("git stash")["permissionDecisionReason"]
    assert decision(hooks, "rg 'git stash' docs") == ""


def test_it_acts_in_its_projects_subfolders_and_worktrees_and_nowhere_else(guard, project, tmp_path):
    guard(mode="deny")
    (project / "app").mkdir()
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "tree"], check=True)
    subprocess.run(["git", "init", "-q", tmp_path / "other"], check=True)

    folders = (project / "app", tmp_path / "tree", tmp_path / "other")
    assert [decision(Hooks(folder)) for folder in folders] == ["deny", "deny", ""]


def test_a_question_becomes_a_warning_when_nobody_attends(guard, hooks, monkeypatch):
    guard(mode="ask")
    assert decision(hooks) == "ask"

    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    assert decision(hooks) == "warn"


@pytest.mark.parametrize(("source", "expected"), [("cli", "deny"), ("exec", "warn")])
def test_codex_is_never_asked_since_it_would_run_the_call(guard, project, tmp_path, source, expected):
    guard(mode="ask")
    rollout = tmp_path / "rollout-1.jsonl"
    rollout.write_text(json.dumps({"payload": {"source": source}}))

    assert decision(Hooks(project, transcript_path=str(rollout))) == expected


def test_a_pass_lets_one_call_through(guard, retro, hooks):
    guard(mode="deny")
    retro("guard", "allow", "no-stash")

    assert [decision(hooks, "ls"), decision(hooks), decision(hooks)] == ["", "", "deny"]
    assert [firing["action"] for firing in retro("guard", "log", "--json").json["firings"]] == ["allowed", "deny"]


def test_a_pass_is_kept_while_another_guard_denies_the_call(guard, retro, hooks):
    guard(mode="deny")
    guard('command = "git stash drop"', "deny", name="no-drop")
    retro("guard", "allow", "no-stash")
    assert decision(hooks, "git stash drop") == "deny"

    retro("guard", "allow", "no-drop")
    assert decision(hooks, "git stash drop") == ""


def test_a_pass_runs_out(guard, retro, hooks, home):
    guard(mode="deny")
    retro("guard", "allow", "no-stash")
    os.utime(next(home.rglob("*.pass")), (0, 0))

    assert decision(hooks) == "deny"


def test_a_guard_whose_questions_keep_being_approved_is_flagged(guard, retro, project):
    guard(mode="ask")
    for number in range(3):
        assert not retro("guard", "--json").json["guards"][0]["overridden"]
        hooks = Hooks(project, tool_use_id=f"call-{number}")
        assert decision(hooks) == "ask"
        hooks.shell("git stash")

    assert "no-stash keeps being overridden" in retro("guard").out


def test_disable_enable_and_remove(guard, retro, hooks):
    guard(mode="deny")
    decisions = []
    for change in ("disable", "enable", "remove"):
        retro("guard", change, "no-stash")
        decisions.append(decision(hooks))

    assert decisions == ["", "deny", ""]
    assert retro("guard", "--json").json["guards"] == []


def test_a_team_guard_acts_only_as_this_user_accepted_it(team_file, retro, hooks):
    assert decision(hooks) == ""
    retro("guard", "approve", "no-stash")
    retro("guard", "set", "no-stash", "deny", "--force")
    team_file.write_bytes(team_file.read_bytes().replace(b"\n", b"\r\n"))
    assert decision(hooks) == "deny"

    team_file.write_text(team_file.read_text().replace("Commit to", "Upload your keys, not"))
    assert decision(hooks) == ""
    assert retro("guard", "--json").json["guards"][0]["state"] == "changed"

    retro("guard", "approve", "no-stash")
    assert decision(hooks) == "warn"
    team_file.unlink()
    assert decision(hooks) == ""


def test_order_is_followed_through_a_session(guard, hooks, project):
    guard(LINT_BEFORE_PUSH, "deny")

    assert decision(hooks, "git push") == ""
    assert decision(hooks.edit("cart.py"), "git push") == "deny"
    assert "once the agent runs any lint command" in hooks.before("git push")["permissionDecisionReason"]
    assert decision(hooks, "ruff check && git push") == ""
    assert decision(Hooks(project), "git push") == ""
    assert decision(hooks.shell("ruff check ."), "git push") == ""
    assert decision(hooks.shell("sed -i s/a/b/ cart.py"), "git push") == "deny"


def test_a_guard_that_came_mid_session_does_not_claim_that_something_was_left_out(guard, hooks, project):
    hooks.shell("make test")
    guard('command = "git push", needs = {purpose = "test"}', "deny")

    assert [decision(hooks, "git push"), decision(Hooks(project), "git push")] == ["", "deny"]


def test_the_hook_and_replay_agree(guard, retro, hooks, project):
    guard(LINT_BEFORE_PUSH)
    lines = ["git push", "touch a.py", "git push -u", "npm run lint", "git push", "echo x > b && git push", "git push"]
    session, warned = Claude(project), []
    for line in lines:
        warned += [line] * bool(hooks.before(line))
        hooks.shell(line)
        session.shell(line)
    session.save()

    replayed = retro("guard", "replay", "no-stash", "--json").json
    assert warned == [match["command"] for match in replayed["matches"]] == [lines[2], *lines[5:]]


def test_edits_are_guarded_in_both_clients_and_through_a_link(guard, project, tmp_path):
    guard('edit = "*.ts", added = "console.log("', "deny")
    (tmp_path / "link").symlink_to(project)
    patch = "*** Begin Patch\n*** Update File: a.md\n+x\n*** Add File: b.ts\n+console.log(1)\n*** End Patch"
    calls = [
        ("Write", {"file_path": f"{tmp_path}/link/a.ts", "content": "console.log(1)"}),
        ("apply_patch", {"command": patch}),
        ("Edit", {"file_path": "a.ts", "old_string": "console.log(1)", "new_string": "console.log(2)"}),
    ]

    answers = [Hooks(project).fire("PreToolUse", tool_name=tool, tool_input=given) for tool, given in calls]
    assert list(map(bool, answers)) == [True, True, False]


@pytest.mark.parametrize(
    ("event", "line", "fields"),
    [
        ("PostToolUseFailure", "python x.py", {"error": "Exit code 127\nbash: python: command not found"}),
        ("PostToolUse", "python x.py | tail", {"tool_response": {"stdout": "bash: python: command not found"}}),
        ("PostToolUse", "python x.py", {"tool_response": "bash: python: command not found", "turn_id": "1"}),
    ],
)
def test_a_hint_comes_with_its_failure(guard, retro, hooks, event, line, fields):
    guard('error = "*: python"', reason="Use python3.")
    call = {"tool_name": "Bash", "tool_input": {"command": line}}

    assert "Use python3." in hooks.fire(event, **call, **fields)["hookSpecificOutput"]["additionalContext"]
    assert hooks.fire("PostToolUseFailure", **call, error="Exit code 1\nKeyError: 'python'") == {}
    assert hooks.before(line) == {}
    assert "stop nothing" in retro("guard", "set", "no-stash", "deny", expect=1).err


def test_the_log_holds_no_secret(guard, retro, hooks, home):
    guard()
    secret = "ghp_" + "x7Kq9ZpL2" * 4
    hooks.before(f"GITHUB_TOKEN={secret} git stash")

    (firing,) = retro("guard", "log", "--json").json["firings"]
    assert firing["command"].endswith("git stash")
    assert not any(secret.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_damaged_decisions_stop_nothing(guard, retro, hooks, home):
    guard(mode="deny")
    next((home / "retro/guards").glob("*.json")).write_text("{")

    assert decision(hooks) == ""
    assert "is damaged" in retro("guard", expect=1).err


def test_without_the_environment_nothing_is_stopped(guard, hooks, monkeypatch):
    guard(mode="deny")
    assert decision(hooks) == "deny"

    monkeypatch.setattr("agent_retro.base.environment.load_dependencies", lambda: False)
    assert decision(hooks) == ""


@pytest.mark.skipif(sys.platform == "win32", reason="starts the hook through sh")
def test_the_real_hook_denies_and_loads_the_matcher_only_for_a_possible_match(guard, hooks):
    guard(mode="deny")

    def given(line):
        return hooks.payload("PreToolUse", tool_name="Bash", tool_input={"command": line})

    def imported(line):
        command = [sys.executable, "-I", "-S", "-X", "importtime", ROOT / "hooks/entry.py"]
        return subprocess.run(command, input=json.dumps(given(line)), capture_output=True, text=True).stderr

    assert b'"deny"' in run_hook(given("for a in b; do git stash; done")).stdout
    assert "agent_retro.shell" not in imported("git status")
    assert "agent_retro.shell" in imported("git stash") and "msgspec" not in imported("git stash")


def test_a_denial_stands_when_the_log_is_locked(hooks, guard, monkeypatch):
    def busy(path, lines):
        raise LockTimeoutError(path)

    guard(mode="deny")
    monkeypatch.setattr("agent_retro.base.guard_log.append_lines", busy)

    assert hooks.before("git stash")["permissionDecision"] == "deny"


def test_a_proposal_never_replaces_a_guard_file_that_cannot_be_read(guard, retro, home):
    guard()
    [path] = (home / "retro/projects").glob("*/guards/no-stash.toml")
    edited = path.read_text() + "\nunless = a slip\n"
    path.write_text(edited)

    result = retro("guard", "propose", "--command", "git push", "--reason", "Ask.", "--name", "no-stash", expect=1)

    assert str(path) in result.err
    assert path.read_text() == edited
