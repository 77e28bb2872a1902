"""A file's rules, who is told them, and why some never load."""

import pytest

from agent_retro.instructions.comparison import compare
from agent_retro.instructions.rules import rule_at, rules_of
from agent_retro.instructions.unloaded import unloaded
from tests.instructions.test_loading import loaded

TEXT = """\
---
title: x
---
Style
=====
Keep functions
small.
<!-- a note -->
<important>
Never:
- push
  to main
  - not even fixes
</important>

Before a commit, run:
```sh
# not a heading
make lint
```

| Task | Command |
|---|---|
| Test | `make test` |
"""


def test_a_rule_has_its_lines_and_what_it_hangs_under(project):
    file = loaded(project, {"CLAUDE.md": TEXT}).file("CLAUDE.md")

    assert [(rule.first, rule.last, rule.text, rule.lead) for rule in rules_of(file)] == [
        (6, 7, "Keep functions small.", ""),
        (10, 10, "Never:", ""),
        (11, 12, "push to main", "Never:"),
        (13, 13, "not even fixes", "push to main"),
        (16, 16, "Before a commit, run:", ""),
        (17, 20, "```sh\n# not a heading\nmake lint\n```", "Before a commit, run:"),
        (24, 24, "| Test | `make test` |", "| Task | Command |"),
    ]
    assert (rule_at(file, 4), rule_at(file, 7).line.section) == (None, ("Style",))


def test_cost_follows_imports(project):
    instructions = loaded(project, {"CLAUDE.md": "@a.md\n", "a.md": "@b.md\n", "b.md": "word " * 700 + "@a.md\n"})

    assert instructions.cost(instructions.file("CLAUDE.md"), "claude") > 1000
    assert instructions.cost(instructions.file("CLAUDE.md"), "pi") < 5


def test_a_subfolders_file_needs_a_touch_or_a_start_there(project):
    instructions = loaded(project, {"web/AGENTS.md": "Use tabs.\n"})
    (line,) = instructions.file("web/AGENTS.md").lines

    assert [instructions.tells(line, "claude", touched=[path]) for path in ("web/a.ts", "api/a.ts")] == [True, False]
    assert [instructions.tells(line, "codex", launch, ["web/a.ts"]) for launch in ("", "web/app")] == [False, True]


@pytest.mark.parametrize(
    ("files", "agent", "name", "cause"),
    [
        ({"CLAUDE.md": "Be brief.\n", "AGENTS.md": "Use tabs.\n"}, "claude", "AGENTS.md", "hidden"),
        ({"CLAUDE.md": "Be brief.\n", "web/AGENTS.md": "Use tabs.\n"}, "claude", "web/AGENTS.md", "hidden"),
        ({"CLAUDE.md": "Use tabs.\n"}, "codex", "CLAUDE.md", "wrong file"),
        ({"AGENTS.md": "Be brief.\n", ".cursorrules": "Use tabs.\n"}, "claude", ".cursorrules", "wrong file"),
        ({".claude/claude.md": "Use tabs.\n"}, "claude", ".claude/claude.md", "wrong case"),
        (
            {"CLAUDE.md": "@1.md", **{f"{n}.md": f"@{n + 1}.md" for n in range(1, 5)}, "5.md": "Use tabs.\n"},
            "claude",
            "5.md",
            "past limit",
        ),
    ],
)
def test_what_never_loads_has_a_cause_and_a_change_that_makes_it_load(project, files, agent, name, cause):
    instructions = loaded(project, files)

    (found,) = unloaded(instructions, [agent])

    assert (found.file.name, found.cause) == (name, cause)
    if found.changes:  # a file system that ignores case leaves the renaming to git
        comparison = compare(instructions, found.changes)
        assert "Use tabs." in [line.text for line in comparison.after.lines([agent])]
        assert comparison.losses() == []
    else:
        assert "git mv" in found.fix


def test_the_end_of_a_long_file_is_past_the_limit_only_if_no_agent_reads_on(project):
    instructions = loaded(project, {"AGENTS.md": "Some words.\n" * 2740})

    assert [(found.first, found.cause) for found in unloaded(instructions, ["codex"])] == [(2731, "past limit")]
    assert unloaded(instructions, ["codex", "claude"]) == []


def test_a_copy_for_another_agent_and_a_page_of_the_docs_are_not_reported(project):
    files = {"CLAUDE.md": "Use tabs.\n", "AGENTS.md": "# A\nUse tabs.\n", "GEMINI.md": "@CLAUDE.md\n"}

    assert unloaded(loaded(project, {**files, "docs/agents.md": "Text.\n"}), ["claude"]) == []


def test_a_file_linked_from_outside_the_project_gets_advice_and_no_change(project, home):
    (project / "AGENTS.md").symlink_to(home / "rules.md")
    instructions = loaded(project, {"CLAUDE.md": "Be brief.\n", home / "rules.md": "Use tabs.\n"})

    assert [(found.cause, found.changes) for found in unloaded(instructions, ["claude"])] == [("hidden", [])]
