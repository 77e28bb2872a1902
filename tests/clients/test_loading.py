"""What retro says that an agent loads is what the real client sends to the model."""

import json
import os
import subprocess

import pytest

from agent_retro.base.projects import find_project
from agent_retro.instructions.loading import load_instructions
from tests.clients.model import read

pytestmark = pytest.mark.client

TOUCHED = "web/app/page.ts"
FOR_WEB = "---\npaths:\n  - 'web/**/*.{ts,tsx}'\napplyTo: 'web/**/*.ts'\n---\n"
FOR_API = "---\npaths:\n  - 'api/**'\napplyTo: 'api/**'\n---\n"
FILLER = "- Keep each module's cache of widget records small.\n" * 400


def files(*names, under=("",)):
    return {folder + name: "" for folder in under for name in names}


NAMES = (
    "AGENTS.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "QWEN.md",
    ".claude/CLAUDE.md",
    ".claude/AGENTS.md",
    ".claude/rules/all.md",
    ".github/copilot-instructions.md",
    ".github/instructions/all.instructions.md",
    ".qwen/QWEN.local.md",
    ".qwen/rules/all.md",
)
RULES = (".claude/rules/{}.md", ".github/instructions/{}.instructions.md", ".qwen/rules/{}.md")
SKILLS = [
    f"{folder}/skills/{name}/SKILL.md"
    for folder in (".agents", ".claude", ".codex", ".gemini", ".github", ".opencode", ".pi", ".qwen")
    for name in (f"{folder[1:]}-flat", f"group/{folder[1:]}-deep")
]
EVERYTHING = {
    **files(*NAMES, under=("", "../", "web/", "api/")),
    **files("~/.claude/CLAUDE.md", "~/.claude/rules/own.md", "~/.codex/AGENTS.md", "~/.gemini/GEMINI.md"),
    **files("~/.copilot/copilot-instructions.md", "~/.pi/agent/AGENTS.md", "~/.qwen/QWEN.md"),
    **files("api/AGENTS.override.md", "docs/6.md", "docs/code.md", "TEAM.md", "guides/style.md", "~/outside.md"),
    **files(*SKILLS, "~/.agents/skills/shared-own/SKILL.md", "~/.claude/skills/claude-own/SKILL.md"),
    **{name.format("web"): FOR_WEB for name in RULES},
    **{name.format("api"): FOR_API for name in RULES},
    **dict.fromkeys(("CLAUDE.md", "GEMINI.md", "QWEN.md"), "@docs/1.md and `@docs/code.md`\n"),
    **{f"docs/{number}.md": f"@./{number + 1}.md\n" for number in range(1, 6)},
    ".github/instructions/any.instructions.md": "---\napplyTo: '**'\n---\n",
    "opencode.jsonc": '// ours\n{"instructions": ["guides/*.md"]}',
    "~/.codex/AGENTS.override.md": None,
}
AGENTS_ONLY = files("AGENTS.md", ".claude/AGENTS.md", under=("", "../", "web/", "web/app/", "api/"))
MIXED = files("CLAUDE.md", "web/AGENTS.md", "web/app/CLAUDE.md", "~/.claude/CLAUDE.md", "~/.config/opencode/AGENTS.md")
LIMITED = {"AGENTS.md": FILLER, "web/AGENTS.md": FILLER, "web/app/AGENTS.md": ""}
RAISED = {**LIMITED, ".codex/config.toml": "project_doc_max_bytes = 65_536\n"}
TRUSTED = '[projects."PROJECT"]\ntrust_level = "trusted"\n'
ALLOWED = json.dumps({"projects": {"PROJECT": {"hasClaudeMdExternalIncludesApproved": True}}})
EXCLUDES = ["*/CLAUDE.md", "**/{api,web}/**/CLAUDE.md", "**/rules/*.md"]

LAYOUTS = {
    **{f"{agent}, everything": (agent, "", EVERYTHING) for agent in ("claude", "codex", "copilot", "gemini")},
    **{f"{agent}, everything": (agent, "", EVERYTHING) for agent in ("opencode", "pi", "qwen")},
    **{f"{agent}, from a subfolder": (agent, "web", EVERYTHING) for agent in ("claude", "codex", "copilot", "gemini")},
    "gemini, a further name": (
        "gemini",
        "",
        {**files("TEAM.md", "GEMINI.md"), ".gemini/settings.json": '// ours\n{"context": {"fileName": ["TEAM.md"]}}'},
    ),
    "qwen, from a subfolder": ("qwen", "web", EVERYTHING),
    **{f"{agent}, mixed names": (agent, "web", MIXED) for agent in ("claude", "opencode", "pi")},
    "claude, only AGENTS.md": ("claude", "", {**AGENTS_ONLY, **files("~/.claude/CLAUDE.md", ".claude/rules/all.md")}),
    "claude, CLAUDE.md above": ("claude", "", {**AGENTS_ONLY, **files("../CLAUDE.local.md")}),
    "claude, CLAUDE.md below": ("claude", "", {**AGENTS_ONLY, **files("web/CLAUDE.md")}),
    "claude, an import from outside": ("claude", "", {**files("~/outside.md"), "CLAUDE.md": "@~/outside.md\n"}),
    "claude, an import from outside, allowed": (
        "claude",
        "web",
        {**files("AGENTS.md"), "CLAUDE.md": "@AGENTS.md\n", "~/.claude/.claude.json": ALLOWED},
    ),
    **{
        f"{agent}, a subfolder's skills": (agent, launch, {f"web/{name}": "" for name in SKILLS})
        for agent, launch in (("claude", ""), ("codex", "web/app"))
    },
    "claude, wrong case": ("claude", "", files(".claude/claude.md", "Claude.md", "AGENTS.md")),
    "claude, other agents' files imported": (
        "claude",
        "",
        {**files(".cursorrules", ".cursor/rules/a.mdc"), "CLAUDE.md": "@.cursorrules\n@.cursor/rules/a.mdc\n"},
    ),
    "claude, patterns of rules": (
        "claude",
        "",
        {
            f"{folder}.claude/rules/{number}.md": f"---\npaths: '{glob}'\n---\n"
            for folder in ("", "web/")
            for number, glob in enumerate(("*.ts", "web", "web/*", "app/**", "web/*.ts", "**/*", "*.py, **/app/*"))
        },
    ),
    "claude, excludes": (
        "claude",
        "",
        {
            **files("CLAUDE.md", "web/CLAUDE.md", ".claude/rules/a.md", ".claude/rules/deep/b.md"),
            ".claude/settings.json": json.dumps({"claudeMdExcludes": EXCLUDES}),
        },
    ),
    "codex, a shared limit": ("codex", "web/app", LIMITED),
    "codex, the limit of a project that is not trusted": ("codex", "web/app", RAISED),
    "codex, the limit of a trusted project": ("codex", "web/app", {**RAISED, "~/.codex/config.toml": TRUSTED}),
    "codex, fallbacks and overrides": (
        "codex",
        "web/app",
        {
            **files("TEAM.md", "CLAUDE.md", "web/AGENTS.md", "web/app/AGENTS.md", "web/app/TEAM.md"),
            **files("~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md"),
            "web/AGENTS.override.md": None,
            "~/.codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md", "CLAUDE.md"]\n',
        },
    ),
}


def lay_out(project, agent, layout):
    """Each instruction file ends in a marker of its own; one given as None is empty. Returns the paths by marker."""
    markers = {}
    for name, text in {**layout, TOUCHED: None}.items():
        path = (project / os.path.expanduser(name)).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.touch()
        elif name.endswith((".toml", ".json", ".jsonc")):
            earlier = path.read_text() if path.exists() else ""
            parts = (earlier, text) if text.startswith("[") else (text, earlier)  # a TOML table comes last
            path.write_text("".join(parts).replace("PROJECT", str(project)))
        elif path.name == "SKILL.md":
            # Codex offers a skill by its name alone, and Gemini lists every folder's name.
            markers[path.parent.name if agent == "codex" else f"{path.parent.name}-marker"] = path
            path.write_text(f"---\nname: {path.parent.name}\ndescription: {path.parent.name}-marker\n---\nDo it.\n")
        else:
            markers[marker := f"marker-{len(markers)}-end"] = path
            path.write_text(f"{text}\n{marker}\n")
    return markers


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_client_sends_what_retro_says_it_loads(request, project, home, monkeypatch, name):
    agent, launch, layout = LAYOUTS[name]
    client = request.getfixturevalue(agent)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    markers = lay_out(project, agent, layout)
    instructions = load_instructions(find_project(project))

    def said(*touched):
        lines = (instructions.find_line(path, marker) for marker, path in markers.items() if path.name != "SKILL.md")
        return {line.file.name for line in lines if line and instructions.tells(line, agent, launch, touched)}

    def sent(text, skills=False):
        paths = (path for marker, path in markers.items() if marker in text and skills == (path.name == "SKILL.md"))
        return {file.name if (file := instructions.file(path)) else str(path) for path in paths}

    run = client.run("Go", [read(project / TOUCHED), "Done."], cwd=project / launch)

    assert sent(run.requests[0].text) == said()
    assert sent(run.sent) == said(TOUCHED)
    offered = {file.name for file in instructions.launch(agent, launch) if file.kind == "skill"}
    assert sent(json.dumps(run.requests[-1].body), skills=True) == offered


def test_claude_code_in_a_worktree_inside_the_main_checkout(project, claude):
    worktree = project / ".claude/worktrees/fix"
    subprocess.run(["git", "worktree", "add", "-q", worktree], check=True)
    names = files("CLAUDE.md", "CLAUDE.local.md", ".claude/rules/all.md", under=("", "../../../"))
    markers = lay_out(worktree, "claude", names)

    sent = claude.run("Go", ["Done."], cwd=worktree).sent

    loaded = load_instructions(find_project(worktree)).loaded("claude")
    assert {path for marker, path in markers.items() if marker in sent} == {file.path for file in loaded}
