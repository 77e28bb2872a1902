"""A page about one skill or session goes through the judge's proof, and ends as a proposal."""

import pytest

from tests.builders import Claude
from tests.judge.judged import ASKED, LESSON, Judge, reading, wish


@pytest.fixture
def runs(project):
    skill = project / ".claude/skills/checkout/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: checkout\ndescription: Work on the checkout.\n---\nEdit the basket.\n")
    sessions = [Claude(project, day=day).slash("checkout", f"ticket {day}").edit("basket.py") for day in range(2)]
    Claude(project, day=3).person("Centre the logo.").save()
    return [session.agent("Done.").person(f"Hm, {ASKED}").agent("Fine.").save() for session in sessions]


def test_what_the_judge_finds_in_a_skills_runs_becomes_its_learned_pattern(runs, retro, tmp_path, project):
    page = retro("skills", "update", "checkout", "--digest", "--json").json
    assert "logo" not in page["markdown"]

    assert Judge(retro, tmp_path).send(reading(page["markdown"]))["accepted"]
    retro("skills", "update", "checkout", "--yes")

    assert f"- {LESSON} <!-- s-" in (project / ".claude/skills/checkout/SKILL.md").read_text()


def test_what_the_judge_calls_minor_adds_no_line_to_a_skill(runs, retro, tmp_path):
    answer = reading(retro("skills", "checkout", "--digest", "--json").json["markdown"])
    answer["findings"][0]["minor"] = True

    assert Judge(retro, tmp_path).send(answer)["accepted"]
    assert retro("skills", "update", "checkout", "--json").json["proposals"] == []


def test_a_false_quote_teaches_a_skill_nothing(runs, retro, tmp_path):
    page = retro("skills", "checkout", "--digest", "--json").json
    evidence = [f"{session.id[:8]}:1 always deploy on Fridays" for session in runs]

    assert Judge(retro, tmp_path).send({"page": page["page"], "findings": [wish(*evidence)]})["rejected"]
    assert retro("skills", "update", "checkout", "--json").json["proposals"] == []


def test_what_it_finds_in_one_session_can_be_proposed(runs, retro, tmp_path):
    page = retro("inspect", runs[0].id, "--digest", "--json").json
    assert runs[1].id[:8] not in page["markdown"]

    [name] = Judge(retro, tmp_path).send(reading(page["markdown"]))["accepted"]

    assert LESSON in retro("propose", name, "--json").json["diff"]
