"""An applied lesson reaches the model in the real clients' next session."""

import pytest

from tests.clients.model import Call
from tests.proposals.workshop import Workshop

pytestmark = pytest.mark.client


@pytest.fixture
def shop(project, retro):
    return Workshop(project, retro)


def test_claude_code_sends_a_lesson_of_every_target_that_it_loads(shop, claude):
    shop.write("CLAUDE.md", "@.agents/conventions.md\n@.agents/workflow.md\n")
    shop.write(".agents/conventions.md", "# Conventions\n")
    shop.write(".agents/workflow.md", "# Workflow\n")
    shop.write(".claude/skills/setup/SKILL.md", "---\nname: setup\ndescription: Set up\n---\nInstall.\n")
    page = shop.write("web/page.ts", "export {}\n")
    at_start = {
        target: f"Mind the {target} marker." for target in ("instructions", "memory", "user", "conventions", "workflow")
    }
    later = {"Prefer amber.": {"paths": ["web/**"]}, "Prefer cobalt.": {"skill": "setup"}}
    later["Prefer jade."] = {"skill": "ship", "steps": ["Polish the jade."]}
    names = [shop.apply(target=target, lesson=lesson)["id"] for target, lesson in at_start.items()]
    names += [shop.apply(lesson=lesson, **fields)["id"] for lesson, fields in later.items()]

    skills = [Call("Skill", {"skill": name}) for name in ("setup", "ship")]
    run = claude.run("Go", [Call("Read", {"file_path": str(page)}), *skills, "Done."])

    assert [lesson for lesson in at_start.values() if lesson not in run.requests[0].text] == []
    assert "Prefer amber." not in run.requests[0].text
    assert [lesson for lesson in (*later, "Polish the jade.") if lesson not in run.sent] == []
    shop.retro("undo", *names)
    assert " marker." not in claude.run("Go", ["Done."]).sent


def test_both_clients_load_agents_md_and_a_full_index_still_loads_its_new_line(shop, claude, codex):
    shop.write("AGENTS.md", "Keep the amber marker.\n")
    for number in range(205):
        shop.remember(f"n{number}", f"Fact {number}.")
    shop.apply(lesson="Prefer cobalt.", agents=["claude", "codex"])
    shop.apply(lesson="Prefer jade.", target="memory")
    never_loaded = shop.retro("memory", "--json").json["indexes"][0]["never_loaded"]

    sent = claude.run("Go", ["Done."]).sent

    assert all(text in sent for text in ("amber marker", "Prefer cobalt.", "Prefer jade."))
    assert never_loaded[-1]["text"] not in sent
    assert "Prefer cobalt." in codex.run("Go", ["Done."]).sent
