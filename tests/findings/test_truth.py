"""A finding knows what exists already, claims only what its sessions show, and takes one place on the page."""

import json

import pytest

from agent_retro.findings.model import Finding, finding_id
from agent_retro.findings.overlaps import for_a_page, with_repeats_behind
from tests.builders import Claude
from tests.findings.finding import failing, found, only
from tests.findings.test_words import found as found_in_words
from tests.findings.test_words import say, session

REVIEWS = ("address the review comments", "fix the PR feedback", "go through the comments on this PR")
TABLES = ["use table driven tests where possible"] * 3


def test_a_skill_that_only_transcripts_know_covers_its_routine(project):
    say(project, *REVIEWS)
    Claude(project, day=5).slash("threads", body="Fetches the review comments and answers them.").save()

    (finding,) = found_in_words()

    assert finding.status == "covered"
    assert finding.subject["advice"].startswith("/threads (")


def test_a_listed_skill_covers_its_routine(project):
    say(project, *REVIEWS)
    listing = Claude(project, day=5).person("Hello.")
    listing.attachment("skill_listing", content="- tools:address-comments: Works through them.").save()

    assert found_in_words()[0].place.file == "/tools:address-comments"


def test_a_skill_that_was_called_in_vain_does_not_exist(project):
    say(project, *REVIEWS)
    calling = Claude(project, day=5).person("Hello.")
    calling.call("Skill", {"skill": "address-comments"}, "Unknown skill: address-comments", error=True).save()

    assert found_in_words()[0].status == "missing"


@pytest.mark.parametrize(("days", "status"), [([9], "covered"), ([0, 9], "missing")])
def test_a_rule_in_a_skill_covers_a_wish_only_if_it_came_afterwards(project, retro, days, status):
    say(project, *TABLES, first_day=2)
    for day in days:
        Claude(project, day=day).person("Hello.").skill("style", body="## Table-driven tests come first").save()

    (finding,) = found_in_words()
    shown = retro("show", finding.id).out

    assert finding.status == status
    assert "/style" in shown
    assert "No instruction on it was found" not in shown


def test_a_routine_is_the_usual_prompt_with_a_parameter(project):
    rest = "Start the staging stack first. Read the sprint board. Use Python 3 for scripts."
    for day, text in enumerate([f"Implement ticket {number}. {rest}" for number in (28, 31, 32, 40)]):
        Claude(project, day=day).person(text).agent("Done.").save()

    (finding,) = found_in_words()

    assert finding.subject["steps"].replace("\n", " ") == f"Implement ticket N. {rest}"


def test_conflicts_that_the_agent_never_takes_for_gits_are_no_routine(project):
    talk = "Please fix the conflicts when two bookings overlap. " + "The calendar shows both of them in one slot. " * 4
    for day in range(3):
        session(project, day).person(talk).edit("calendar.py").agent("Done.").save()

    assert [one for one in found_in_words() if one.subject.get("skill") == "sync-branch"] == []


@pytest.mark.parametrize(("command", "lesson"), [("gh run view 7", "After you push"), ("pytest", "Run the project's")])
def test_a_red_ci_asks_for_local_checks_only_where_they_were_the_answer(project, command, lesson):
    for day in range(3):
        session(project, day).person("CI failed").shell(command).agent("Done.").save()

    assert found_in_words()[0].lesson.startswith(lesson)


def linted(command, output, *, mended=True, file="cart.py"):
    def work(session, day):
        session.edit(file).shell(command, output.format(("item", "row", "key", "line")[day]), code=1)
        if mended:
            session.edit(file, "a", "b").shell(command, "All checks passed!")

    return work


def test_a_lint_lesson_quotes_no_name_from_the_code(daily):
    daily(linted("ruff check", "cart.py:3:1: B023 Function does not bind loop variable `{}`"))

    assert only().lesson == "Avoid what `ruff check` keeps rejecting: “Function does not bind loop variable …” (B023)."


def test_a_lint_rule_is_put_down_to_the_tool_that_wrote_it(daily):
    daily(linted("ruff check", ">> Issue: [B101:assert_used] Use of assert detected."))

    assert only().lesson.startswith("Avoid what `bandit`")


def test_lint_in_files_that_the_agent_did_not_change_is_not_counted(daily):
    daily(linted("ruff check", "old.py:3:1: B023 Function does not bind loop variable `{}`"))

    assert found() == []


def test_a_lint_rule_that_is_always_left_standing_is_nothing_to_avoid(daily):
    daily(linted("ruff check", "cart.py:3:1: B023 Function does not bind `{}`", mended=False), days=range(4))

    assert only().lesson.endswith("fix only the lines that you change.")


def test_the_wanted_version_is_named(daily):
    daily(failing("pnpm test", "ERR_PNPM_UNSUPPORTED_ENGINE Unsupported environment\n\nExpected version: 22\nGot: v18"))

    assert only().lesson.startswith("Switch to Node.js 22 before you run `pnpm`")


def test_the_folder_that_worked_next_is_named(daily):
    def work(session, _):
        session.shell("grep -rn Basket Shop", "grep: Shop: No such file or directory", code=2)
        session.shell("grep -rn Basket Shop.Api", "Shop.Api/Basket.cs:1:class Basket")

    daily(work)

    assert only().lesson == "There is no `Shop`; it is `Shop.Api`."


def test_one_remedy_takes_one_place_on_the_page():
    first, repeat, other = (
        Finding(
            id=finding_id("preference", theme), kind="routine", title=theme, sessions=[], evidence=[], occurrences=[]
        )
        for theme in ("review-comments", "pasted-reviews", "add-tests")
    )

    ranked = with_repeats_behind([first, repeat, other])

    assert ranked == [first, other, repeat] and for_a_page(ranked) == [first, other]
    assert repeat.subject["same_as"] == first.id


def test_the_broken_lint_rules_keep_their_place_beside_failing_checks(project, daily, retro):
    daily(linted("ruff check", "cart.py:3:1: B023 Function does not bind loop variable `{}`"))
    say(project, "the linter is red again", "lint is failing", "fix the lint errors")

    titles = [one["title"] for one in retro("findings", "--json", "--all").json["findings"]]

    assert titles == ["People come back with failing checks", "Python code keeps breaking the lint rule B023"]


def test_a_faint_finding_is_never_on_the_page(daily, retro):
    daily(failing("make schema", "Error: the schema registry is locked by another deployment"), days=range(2))

    page, more = (json.loads(retro("findings", "--json", *how).out)["findings"] for how in (["--all"], ["--limit=11"]))

    assert (len(page), len(more)) == (0, 1)
    assert "--limit 11" in retro("findings").out
