"""What counts as a run, how far it goes, and how it ended."""

import pytest

from tests.builders import Claude, Codex


@pytest.fixture
def runs(retro):
    def of(transcript, name="ship"):
        transcript.save()
        return retro("skills", name, "--json").json["runs"]

    return of


def started(project):
    return Claude(project).person("Get the cart release out").skill("ship")


def edited(project):
    return started(project).edit("cart.py")


def checked(project):
    return edited(project).shell("pytest", "3 passed").agent("The release is out.")


RED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed"
STARTED = "Command running in background with ID: b1."


@pytest.mark.parametrize(
    ("build", "outcome", "score"),
    [
        (checked, "success", 0.9),
        (lambda p: checked(p).person("Perfect, thanks!"), "success", 1.0),
        (
            lambda p: edited(p).shell("pytest", RED, code=1).edit("cart.py").shell("pytest", "ok").agent("Out."),
            "success",
            0.9,
        ),
        (lambda p: edited(p).agent("The release is ready.").person("commit and push"), "success", 0.9),
        (lambda p: edited(p).agent("リリースの準備ができました。").person("コミットしてください"), "success", 0.9),
        (lambda p: edited(p).agent("The release is ready."), "unknown", 0.5),
        (
            lambda p: edited(p).agent("The release is ready.").person("Translate the privacy page into Dutch"),
            "unknown",
            0.5,
        ),
        (lambda p: started(p).shell("pytest", "3 passed").edit("cart.py").agent("Ready."), "unknown", 0.5),
        (lambda p: edited(p).call("Bash", {"command": "pytest"}, None), "unknown", 0.5),
        (lambda p: edited(p).shell("pytest", RED, code=1).agent("One test is left."), "partial", 0.5),
        (lambda p: edited(p).shell("pytest | tail -3", RED).agent("All done."), "partial", 0.5),
        (
            lambda p: started(p).shell("git push", "fatal: Authentication failed", code=128).agent("I cannot push."),
            "failed",
            0.0,
        ),
        (lambda p: checked(p).person("No, that's wrong. You changed the wrong file, revert it."), "corrected", 0.3),
        (
            lambda p: started(p).refused("git push -f", "No, don't force push. That is wrong.").agent("Sorry."),
            "corrected",
            0.3,
        ),
        (lambda p: edited(p).shell("pytest | grep cart", "").agent("Out."), "unknown", 0.5),
        (lambda p: edited(p).shell("gh pr checks 7 | cat", "build\tpending\t0").agent("Out."), "unknown", 0.5),
        (lambda p: edited(p).shell("pytest", STARTED).shell("ls").agent("Out."), "unknown", 0.5),
        (lambda p: checked(p).shell("./await-review", STARTED).agent("Waiting."), "unknown", 0.5),
        (lambda p: started(p).shell("git -C $t init && git -C $t commit -m x").agent("A bug."), "unknown", 0.5),
        (lambda p: edited(p).interrupt(), "interrupted", 0.3),
        (lambda p: started(p).refused("git push"), "interrupted", 0.3),
    ],
)
def test_the_outcome_comes_from_tool_results_and_the_reaction(project, runs, build, outcome, score):
    (run,) = runs(build(project))

    assert (run["outcome"], run["score"]) == (outcome, score)


def test_a_run_is_a_chain_from_the_request_to_the_reaction(project, runs):
    (run,) = runs(checked(project).person("Thanks").shell("ls").agent("Anything else?"))

    assert run["intent"]["text"] == "Get the cart release out"
    assert (run["by"], run["step"], run["last_step"], run["calls"]) == ("tool", 2, 6, 2)
    assert run["reaction"]["text"] == "Thanks"


def test_a_run_goes_on_while_the_person_answers_its_questions(project, runs):
    session = Claude(project).slash("ship").agent("Which version should this be?").person("Make it the next minor one")
    (run,) = runs(session.shell("git commit -m release", "[main 1a2b3c] release").agent("Released."))

    assert (run["by"], run["turns"], run["outcome"]) == ("command", 2, "success")


def test_a_closing_offer_does_not_draw_the_next_task_into_the_run(project, runs):
    session = edited(project).agent("Done. Anything else?").person("Now redesign the checkout page for tablets")
    (run,) = runs(session.edit("page.css").shell("pytest", RED, code=1).agent("Stuck."))

    assert (run["turns"], run["failures"]) == (1, [])


def test_a_nested_skill_has_its_own_run_and_the_tokens_attributed_to_it(project, runs):
    session = Claude(project).slash("ship").agent("First the notes.", tokens=100, attributionSkill="ship")
    session.skill("notes").agent("The notes are written.", tokens=700, attributionSkill="notes")

    (outer,), (inner,) = runs(session), runs(session, "notes")

    assert inner["within"] == "ship"
    assert (outer["tokens"], inner["tokens"]) == (110, 710)


def test_a_sub_agents_work_belongs_to_the_run_and_is_no_second_one(project, runs):
    session = started(project)
    session.subagent("Build it").agent("Building.", attributionSkill="ship").shell(
        "maek", "maek: command not found", code=127
    )

    (run,) = runs(session.agent("Built."))

    assert run["calls"] == 2
    assert [failure["step"] for failure in run["failures"]] == [1_000_003]


def test_a_skill_in_a_sub_agent_or_a_fork_succeeds_by_handing_back_its_result(project, runs):
    session = Claude(project).person("Review it")
    session.call("Skill", {"skill": "ship"}, 'Skill "ship" completed (forked execution).\n\nResult: fine')
    session.subagent("Look again").skill("ship").agent("It is fine.")
    session.edit("cart.py").shell("pytest", RED, code=1).agent("A test fails.")

    assert [run["outcome"] for run in runs(session)] == ["success", "success"]


def test_a_command_that_only_calls_its_skill_is_one_run(project, runs):
    assert len(runs(Claude(project).slash("ship").skill("ship").agent("Out."))) == 1


def test_a_fork_does_not_repeat_a_run(project, runs):
    assert len(runs(checked(project).save().fork().person("Thanks"))) == 1


def test_a_skill_that_only_commits_is_not_blamed_for_the_edits_before_it(project, runs):
    def session(objection):
        work = Claude(project).person("Add a discount").edit("cart.py").skill("commit")
        return work.shell("git commit -m x", "[main 1a2b3c] x").agent("Committed.").person(objection)

    session("No, that's wrong, the discount must come before the tax.").save()
    both = runs(session("No, that's wrong, don't put emoji in the commit message.").wait(hours=1), "commit")

    assert sorted(run["outcome"] for run in both) == ["corrected", "success"]


def test_built_in_commands_and_missing_skills_are_no_runs(project, retro):
    session = Claude(project).user("<command-name>/clear</command-name>").user("<command-name>/copy</command-name>")
    session.user("<command-name>/init</command-name>").user([{"type": "text", "text": "Write a guide."}], isMeta=True)
    session.call("Skill", {"skill": "commit"}, "Unknown skill: commit", error=True).agent("Done.").save()

    health = retro("skills", "--json").json

    assert (health["skills"], health["unknown_skills"]) == ([], {"commit": 1})


def test_codex_runs_a_skill_by_reading_it_and_claude_only_when_told_to(project, runs):
    path = ".agents/skills/ship/SKILL.md"
    Codex(project).person("Release").shell(f"sed -n 1,90p {path}").shell(f"cat {path}").agent("Out.").save()
    Codex(project, day=1).person("Reword the skill").shell(f"cat {path}").edit(path).agent("Reworded.").save()
    Claude(project, day=2).person("What skills are there?").read(path).agent("One.").save()

    found = runs(Claude(project, day=3).person(f"Follow {path}").read(path).agent("Out."))

    assert [(run["by"], run["asked_for"]) for run in found] == [("read", False), ("read", True)]


def test_work_attributed_to_a_skill_is_a_run_though_its_start_is_lost(project, runs):
    (run,) = runs(Claude(project).person("Go on").agent("Going on.", attributionSkill="ship"))

    assert run["by"] == "attribution"


def test_a_skill_is_asked_for_also_where_its_name_first_stands_as_a_word(project, runs):
    (run,) = runs(Claude(project).person("We ship on Friday, so go through the usual list with /ship").skill("ship"))

    assert run["asked_for"]
