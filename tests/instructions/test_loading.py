"""Which files each agent loads, and when."""

import pytest

from agent_retro.base.memory_index import default_memory_folder
from agent_retro.base.projects import find_project
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.memory import entry_type


def loaded(project, files):
    for name, content in files.items():
        path = project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_instructions(find_project(project))


def test_claude_code_loads_each_kind_of_file_at_its_own_time(project, home):
    files = {
        "CLAUDE.md": "See @docs/a.md, and not `@docs/code.md`.\n",
        "docs/a.md": "@b.md\n",
        "docs/b.md": "@a.md\n",
        "docs/code.md": "",
        "CLAUDE.local.md": "",
        "AGENTS.md": "",
        "web/CLAUDE.md": "",
        "node_modules/x/CLAUDE.md": "",
        ".claude/rules/all.md": "",
        ".claude/rules/api.md": "---\npaths: api/**\n---\n",
        ".claude/skills/ship/SKILL.md": "",
        ".agents/skills/other/SKILL.md": "",
        home / ".claude/CLAUDE.md": "",
    }

    whens = {file.name: file.loads["claude"] for file in loaded(project, files).files if "claude" in file.loads}

    at_start = ["CLAUDE.md", "docs/a.md", "docs/b.md", "CLAUDE.local.md", ".claude/rules/all.md", "~/.claude/CLAUDE.md"]
    assert whens == {
        **dict.fromkeys(at_start, "start"),
        "web/CLAUDE.md": "path",
        ".claude/rules/api.md": "path",
        ".claude/skills/ship/SKILL.md": "demand",
    }


def test_copilot_follows_imports_inside_the_repository_but_not_from_geminis_file(project, home):
    at_start = {"AGENTS.md": "@docs/a.md @~/own.md\n", "docs/a.md": "", "GEMINI.md": "@g.md\n"}
    others = {
        "g.md": "",
        ".claude/CLAUDE.md": "",
        home / "own.md": "",
        "web/AGENTS.md": "",
        home / ".copilot/instructions/go.instructions.md": "---\napplyTo: '**/*.go'\n---\n",
        ".claude/skills/ship/SKILL.md": "",
    }

    files = loaded(project, at_start | others).files

    assert {file.name: file.loads["copilot"] for file in files if "copilot" in file.loads} == {
        **dict.fromkeys(at_start, "start"),
        "web/AGENTS.md": "path",
        "~/.copilot/instructions/go.instructions.md": "path",
        ".claude/skills/ship/SKILL.md": "demand",
    }


def test_geminis_setting_adds_a_name_and_may_hold_comments(project, home):
    settings = {home / ".gemini/settings.json": '{"a": "//", /* b */ "context": {"fileName": ["AGENTS.md"]}} // c'}
    names = (home / ".gemini/AGENTS.md", home / ".gemini/GEMINI.md", "AGENTS.md", "GEMINI.md")

    files = loaded(project, settings | dict.fromkeys(names, "")).files

    assert {file.path for file in files if "gemini" in file.loads} == {project / name for name in names}


def test_a_teams_folder_is_known_by_kind(project):
    names = ["workflow.md", *(f"memory/qa/{name}.md" for name in ("MEMORY", "a", "project_briefing", "2026-03-01"))]

    instructions = loaded(project, {f".agents/{name}": "" for name in names})

    assert [instructions.file(f".agents/{name}").kind for name in names] == [
        "team",
        "index",
        "entry",
        "briefing",
        "log",
    ]


def test_comments_cost_claude_code_no_tokens(project):
    instructions = loaded(project, {"AGENTS.md": f"<!--\n{'note ' * 70}\n-->\nUse tabs.\n"})

    assert instructions.tokens_at_start("claude") == 3
    assert instructions.tokens_at_start("codex") > 100


@pytest.mark.parametrize("front", ["type: project", "metadata:\n  type: project"])
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_both_forms_of_an_entry_are_read_however_they_were_saved(project, front, encoding, ending):
    path = f"{default_memory_folder(str(project))}/a.md"
    content = f"---\nname: a\n{front}\n---\nText\n".replace("\n", ending).encode(encoding)

    assert entry_type(loaded(project, {path: content}).file(path)) == "project"


@pytest.mark.parametrize(
    ("root", "folder"), [("/work/my proj_a.b", "-work-my-proj-a-b"), ("/a/🙂", "-a---"), ("C:\\dev\\x", "C--dev-x")]
)
def test_the_memory_folder_is_named_as_the_client_names_it(root, folder):
    assert default_memory_folder(root).replace("\\", "/").endswith(f"/projects/{folder}/memory")
