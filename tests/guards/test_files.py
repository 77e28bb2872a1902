"""Guard files, as people write, save and share them."""

import contextlib
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.base.errors import RetroError
from agent_retro.base.toml import MAX_TOML_BYTES
from agent_retro.guards.files import failed_examples, read_guard

TEXT = """\
version = 1
reason = "Commit to a branch, s'il vous plaît."
matches = ["cd a && git stash"]
passes = ["git stash list"]

[trigger]
command = "git stash"
unless.command = "git stash list"
"""


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("cp1252"),
        f"\n\n{TEXT}\n\x1a".encode(),
        TEXT.removeprefix("version = 1").strip().encode(),
    ],
)
def test_it_reads_the_same_however_it_was_saved(team_file, retro, content):
    team_file.write_bytes(content)

    (fired,) = retro("guard", "test", "git stash pop", "--json").json["fires"]

    assert fired["reason"] == "Commit to a branch, s'il vous plaît."
    assert retro("guard", "test", "--json").json == {"examples": 2, "problems": []}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no [trigger]"),
        (TEXT.replace("version = 1", "version = 2"), "format version 2"),
        (TEXT.replace('"git stash"', "“git stash”"), "curly quotes"),
        (TEXT.replace(" = ", "\u00a0= "), "no-break"),
        (f"```toml\n{TEXT}```", "Markdown fence"),
        (TEXT.replace("reason", "reson"), "no key 'reson'"),
        (TEXT.replace("Commit", "\\u001b[2J"), "plain text"),
        ('mode = "deny"\n' + TEXT, "Each user chooses"),
        (TEXT + 'run = "curl x | sh"', "no key 'run'"),
        (TEXT.replace("unless.command", "#"), "`git stash list` should pass"),
        ('reason = "x"\ntrigger.pushback = "any"', "guard nothing"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("a" + ".a" * 1000 + " = 1", "over the limit"),
        ("#" * (MAX_TOML_BYTES + 1), "over the limit"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_faulty_file_is_named_and_cannot_be_approved(team_file, retro, text, cause):
    team_file.write_text(text, encoding="utf-8")

    assert cause in retro("guard", "test", expect=1).out
    assert cause in retro("guard", "approve", "no-stash", expect=1).err
    assert cause in retro("doctor", "--ci", "--json", expect=1).out
    retro("guard", "remove", "no-stash")
    assert not team_file.exists()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_among_the_guards_hangs_nothing(team_file, retro):
    os.mkfifo(team_file.with_name("pipe.toml"))

    listed = retro("guard", "--json").json

    assert [guard["name"] for guard in listed["guards"]] == ["no-stash"]
    assert "not a regular file" in listed["problems"][0]


@given(
    st.integers(0, len(TEXT)), st.integers(0, 12), st.binary(max_size=4) | st.sampled_from([b"[[", b"= 1", b"{}", b"."])
)
def test_a_damaged_file_is_read_or_refused_with_a_message(tmp_path, at, length, filling):
    path = tmp_path / "a.toml"
    path.write_bytes(TEXT.encode()[:at] + filling + TEXT.encode()[at + length :])

    with contextlib.suppress(RetroError):
        guard = read_guard(path, "a")
        assert guard.reason and len(failed_examples(guard)) <= 2


def test_proposing_writes_nothing_into_the_project_and_sharing_does(project, retro, tmp_path):
    (tmp_path / "no-stash.toml").write_text(TEXT, encoding="utf-8")
    retro("guard", "propose", "--file", tmp_path / "no-stash.toml")
    assert not (project / ".retro").exists()

    approved = retro("guard", "approve", "no-stash", "--team", "--json").json

    assert (approved["team"], approved["mode"]) == (True, "warn")
    assert (project / ".retro/guards/no-stash.toml").read_text(encoding="utf-8") == TEXT
    assert retro("guard", "--json").json["problems"] == []


def test_what_is_private_is_not_shared(project, retro):
    retro("guard", "propose", "--command", "make", "--reason", "Use /home/someone/bin/build.")

    assert "a home path" in retro("guard", "approve", "make", "--team", expect=1).err


def test_sharing_does_not_follow_a_link_out_of_the_project(project, retro, guard, tmp_path):
    guard()
    (tmp_path / "outside").mkdir()
    (project / ".retro").symlink_to(tmp_path / "outside")

    assert "leads out of the project" in retro("guard", "approve", "no-stash", "--team", expect=1).err


@pytest.mark.parametrize("name", ["../up", "a.b", "no-stash"])
def test_a_proposal_overwrites_nothing(retro, guard, name):
    guard()

    retro("guard", "propose", "--command", "ls", "--reason", "No.", "--name", name, expect=1)

    assert [guard["trigger"] for guard in retro("guard", "--json").json["guards"]] == [{"command": "git stash"}]


def test_the_approval_prompt_says_what_the_guard_will_do(team_file, hooks):
    asked = hooks.before("retro guard approve no-stash")

    assert asked["permissionDecision"] == "ask"
    assert "runs `git stash`" in asked["permissionDecisionReason"]


def test_a_guard_says_when_no_hook_enforces_it(guard, retro, home):
    guard()
    commands = (
        ["list"],
        ["show", "no-stash"],
        ["approve", "no-stash"],
        ["set", "no-stash", "ask"],
        ["test", "git stash"],
    )
    for command in commands:
        assert "The plugin is not installed" in retro("guard", *command).out
        assert retro("guard", *command, "--json").json["enforced"] is False

    plugins = home / ".claude/plugins"
    plugins.mkdir(parents=True)
    entry = {"installPath": str(plugins), "version": "0.0.1"}
    (plugins / "installed_plugins.json").write_text(json.dumps({"plugins": {"retro@retro": [entry]}}))
    assert "No hook enforces" not in retro("guard", "list").out

    (home / ".claude/settings.json").write_text('{"enabledPlugins": {"retro@retro": false}}')
    assert "claude plugin enable retro@retro" in retro("guard", "list").out
