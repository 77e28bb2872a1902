"""A guard is drafted from whichever id the user has at hand."""

import pytest

from agent_retro.base.projects import find_project
from agent_retro.state.stores import ACCEPTED_GUARDS


@pytest.fixture
def finding(daily, retro):
    missing = "bash: python: command not found"
    daily(lambda session, _: session.shell("python a.py", missing, code=127).shell("python3 a.py"), days=range(4))
    return retro("--json").json["findings"][0]


def test_undoing_a_lesson_says_that_its_guard_stays_on(finding, retro):
    proposal = retro("propose", finding["id"], "--json").json["id"]
    name = retro("guard", "propose", proposal, "--json").json["name"]
    retro("apply", proposal)
    retro("guard", "approve", name)

    assert f"retro guard disable {name}" in retro("undo", proposal).out


def test_an_undo_is_reported_though_the_record_of_guards_is_damaged(finding, project, retro):
    proposal = retro("propose", finding["id"], "--json").json["id"]
    retro("apply", proposal)
    store = ACCEPTED_GUARDS.path(find_project(str(project)).id)
    store.parent.mkdir(parents=True, exist_ok=True)
    store.write_text("{")

    shown = retro("undo", proposal).out

    assert "Took back" in shown
    assert "is damaged" in shown


def test_a_finding_its_proposal_and_its_lesson_give_the_same_guard(finding, retro):
    def drafted(name):
        return retro("guard", "propose", name, "--json").json

    proposal = retro("propose", finding["id"], "--json").json["id"]
    guards = [drafted(finding["id"]), drafted(proposal)]
    retro("apply", proposal)
    guards.append(drafted(proposal))

    assert [guard["lesson"] for guard in guards] == [None, None, proposal]
    assert all("python3" in guard["reason"] and len(guard["replay"]["matches"]) == 4 for guard in guards)
    assert [guard["state"] for guard in retro("guard", "--json").json["guards"]] == ["waiting"]
    assert len(retro("guard", "replay", finding["id"], "--json").json["matches"]) == 4


def test_the_user_s_own_trigger_and_reason_win(finding, retro):
    guard = retro("guard", "propose", finding["id"], "--command", "python", "--reason", "Use uv.", "--json").json

    assert (guard["trigger"], guard["reason"]) == ({"command": "python"}, "Use uv.")


@pytest.mark.parametrize("name", ["f-000000", "p-000000"])
def test_an_unknown_id_is_named(project, retro, name):
    assert name in retro("guard", "propose", name, expect=1).err


def test_a_written_rule_gives_its_words_as_the_reason(project, daily, retro):
    (project / "CLAUDE.md").write_text("- Never run `git stash`.\n")
    daily(lambda session, _: session.shell("git stash"))
    (rule,) = retro("rules", "--all-rules", "--json").json["rules"]

    guard = retro("guard", "propose", rule["id"], "--json").json

    assert (guard["reason"], len(guard["replay"]["matches"])) == ("Never run `git stash`.", 3)
