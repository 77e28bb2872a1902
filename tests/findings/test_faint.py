"""What recurs only a few times, and fits no table, is found behind the rest."""

import pytest

from agent_retro.findings.model import FAINT
from tests.builders import Codex
from tests.findings.finding import found, only
from tests.findings.test_words import found as found_in_words
from tests.findings.test_words import say

LOCKED = "Error: the schema registry is locked by another deployment"


def test_one_message_under_two_runners_is_a_faint_finding(daily):
    daily(lambda s, day: s.shell(("make schema", "npm run schema")[day], LOCKED, code=1), days=range(2))

    finding = only()

    assert "schema registry is locked" in finding.title
    assert finding.score < 2 * FAINT


def test_a_faint_finding_comes_behind_a_sure_one(daily):
    daily(lambda s, _: s.shell("make schema", LOCKED, code=1).shell("jq .", "sh: 1: jq: not found", code=127), range(2))

    assert [one.subject["category"] for one in found()] == ["command", "other"]


@pytest.mark.parametrize(
    "message",
    ["Error: bad value", "error: test failed, to rerun pass --lib", "Error: there is no such table as 'table{}' here"],
)
def test_a_vague_message_a_red_test_or_other_names_make_no_finding(daily, message):
    daily(lambda s, day: s.shell("make", message.format(day), code=1), days=range(2))

    assert found() == []


def test_long_messages_that_differ_in_a_name_are_one(daily):
    message = "Error: the queue {} has no consumer attached to it"
    daily(lambda s, day: s.shell("make send", message.format(("mail", "bills", "audit")[day]), code=1))

    assert len(only().sessions) == 3


def test_a_build_tools_numbered_error_is_no_red_test(daily):
    output = "Shop.targets(15,5): error NU1301: Der Dienstindex konnte nicht geladen werden.\nBuild FAILED."
    daily(lambda s, _: s.shell("dotnet build | tail", output))

    assert "NU1301" in only().title


def test_large_files_that_are_named_by_an_id_count_as_one(daily):
    error = "File content (40000 tokens) exceeds maximum allowed tokens (25000). Please use offset."
    daily(
        lambda s, day: s.call("Read", {"file_path": f"/tmp/run{day}/tasks/a{day}9bdf11f87e.output"}, error, error=True)
    )

    assert only().title == "Agents try to read all of `tasks/*.output`, which is too large"


def test_the_network_is_told_apart_from_files_that_a_sandbox_denies(daily):
    def work(session, _):
        session.shell("git add .", "fatal: Unable to create '.git/index.lock': Operation not permitted", code=128)
        session.shell("git fetch", "ssh: connect to host example.com port 22: Operation not permitted", code=128)

    daily(work, agent=Codex)

    assert sorted(one.title.partition(" stops ")[2] for one in found()) == [
        "`git add` from writing to .git",
        "`git fetch` from using the network",
    ]


@pytest.mark.parametrize(
    ("title", "texts"),
    [
        ("up to date", ["please fix the merge conflicts", "rebase onto main"]),
        (
            "sceptical",
            ["Do a sceptical review of it", "Perform a sceptical analysis", "please give it a sceptical review"],
        ),
        ("Pair mode", ["Pair mode only where strictly necessary.", "Pair mode only where strictly necessary."]),
    ],
)
def test_a_request_that_came_a_few_times_is_faint(project, title, texts):
    say(project, *texts)

    (finding,) = found_in_words()

    assert title in finding.title
    assert finding.score < 2 * FAINT


@pytest.mark.parametrize(
    "texts",
    [
        ["Make the basket button bigger", "Remove the basket button from the footer"],
        ["Implement that plan", "Implement the plan"],
        ["Review the current prices", "Implement the current design", "Analyse the current logs"],
    ],
)
def test_work_on_the_product_and_everyday_words_are_no_echo(project, texts):
    say(project, *texts)

    assert found_in_words() == []
