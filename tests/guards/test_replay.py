"""A guard is tried on history before it may act."""

import pytest

from tests.builders import Claude, Codex

NO_STASH = "No, don't use git stash here, it loses my changes. Never stash."


def replayed(retro, *arguments):
    return retro("guard", "replay", *(arguments or ("--command", "git stash")), "--json").json


def test_every_run_is_cited_once_with_its_whole_command(project, retro):
    long = "cd app && git stash && echo " + "x" * 5000
    first = Claude(project).person("Fix it").shell(long).shell("echo git stash")
    first.subagent("Look").shell("git stash list; git stash list")
    first.save().fork().shell("ls").save()
    second = Codex(project, day=1).person("Go on").shell("git stash pop").save()

    matches = replayed(retro)["matches"]

    assert [(match["session"], match["command"]) for match in matches] == [
        (first.id, long),
        (first.id, "git stash list; git stash list"),
        (second.id, "git stash pop"),
    ]
    assert all("git stash" in retro("show", f"{match['session']}:{match['step']}").out for match in matches)


def test_a_call_without_a_result_is_not_called_failed(project, retro):
    Claude(project).person("Fix it").call("Bash", {"command": "git stash"}, None).save()

    assert [match["likely_false"] for match in replayed(retro)["matches"]] == [True]


def test_likely_false_blocks_are_told_from_right_ones(project, retro):
    Claude(project, day=0).person("Fix it").refused("git stash", NO_STASH).save()
    Claude(project, day=1).person("Fix it").shell("git stash").person(NO_STASH).save()
    Claude(project, day=2).person("Please stash my changes").shell("git stash").save()
    Claude(project, day=3).person("Fix it without a stash").shell("git stash").save()
    Claude(project, day=4).person("Fix it").shell("git stash list").person("Thanks").save()
    Claude(project, day=5).person("Fix it").shell("git stash pop", "error: conflict", code=1).save()

    result = replayed(retro)

    keys = ("succeeded", "asked", "objected", "likely_false")
    assert [[key for key in keys if match[key]] for match in result["matches"]] == [
        ["objected"],
        ["succeeded", "objected"],
        ["succeeded", "asked", "likely_false"],
        ["succeeded", "likely_false"],
        ["succeeded", "likely_false"],
        [],
    ]
    assert (result["wrong"], result["clean"]) == (2, False)
    said = retro("guard", "replay", "--command", "git stash").out
    assert "2 of 6 are likely false blocks" in said
    false_blocks = said.partition("Likely false blocks (2)")[2]
    assert "asked for" in false_blocks and "git stash list" in false_blocks


def test_the_failure_of_a_later_command_is_not_held_against_the_match(project, retro):
    Claude(project).person("Go").shell("git stash && pytest", "FAILED test_a.py::test_b\n1 failed", code=1).save()

    assert replayed(retro)["matches"][0]["succeeded"]


def test_a_guard_that_would_block_wrongly_is_not_set_to_deny_unasked(project, retro, guard):
    Claude(project).person("Fix it").shell("git stash list").save()
    guard()

    assert "1 of its 1 blocks are likely false" in retro("guard", "set", "no-stash", "deny", expect=1).err
    assert retro("guard", "set", "no-stash", "deny", "--force", "--json").json["mode"] == "deny"
    assert replayed(retro, "--command", "git stash", "--unless", "git stash list")["matches"] == []


def test_a_sub_agents_checks_count_for_its_session(project, retro):
    session = Claude(project).person("Go").edit("a.py")
    session.subagent("Check").shell("ruff check")
    session.wait(minutes=5).shell("git push").edit("a.py").shell("git push -f").save()

    (match,) = replayed(retro, "--trigger", 'command="git push", needs={purpose="lint"}, since={edit="**"}')["matches"]

    assert (match["command"], match["missing"]) == ("git push -f", ["runs any lint command"])


@pytest.mark.parametrize(
    ("trigger", "advice"),
    [
        ('command = "git commit", needs = {purpose = "test"}', "git pre-commit hook"),
        ('added = "print("', "linter"),
        ('command = "terraform destroy"', "Bash(terraform destroy:*)"),
        ('read = "*.pem"', "Read(*.pem)"),
        ('edit = "/etc/nginx/"', "Edit(//etc/nginx/**)"),
    ],
)
def test_a_better_guard_is_named(project, retro, trigger, advice):
    Claude(project).person("Go").save()

    assert advice in replayed(retro, "--trigger", trigger)["better_guard"]


def test_a_transcripts_text_cannot_drive_the_terminal(project, retro):
    Claude(project).person("Go").shell("git stash \x1b]0;owned\x07\x1b[2J").save()

    assert "\x1b" not in retro("guard", "replay", "--command", "git stash").out


def test_a_replay_over_no_sessions_is_not_clean(guard, retro):
    guard()
    approved = retro("guard", "approve", "no-stash")

    assert "No session was read" in approved.out and "set no-stash deny" not in approved.out
    assert retro("guard", "approve", "no-stash", "--json").json["replay"]["clean"] is False
    assert "No session was read" in retro("guard", "set", "no-stash", "deny", expect=1).err
    assert retro("guard", "set", "no-stash", "deny", "--force", "--json").json["mode"] == "deny"


def test_a_reminder_is_a_request(project, retro):
    Claude(project).person("Add the export. Don't forget to stash my changes first, thanks").shell("git stash").save()

    assert replayed(retro)["matches"][0]["asked"]


def test_replay_and_the_hook_spare_what_the_reason_recommends(project, retro, guard, hooks):
    lines = [".venv/bin/python a.py", "/usr/bin/python a.py"]
    Claude(project).person("Go").shell(lines[0]).shell(lines[1]).save()
    guard('command = "python"', "deny", name="venv", reason="Use `.venv/bin/python`.")

    assert [match["command"] for match in replayed(retro, "venv")["matches"]] == lines[1:]
    assert [line for line in lines if hooks.before(line)] == lines[1:]
    assert "lets `.venv/bin/python` through" in retro("guard", "show", "venv").out


def test_a_written_order_bears_out_a_denial_only_once_some_session_has_kept_it(project, retro, guard):
    (project / "CLAUDE.md").write_text("Run `ruff check` before you push.\n")
    Claude(project).person("Go").edit("a.py").shell("git push").save()
    guard('command = "git push", needs = [{command = "ruff check"}], since = {edit = "**"}', name="lint")

    assert replayed(retro, "lint")["clean"]
    assert "No session ever kept the order" in retro("guard", "set", "lint", "deny", expect=1).err

    Claude(project, day=1).person("Go").edit("a.py").shell("ruff check").shell("git push").save()
    assert retro("guard", "set", "lint", "deny", "--json").json["mode"] == "deny"
