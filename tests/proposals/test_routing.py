"""Where a lesson goes."""

import json

import pytest

from agent_retro.instructions.front_matter import parse_front_matter
from tests.builders import Claude, Codex, Copilot, Gemini
from tests.proposals.workshop import LESSON, SAID

COPILOT_FILE = ".github/copilot-instructions.md"


@pytest.mark.parametrize(
    ("existing", "agents", "expected"),
    [
        ({}, [Claude], ["CLAUDE.md"]),
        ({"AGENTS.md": "# A\n"}, [Claude], ["AGENTS.md"]),
        ({".claude/CLAUDE.md": "# C\n"}, [Claude], [".claude/CLAUDE.md"]),
        ({"AGENTS.md": "# A\n", "CLAUDE.md": "# C\n"}, [Claude], ["CLAUDE.md"]),
        ({"AGENTS.md": "# A\n", "CLAUDE.md": "@AGENTS.md\n"}, [Claude], ["AGENTS.md"]),
        ({"AGENTS.md": "# A\n", "CLAUDE.md": "# C\n"}, [Claude, Codex], ["CLAUDE.md", "AGENTS.md"]),
        ({"CLAUDE.md": "# C\n"}, [Codex], ["AGENTS.md"]),
        ({}, [Claude, Codex], ["AGENTS.md"]),
        ({"AGENTS.md": "# A\n"}, [Gemini], ["GEMINI.md"]),
        ({"AGENTS.md": "", ".gemini/settings.json": '{"context": {"fileName": "AGENTS.md"}}'}, [Gemini], ["AGENTS.md"]),
        ({}, [Copilot], [COPILOT_FILE]),
        ({COPILOT_FILE: "# G\n"}, [Copilot], [COPILOT_FILE]),
        ({COPILOT_FILE: "# G\n", "CLAUDE.md": "# C\n"}, [Copilot], [COPILOT_FILE]),
        ({COPILOT_FILE: "# G\n", "AGENTS.md": "# A\n"}, [Copilot, Codex], ["AGENTS.md"]),
    ],
)
def test_a_lesson_lands_where_the_agents_of_its_evidence_load_it(shop, existing, agents, expected):
    for name, content in existing.items():
        shop.write(name, content)
    sessions = [agent(shop.project, day=1).person(SAID).agent("Yes.").save() for agent in agents]

    applied = shop.apply(target="instructions", evidence=[shop.cite(session) for session in sessions])

    assert applied["files"] == expected
    assert applied["warnings"] == []
    assert all(f"- {LESSON}\n" in shop.read(name) for name in expected)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ".agents/conventions.md"),
        ({"lesson": "Commit the pnpm lock file with each change."}, ".agents/workflow.md"),
        ({"target": "instructions"}, "CLAUDE.md"),
        ({"paths": ["web/**"]}, ".claude/rules/install-packages-with-pnpm.md"),
        ({"role": "qa"}, ".agents/memory/qa/retro_feedback_install-packages-with-pnpm.md"),
        ({"role": "qa", "target": "briefing"}, ".agents/memory/qa/project_briefing.md"),
        ({"skill": "setup"}, ".claude/skills/setup/SKILL.md"),
        ({"skill": "bootstrap", "steps": ["Install.", "Build."]}, ".claude/skills/bootstrap/SKILL.md"),
        ({"scope": "user"}, "~/.claude/CLAUDE.md"),
        ({"scope": "personal"}, "/memory/retro_feedback_install-packages-with-pnpm.md"),
        ({"scope": "machine", "type": "project", "topic": "../Tools"}, "/memory/retro_project_tools.md"),
    ],
)
def test_the_scope_chooses_the_file_and_undo_leaves_no_trace(shop, fields, expected):
    for name in ("CLAUDE.md", ".agents/conventions.md", ".agents/workflow.md", ".claude/skills/setup/SKILL.md"):
        shop.write(name, "# Title\n")
    before = shop.files()

    applied = shop.apply(**fields)
    shop.retro("undo", applied["id"])

    assert applied["files"][0].endswith(expected)
    assert shop.files() == before


def test_a_flag_overrides_the_file(shop):
    assert shop.propose("--target", "memory", target="instructions")["team_files"] == []


@pytest.mark.parametrize("target", ["conventions", "workflow", "role", "briefing"])
def test_the_agents_folder_is_never_started(shop, target):
    assert "never starts it" in shop.refusal(target=target, role="qa")


def test_a_move_does_not_start_the_agents_folder_either(shop):
    shop.write("CLAUDE.md", "- Use tabs.\n")

    assert "never starts it" in shop.refusal(edits=[{"file": "CLAUDE.md", "line": 1, "move_to": ".agents/rules.md"}])


def test_a_role_is_a_name_and_no_path(shop):
    shop.write(".agents/workflow.md", "")

    assert "name of a role" in shop.refusal(role="../../src")


def test_a_rule_joins_the_one_for_the_same_paths(shop):
    shop.write(".claude/rules/web.md", '---\npaths: ["web/**"]\n---\n\n- Use tabs.\n')

    shop.apply(paths=["web/**"])

    assert shop.read(".claude/rules/web.md").endswith(f"- Use tabs.\n- {LESSON}\n")


def test_an_agent_without_rules_gets_the_paths_in_the_line(shop):
    shop.apply(paths=["web/**"], agents=["codex"])

    assert f"- In `web/**`: {LESSON}" in shop.read("AGENTS.md")


def test_a_memory_is_one_entry_in_the_clients_form_and_one_index_line(shop):
    lesson = 'Install: use "pnpm", #1 choice'
    shop.apply(target="memory", lesson=lesson, how_to_apply="For every dependency.", topic="pnpm")

    entry = shop.read(shop.memory / "retro_feedback_pnpm.md")
    front = parse_front_matter(entry.split("\n"))
    assert (front["name"], front["description"], front["metadata.type"]) == ("pnpm", lesson, "feedback")
    assert entry.endswith("**Why:** The lock file is pnpm's.\n\n**How to apply:** For every dependency.\n")
    assert shop.index == [f"- [Pnpm](retro_feedback_pnpm.md) — {lesson}"]


@pytest.mark.parametrize("lesson", ["Install the workspace's packages with pnpm, " * 8, "依存関係は必ず入れる。" * 30])
def test_an_index_line_is_never_over_150_characters(shop, lesson):
    applied = shop.apply(target="memory", lesson=lesson)

    assert len(shop.index[0]) <= 150
    assert "is cut there" in applied["notes"][0]


def test_two_memories_on_one_topic_can_both_be_approved(shop):
    names = [shop.propose(target="memory", topic="tools", lesson=text)["id"] for text in (LESSON, "Lint with biome.")]

    shop.retro("apply", *names)

    assert len(shop.index) == len(list(shop.memory.glob("retro_*"))) == 2


def test_memory_goes_to_the_folder_that_the_settings_name(shop, home):
    shop.write(".claude/settings.local.json", json.dumps({"autoMemoryDirectory": "~/notes"}))

    shop.apply(target="memory")

    assert LESSON in shop.read(home / "notes" / "MEMORY.md")


@pytest.mark.parametrize(("lines", "width"), [(200, 10), (230, 10), (50, 478)])
def test_a_full_index_gives_up_a_look_up_fact_so_that_the_line_loads(shop, lines, width):
    for number in range(lines):
        shop.remember(f"n{number:03}", "x" * width, kind="reference" if number == 7 else "feedback")
    before = shop.files()

    applied = shop.apply(target="memory")

    assert "demoted" in applied["notes"][0]
    assert not any("n007" in line for line in shop.index)
    assert (shop.memory / "n007.md").exists()
    assert not any(LESSON in line["text"] for line in shop.retro("memory", "--json").json["indexes"][0]["never_loaded"])
    assert len(shop.index) == lines
    shop.retro("undo", applied["id"])
    assert shop.files() == before


def test_a_demoted_line_without_an_entry_is_kept_in_one(shop):
    shop.write(shop.memory / "MEMORY.md", "".join(f"- Fact {number}.\n" for number in range(200)))

    shop.apply(target="memory")

    assert len(shop.index) == 200
    assert "- Fact 0.\n" in shop.read(shop.memory / "retro_reference_demoted-lines.md")


def test_a_line_that_another_has_crowded_out_is_drafted_again(shop):
    for number in range(199):
        shop.remember(f"n{number}", "x")
    first, second = (shop.propose(target="memory", lesson=text)["id"] for text in (LESSON, "Lint with biome."))
    shop.retro("apply", first)

    assert f"`retro propose {second}` drafts it again" in shop.retro("apply", second, expect=1).err
    shop.retro("apply", shop.retro("propose", second, "--json").json["id"])
    assert len(shop.index) == 200


def test_a_generated_file_is_changed_at_its_source(shop):
    shop.write("CLAUDE.md", "<!-- Generated from docs/agents.md. Do not edit. -->\n# Shop\n")
    shop.write("docs/agents.md", "# Shop\n")

    proposal = shop.propose()

    assert proposal["files"] == ["docs/agents.md"]
    assert proposal["warnings"] == []


@pytest.mark.parametrize("fields", [{}, {"edits": [{"file": "CLAUDE.md", "old": "Shop", "new": "Store"}]}])
def test_a_generated_file_with_no_known_source_is_refused(shop, fields):
    shop.write("CLAUDE.md", "<!-- Auto-generated by make rules. Do not edit. -->\n# Shop\n")

    assert "is generated" in shop.refusal(**fields)


def test_a_team_lesson_with_a_trigger_leaves_a_record_without_quotes(shop):
    applied = shop.apply(trigger={"command": "npm install"})

    record = shop.read(f".retro/lessons/{applied['id']}.toml")
    assert "npm install" in record
    for text in (record, applied["pull_request"]):
        assert "install everything" not in text
        assert shop.session.id[:8] not in text
    assert "1 session" in applied["pull_request"]


def test_a_team_record_holds_no_message_and_its_author_still_measures_by_them(shop):
    message = "no, we install everything with pnpm in this repo"

    name = shop.apply(trigger={"like": [message]})["id"]

    assert message not in shop.read(f".retro/lessons/{name}.toml")
    assert [lesson["trigger"] for lesson in shop.retro("lessons", "--json").json["lessons"]] == [{"like": [message]}]
