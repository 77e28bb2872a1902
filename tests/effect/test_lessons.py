"""`retro lessons`, from transcripts to verdicts."""

import pytest

from agent_retro.history.history import History
from tests.builders import Claude, Codex
from tests.effect.story import RULE


def test_without_lessons_it_says_how_to_get_one(project, retro):
    assert "retro rules" in retro("lessons").out
    assert retro("lessons", "--json").json["lessons"] == []


def test_a_planted_drop_is_found_once_there_are_enough_sessions(story):
    story.mistakes(5)
    story.lesson()
    verdicts = [story.effect()["verdict"]]
    story.session().shell("ls").save()
    verdicts.append(story.effect()["verdict"])
    for sessions in (4, 1):
        story.kept(sessions)
        verdicts.append(story.effect()["verdict"])

    effect = story.effect()
    assert verdicts == ["too early", "no chance", "too early", "working"]
    assert [(effect[period]["mistakes"], effect[period]["chances"]) for period in ("before", "after")] == [
        (5, 5),
        (0, 5),
    ]
    assert effect["change"][1] < 0 and effect["tokens_per_session"] == 14 and effect["next"] is None


def test_a_lesson_that_helps_and_is_still_broken_is_called_both(story, retro):
    story.mistakes(12)
    story.lesson()
    broken = [session for _ in range(6) for session in (story.kept(1), story.mistakes(1))[1]]

    effect = story.effect()

    assert (effect["verdict"], effect["helped"]) == ("ignored", True)
    assert [(breach["session"], breach["step"]) for breach in effect["broken_by"]] == [
        (session.id, 2) for session in broken
    ]
    assert "It helped, and is still broken in 6 of 12 sessions" in retro("lessons").out
    assert f"{broken[0].id[:8]}:2" in retro("lessons", "show", "aaa").out


def test_a_session_that_was_under_way_does_not_count_against_the_lesson(story):
    session = story.session().shell("pip install x")
    story.lesson()
    session.wait(hours=12).shell("pip install y").save()

    effect = story.effect()

    assert (effect["before"]["mistakes"], effect["broken_by"]) == (1, [])


@pytest.mark.parametrize(("trigger", "cause"), [(None, "no trigger"), ({"comand": "pip"}, "Did you mean")])
def test_without_a_usable_trigger_it_is_not_measurable(story, trigger, cause):
    story.lesson(trigger)
    story.mistakes(2)

    effect = story.effect()

    assert effect["verdict"] == "not measurable" and cause in effect["reason"]


def test_a_line_that_another_agent_does_not_read_was_never_loaded(story):
    story.lesson()
    story.mistakes(3, agent=Codex)

    effect = story.effect()

    assert (effect["verdict"], effect["after"]["chances"], effect["tokens_per_session"]) == ("never loaded", 0, 0)
    assert "Codex does not read CLAUDE.md" in effect["reason"]


def test_the_transcripts_own_record_beats_what_the_files_suggest(story):
    story.lesson()
    for _ in range(2):
        story.session().loaded("CLAUDE.md", "# Shop").shell("pip install x").save()
    assert story.effect()["verdict"] == "never loaded"

    story.write("CLAUDE.md", "# Shop\n")
    for _ in range(2):
        story.session().loaded("CLAUDE.md", f"- {RULE}").shell("pip install x").save()
    effect = story.effect()
    assert (effect["verdict"], effect["loaded_in"], effect["after"]["mistakes"]) == ("ignored", 2, 2)


def test_a_branch_that_lacks_the_line_never_loaded_it(story):
    story.git("branch", "old")
    story.lesson()
    story.commit()
    story.mistakes(2, fields={"gitBranch": "old"})

    effect = story.effect()

    assert effect["verdict"] == "never loaded" and "the branch old" in effect["reason"]
    assert "merge it" in effect["next"]["text"]


def test_a_rule_by_path_counts_from_when_it_loaded(story):
    story.lesson(file=".claude/rules/deps.md", content=f"---\npaths: ['*.toml']\n---\n- {RULE}\n")
    story.kept(1)
    assert story.effect()["verdict"] == "no chance"

    story.session().shell("pip install x").read("pyproject.toml").shell("uv add x").save()
    effect = story.effect()
    assert (effect["after"]["chances"], effect["after"]["mistakes"], effect["broken_by"][0]["loaded"]) == (1, 0, False)


def test_other_projects_do_not_count_against_a_projects_lesson(story, tmp_path):
    story.lesson()
    story.kept(1)
    Claude(tmp_path / "other", day=5).person("Go").shell("pip install x").save()

    assert story.effect("--all-projects")["after"]["chances"] == 1


def test_the_counts_outlive_the_transcripts(story):
    sessions = story.mistakes(5)
    story.lesson()
    story.effect()
    for session in sessions:
        session.path.unlink()
    story.kept(5)

    assert story.effect()["verdict"] == "working"


def test_only_a_new_session_is_read_again(story, monkeypatch):
    story.mistakes(3)
    story.lesson()
    story.effect()
    (new,) = story.kept(1)
    read, steps = [], History.steps
    monkeypatch.setattr(History, "steps", lambda history, session: read.append(session.id) or steps(history, session))

    assert story.effect()["after"]["chances"] == 1
    assert read == [new.id]


@pytest.mark.parametrize("file", ["CLAUDE.md", "CLAUDE.local.md"])
def test_a_line_from_before_retro_can_be_followed(story, retro, monkeypatch, file):
    story.mistakes(3)
    story.write(file, f"# Shop\n\n- {RULE}\n")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-03-05T20:00:00Z")
    story.commit()
    story.mistakes(2)

    tracked = retro("lessons", "track", f"{file}:3", "--command", "pip install", "--json").json
    assert (tracked["before"]["mistakes"], tracked["after"]["mistakes"]) == (3, 2)
    assert retro("lessons", "--json").json["lessons"] == [] and not (story.project / ".retro").exists()

    retro("apply", tracked["proposal"]["id"])
    assert (story.effect()["since"], story.effect()["lesson"]) == ("2026-03-05T20:00:00Z", RULE)
    retro("undo", tracked["proposal"]["id"])
    assert retro("lessons", "--json").json["lessons"] == []


def test_a_lesson_can_be_given_another_trigger(story, retro):
    story.lesson(None)
    story.mistakes(2)

    tracked = retro("lessons", "track", "p-aaaaaa", "--command", "pip install", "--json").json
    retro("apply", tracked["proposal"]["id"])

    assert story.effect()["verdict"] == "ignored"


@pytest.mark.parametrize(
    ("place", "cause"), [("CLAUDE.md", "neither"), ("CLAUDE.md:2", "is blank"), ("a.py:1", "none of the")]
)
def test_a_place_that_is_no_line_is_refused(story, retro, place, cause):
    story.lesson()

    assert cause in retro("lessons", "track", place, "--command", "x", expect=1).err


def test_the_page_opens_with_what_changed_since_the_last_retrospective(story, retro):
    story.mistakes(5)
    story.lesson()
    story.kept(5)
    assert f"working: {RULE}" in "\n".join(retro().out.split("\n")[:6])

    story.mistakes(1)
    assert f"broken in 1 session: {RULE}" in "\n".join(retro().out.split("\n")[:6])

    retro("finish")
    assert "broken in" not in retro().out
