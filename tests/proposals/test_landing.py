"""A lesson lands where it loads, and takes nothing away."""

import subprocess

import pytest

from tests.builders import Claude
from tests.proposals.workshop import LESSON, SAID

RULES = "# Shop\n\n- Prices are integer cents.\n"
FULL = "Some words.\n" * 2731


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("existing", "agents", "expected"),
    [
        ({".claude/AGENTS.md": RULES}, ["claude"], [".claude/AGENTS.md"]),
        ({"web/AGENTS.md": RULES}, ["claude"], ["AGENTS.md"]),
        ({"AGENTS.md": RULES, "../CLAUDE.md": RULES}, ["claude"], ["CLAUDE.md"]),
        ({"AGENTS.md": RULES, "CLAUDE.local.md": RULES}, ["claude"], ["CLAUDE.md"]),
        ({".claude/CLAUDE.md": RULES}, ["copilot"], [".github/copilot-instructions.md"]),
        ({"CLAUDE.md": RULES}, ["opencode", "pi"], ["CLAUDE.md"]),
        ({"AGENTS.md": RULES}, ["qwen", "cursor"], ["AGENTS.md"]),
        (
            {"TEAM.md": RULES, "../home/.codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]'},
            ["codex"],
            ["TEAM.md"],
        ),
    ],
)
def test_the_place_is_one_that_loads_and_hides_nothing(shop, existing, agents, expected):
    for name, content in existing.items():
        shop.write(name, content)

    applied = shop.apply(agents=agents)

    assert (applied["files"], applied["warnings"]) == (expected, [])


@pytest.mark.parametrize(
    ("existing", "fields", "reason"),
    [
        ({"AGENTS.md": FULL}, {"agents": ["codex"]}, "raise project_doc_max_bytes"),
        ({"AGENTS.md": "## Lessons\n## More\n" + FULL}, {"agents": ["codex"]}, "stop loading the end of AGENTS.md"),
        ({"AGENTS.md": RULES, "web/AGENTS.md": FULL[:32_724]}, {"agents": ["codex"]}, "the end of web/AGENTS.md"),
        ({"CLAUDE.md": RULES, "opencode.json": "{}"}, {"agents": ["codex"]}, "OpenCode would stop loading CLAUDE.md"),
        ({".claude/settings.json": '{"autoMemoryEnabled": false}'}, {"target": "memory"}, "switched off"),
        ({".claude/settings.json": '{"claudeMdExcludes": ["**/*.md"]}'}, {}, "claudeMdExcludes"),
        ({"CLAUDE.md": "<<<<<<< HEAD\n- One.\n=======\n>>>>>>> main\n"}, {}, "merge conflict"),
        ({}, {"scope": "personal", "agents": ["codex"]}, "`--target user` puts it in all your projects"),
        (
            {"AGENTS.md": "- One.\n- Two.\n"},
            {"edits": [{"file": "AGENTS.md", "line": 1, "move_to": "CLAUDE.md"}]},
            "would stop loading AGENTS.md",
        ),
    ],
)
def test_where_there_is_no_such_place_it_says_why(shop, existing, fields, reason):
    for name, content in existing.items():
        shop.write(name, content)

    assert reason in shop.refusal(**fields)


def test_a_loss_to_an_agent_that_nobody_uses_is_a_note(shop):
    shop.write("CLAUDE.md", RULES)

    assert "If anyone uses it here, OpenCode would stop" in " ".join(shop.apply(agents=["codex"])["notes"])


@pytest.mark.parametrize("name", ["AGENTS.md", ".claude/AGENTS.md"])
def test_the_check_is_made_again_at_approval(shop, name):
    proposal = shop.propose()
    shop.write(name, RULES)

    assert f"would stop loading {name}" in shop.retro("apply", proposal["id"], expect=1).err
    assert shop.retro("propose", proposal["id"], "--json").json["files"] == [name]


def test_conventions_get_the_line_once_if_they_are_imported_and_else_the_loaded_file_does_too(shop):
    shop.write(".agents/conventions.md", RULES)
    assert shop.propose()["files"] == [".agents/conventions.md", "CLAUDE.md"]

    shop.write("CLAUDE.md", "@.agents/conventions.md\n")
    assert shop.propose()["files"] == [".agents/conventions.md"]


def test_a_team_lesson_names_another_agent_in_use_that_will_not_load_it(shop):
    shop.write("CLAUDE.md", RULES)
    assert shop.propose()["notes"] == []
    shop.write(".codex/config.toml", "")

    notes = shop.apply()["notes"]

    assert len(notes) == 1
    assert notes[0].startswith("Codex will not load this from CLAUDE.md")


def test_an_empty_override_in_codexs_home_stays_empty(shop, home):
    shop.write(home / ".codex/AGENTS.override.md", "")
    shop.write(home / ".codex/AGENTS.md", RULES)

    assert shop.apply(target="user", agents=["codex"])["files"] == ["~/.codex/AGENTS.md"]


@pytest.mark.parametrize("folder", ["", ".claude"])
def test_a_projects_lesson_stays_out_of_the_files_that_every_project_loads(shop, home, monkeypatch, folder):
    own = shop.write(home / ".claude/CLAUDE.md", RULES)
    monkeypatch.chdir(home / folder)
    git("init")
    evidence = [shop.cite(Claude(home / folder, day=1).person(SAID).agent("Yes.").save())]

    applied = shop.apply(evidence=evidence)

    assert own.read_text() == RULES
    assert not (home / "CLAUDE.md").exists()
    assert applied["warnings"] == []


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<!-- BEGIN:tool -->", "<!-- END:tool -->"),
        ("<!-- TOOL:START -->", "<!-- TOOL:END -->"),
        ("<!-- tool -->", "<!-- /tool -->"),
        ("# BEGIN tool", "# END tool"),
        ("--- BEGIN tool ---", "--- END tool ---"),
        ("<!-- #region tool -->", "<!-- #endregion tool -->"),
        ("<!-- quick-start:begin -->", "<!-- quick-start:end -->"),
        ("<some-tool-context>", "</some-tool-context>"),
    ],
)
@pytest.mark.parametrize("above", ["## Lessons\n\n- Use tabs.\n\n", ""])
def test_a_tools_block_is_left_alone(shop, above, opening, closing):
    block = f"{opening}\nRead the docs.\n\n## Lessons\n\n- The tool's own.\n{closing}\n"
    shop.write("CLAUDE.md", above + block)

    shop.apply()

    assert block in shop.read("CLAUDE.md")
    assert "is generated" in shop.refusal(edits=[{"file": "CLAUDE.md", "old": "the docs", "new": "the manual"}])


def test_a_lesson_goes_above_a_notice_that_all_below_is_generated(shop):
    rest = "<!-- Everything below is auto-generated. -->\n## Commands\n"
    shop.write("CLAUDE.md", f"{RULES}\n{rest}")

    shop.apply()

    assert shop.read("CLAUDE.md") == f"{RULES}\n## Lessons\n\n- {LESSON}\n{rest}"


@pytest.mark.parametrize(
    ("source", "output", "ignored", "step"),
    [
        (".rulesync/rules/main.md", RULES, True, "run `rulesync generate`"),
        (".rulesync/rules/main.md", RULES, False, "run `rulesync generate`"),
        (".rulesync/rules/main.md", None, True, "run `rulesync generate`"),
        (".ruler/AGENTS.md", f"<!-- Generated by Ruler -->\n{RULES}", False, "run `ruler apply`"),
        ("docs/agents.md", RULES, True, "generated again from docs/agents.md"),
    ],
)
def test_the_lesson_for_a_generated_file_goes_to_its_source(shop, source, output, ignored, step):
    shop.write(source, RULES)
    shop.write(".gitignore", "CLAUDE.md\n" * ignored)
    if output:
        shop.write("CLAUDE.md", output)
    shop.commit()
    proposal = shop.propose()

    printed = shop.retro("apply", proposal["id"]).out

    assert (proposal["files"], proposal["warnings"]) == ([source], [])
    assert step in printed


def test_a_file_written_by_hand_beside_a_generator_is_no_output_of_it(shop):
    shop.write(".rulesync/rules/main.md", "- Only the editor reads this line.\n")
    shop.write("CLAUDE.md", RULES)

    assert shop.propose()["files"] == ["CLAUDE.md"]


@pytest.mark.parametrize("folder", ["node_modules/rules", "shared"])
def test_a_link_into_a_package_or_another_repository_is_not_followed(shop, folder):
    shop.write(f"{folder}/CLAUDE.md", RULES)
    git("init", "shared")
    (shop.project / "CLAUDE.md").symlink_to(f"{folder}/CLAUDE.md")

    assert "belongs to a package or another repository" in shop.refusal()


def test_a_link_that_git_wrote_as_text_is_never_changed(shop):
    shop.write("CLAUDE.md", RULES)
    shop.write("AGENTS.md", "CLAUDE.md")
    blob = subprocess.check_output(["git", "hash-object", "-w", "AGENTS.md"], text=True).strip()
    git("update-index", "--add", "--cacheinfo", f"120000,{blob},AGENTS.md")

    assert "checked out as text" in shop.refusal(agents=["codex"])
    assert "checked out as text" in shop.refusal(edits=[{"file": "AGENTS.md", "line": 1, "new": "Be brief."}])


@pytest.mark.parametrize(("heading", "section"), [("Lessons\n-------", "Lessons"), ("## Using C#", "Using C#")])
def test_a_section_is_found_however_its_heading_is_written(shop, heading, section):
    shop.write("CLAUDE.md", f"{heading}\n\n- Use tabs.\n\nMore\n====\n")

    shop.apply(section=section)

    assert shop.read("CLAUDE.md") == f"{heading}\n\n- Use tabs.\n- {LESSON}\n\nMore\n====\n"


@pytest.mark.parametrize(
    "fields",
    [{}, {"paths": ["web/**"]}, {"edits": [{"file": "CLAUDE.md", "line": 3, "delete": True}]}],
    ids=["a line", "a file", "a removal"],
)
def test_undo_waits_for_the_branch_that_holds_the_change(shop, fields):
    shop.write("CLAUDE.md", RULES)
    shop.commit()
    before = shop.files()
    name = shop.apply(**fields)["id"]
    git("checkout", "-b", "feature")
    shop.commit()
    git("checkout", "main")

    assert "on the branch feature" in shop.retro("undo", name, expect=1).err
    git("checkout", "feature")
    shop.retro("undo", name)
    assert shop.files() == before


def test_undo_waits_for_a_change_that_is_stashed(shop):
    shop.write("CLAUDE.md", RULES)
    shop.commit()
    name = shop.apply()["id"]
    git("stash", "--include-untracked")

    assert "in git's stash" in shop.retro("undo", name, expect=1).err


def test_undo_waits_for_a_branch_that_only_the_remote_has(shop):
    name = shop.apply()["id"]
    git("checkout", "-b", "feature")
    shop.commit()
    git("checkout", "main")
    git("update-ref", "refs/remotes/origin/feature", "feature")
    git("branch", "-D", "feature")

    assert "on the branch origin/feature" in shop.retro("undo", name, expect=1).err


def test_undo_pushes_out_no_rule_that_was_written_since(shop):
    shop.write("AGENTS.md", f"{RULES}- {'Old words. ' * 9}\n")
    name = shop.apply(agents=["codex"], edits=[{"file": "AGENTS.md", "line": 4, "delete": True}])["id"]
    grown = shop.read("AGENTS.md") + FULL[:32_700]
    shop.write("AGENTS.md", grown)

    assert "Codex would stop loading the end of AGENTS.md" in shop.retro("undo", name, expect=1).err
    assert shop.read("AGENTS.md") == grown


def test_an_unknown_agent_is_named(shop):
    assert "no agent 'hal'" in shop.refusal(agents=["hal"])
