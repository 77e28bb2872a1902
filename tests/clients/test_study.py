"""The skills for skill health and for the study of a session, in the real Claude Code."""

import json

import pytest

from tests.clients.model import Call, shell

pytestmark = pytest.mark.client


def test_a_real_run_is_counted_and_studied_with_only_the_skills_own_permissions(claude, retro, project):
    skill = project / ".claude/skills/ship/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: ship\ndescription: Release the shop\n---\n\n1. Run `git status`.\n")
    claude.install_plugin()
    script = [Call("Skill", {"skill": "ship"}), shell("git status"), shell("git commit --allow-empty -m Out"), "Out."]
    worked = claude.run("Release the shop", script)
    note = json.dumps({"kind": "went well", "steps": [1], "text": "It ran `git status`, as it's told to."})
    note = note.replace("'", r"\u0027")
    inspect = f"retro inspect {worked.session}"

    script = [shell("retro inspect last"), shell(f"{inspect} --note '{note}'"), shell(f"{inspect} --log")]
    studied = claude.run("/retro:inspect last", [*script, "There."], allowed="Read")

    assert studied.events[-1]["permission_denials"] == []
    assert f"`{studied.session}`" in studied.sent
    assert worked.session in studied.results[0] and "the file, unchanged since" in studied.results[0]
    assert "as it's told to" in studied.results[2]
    (run,) = retro("skills", "ship", "--json").json["runs"]
    assert (run["by"], run["calls"], run["outcome"]) == ("tool", 2, "success")
