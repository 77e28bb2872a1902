"""`retro doctor` names each fault of the set-up with its mend, and `--ci` those of the repository."""

import json
import re
import shlex
from pathlib import Path

import pytest

from agent_retro import __version__
from agent_retro.base.hook_state import log_error
from tests.builders import Claude
from tests.hooks.client import ROOT, Hooks, write_settings


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def checks(result, name):
    return [check for check in result.json["checks"] if check["name"] == name]


def install(home, settings=None, **entry):
    entry = {"installPath": str(home), "version": __version__, **entry}
    write(home / ".claude/plugins/installed_plugins.json", json.dumps({"plugins": {"retro@retro": [entry]}}))
    write(home / ".claude/settings.json", json.dumps(settings or {}))


def test_a_fresh_machine_has_no_problem_and_is_left_as_it_was(retro, project, home):
    out = retro("doctor").out

    assert "No transcripts in" in out and "`retro` or `retro index` makes it" in out and "No problems." in out
    assert not (home / "retro").exists()


def test_a_working_set_up_is_described(retro, project, home):
    install(home)
    Claude(project).person("Hello").save()
    retro("index")
    Hooks(project).work().stop()

    result = retro("doctor", "--json")

    assert {check["state"] for check in result.json["checks"]} == {"ok"}
    assert checks(result, "roots")[0]["found"].endswith("projects: 1 file")
    assert checks(result, "index")[0]["found"].startswith("1 session, 1 of this project")
    assert re.fullmatch(r"Claude Code, last fired: PostToolUse .+, Stop .+", checks(result, "hooks")[0]["found"])
    assert checks(result, "interview")[0]["found"] == "1 session waiting"


@pytest.mark.parametrize(
    ("options", "mend"),
    [
        ({}, "Start a new session"),
        ({"settings": {"enabledPlugins": {"retro@retro": False}}}, "claude plugin enable retro@retro"),
        ({"settings": {"disableAllHooks": True}}, "Remove `disableAllHooks`"),
        ({"version": "0.0.1"}, "claude plugin update retro@retro"),
        ({"installPath": "/gone"}, "claude plugin install retro@retro"),
    ],
)
def test_a_plugin_that_does_not_act_gets_its_mend(retro, project, home, options, mend):
    install(home, **options)

    assert mend in retro("doctor", expect=None).out


def test_codex_s_untrusted_hooks_are_explained(retro, project, home):
    write(home / ".codex/config.toml", '[plugins."retro@retro"]\nenabled = true\n')

    assert "until you trust them" in retro("doctor").out


def test_each_agent_s_history_instructions_and_guards_are_shown(retro, project, home):
    install(home)
    for folder in (".gemini", ".cursor"):
        (home / folder).mkdir()
    write(project / "CLAUDE.md", "- Use pnpm.\n")
    Claude(project).person("Hello").save()
    retro("guard", "propose", "--command", "npm", "--reason", "Use pnpm.")
    retro("guard", "approve", "npm")

    result = retro("doctor", "--json")

    claude, gemini, cursor = checks(result, "agent")
    assert claude["found"] == "Claude Code: 1 session of this project read; loads CLAUDE.md; 1 guard active"
    assert gemini["found"] == "Gemini: 0 sessions of this project read; loads no instructions; no guard acts"
    assert (claude["state"], gemini["state"], cursor["state"]) == ("ok", "note", "note")
    assert checks(result, "plugin")[1]["mend"].endswith(f"gemini extensions link {ROOT}/plugins/gemini")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({".copilot/settings.json": {"enabledPlugins": {"retro@retro": False}}}, "copilot plugin enable retro@retro"),
        ({".gemini/extensions/retro/.gemini-extension-install.json": {"type": "link", "source": "/gone"}}, "is gone"),
        ({".config/opencode/opencode.json": {"plugin": ["/gone/plugins/opencode"]}}, "is gone"),
        (
            {
                ".qwen/extensions/retro/.qwen-extension-install.json": {"type": "local"},
                ".qwen/extensions/extension-enablement.json": {"retro": {"overrides": ["!/*"]}},
            },
            "qwen extensions enable retro",
        ),
    ],
)
def test_another_client_s_plugin_that_does_not_act_gets_its_mend(retro, project, home, files, said):
    for name, content in files.items():
        write(home / name, json.dumps(content))

    out = retro("doctor", expect=None).out

    assert said in out and "no guard acts" in out


def test_the_hooks_errors_are_counted(retro, project):
    for _ in range(2):
        log_error("Stop", "Unexpected KeyError in offer.py:3")

    assert "Unexpected KeyError in offer.py:3 (2 times, last in Stop" in retro("doctor", expect=1).out


def test_a_damaged_index_is_named_and_left_alone(retro, project, home):
    write(home / "retro/index.sqlite", "not a database" * 100)

    assert "Do not delete it" in checks(retro("doctor", "--json", expect=1), "index")[0]["mend"]
    assert (home / "retro/index.sqlite").read_text() == "not a database" * 100


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ('offer = "weekly"', "must be one of daily, session, off"),
        ("[histroy]\nroots = []", "[histroy] is never read"),
        ('[history]\nroots = ["/gone"]', "gone is not there"),
        ("= 1", "not valid TOML"),
    ],
)
def test_faulty_settings_are_named_and_the_other_checks_go_on(retro, project, settings, named):
    write_settings(settings)

    out = retro("doctor", expect=1).out

    assert named in out and "There is none yet" in out


GUARD = 'version = 1\nreason = "Commit instead."\nmatches = [{}]\n[trigger]\ncommand = "git stash"\n'


def test_ci_passes_a_sound_repository_without_looking_at_the_machine(retro, project, home):
    write_settings("not toml")
    write(project / ".retro/settings.toml", "[plugin]\nedits = 5\n")
    write(project / ".retro/lessons/p-1.toml", 'version = 1\ntext = "Use pnpm."\n[trigger]\ncommand = "npm install"\n')
    write(project / ".retro/guards/stash.toml", GUARD.format('"git stash"'))
    write(project / ".agents/memory/scout/MEMORY.md", "- A fact\n")

    result = retro("doctor", "--ci", "--json")

    assert [check["found"] for check in checks(result, ".retro")] == ["3 files read"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".retro/settings.toml", "[plugin]\nedits = -1\n"),
        (".retro/settings.toml", '[history]\nexclude = ["x"]\n'),
        (".retro/lessons/p-1.toml", "<<<<<<< HEAD\n"),
        (".retro/lessons/p-1.toml", 'text = "Use pnpm."\n[trigger]\ncomand = "npm"\n'),
        (".retro/guards/stash.toml", "version = 99\n"),
        (".retro/guards/stash.toml", GUARD.format('"git status"')),
        (".retro/guards/stash.yaml", "command: git stash\n"),
        (".agents/memory/scout/MEMORY.md", "- A fact\n" * 4000),
    ],
    ids=lambda value: value[:30],
)
def test_ci_fails_on_a_broken_file_and_the_pre_commit_hook_runs_for_it(retro, project, name, content):
    hook = dict(re.findall(r"(\w+): (.+)", (ROOT / ".pre-commit-hooks.yaml").read_text().split("- id: ")[1]))
    write(project / name, content)

    result = retro(*shlex.split(hook["entry"])[1:], "--json", expect=1)

    assert re.search(hook["files"], name)
    assert any(Path(name).stem in check["found"] for check in result.json["checks"] if check["state"] == "problem")


def test_from_counts_the_sessions_that_lie_elsewhere(retro, project, tmp_path):
    session = Claude(tmp_path / "old laptop").person("Hello").save()
    retro("index", "--from", session.path)

    assert "--from" in checks(retro("doctor", "--json"), "index")[0]["mend"]
    result = retro("doctor", "--json", "--from", session.path)
    assert checks(result, "index")[0]["found"].startswith("1 session, 1 of this project")
    assert [check["state"] for check in checks(result, "roots")] == ["ok"]


def test_an_approved_guard_that_no_hook_runs_is_a_problem(retro, project):
    retro("guard", "propose", "--command", "npm", "--reason", "Use pnpm.")
    retro("guard", "approve", "npm")

    assert "1 approved guard cannot act" in retro("doctor", expect=1).out
    retro("doctor", "--ci")
