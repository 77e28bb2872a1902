"""`retro demo` tells its story through the real readers, and touches nothing of the user's."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from agent_retro.demo.stage import build_demo
from tests.builders import Claude


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_it_shows_findings_of_several_kinds_two_lessons_and_a_replay(retro):
    shown = retro("demo", "--json").json

    assert {row["kind"] for row in shown["findings"]} >= {"path", "failure", "refusal", "preference"}
    assert {row["status"] for row in shown["findings"]} == {"wrong", "missing", "ignored"}
    assert [row["verdict"] for row in shown["lessons"]] == ["ignored", "working"]
    assert [(len(row["matches"]), row["clean"]) for row in shown["replays"]] == [(7, True)]
    assert (shown["coverage"]["bad_lines"], shown["coverage"]["unknown_records"]) == (0, 0)


def test_it_has_both_agents_a_skill_a_memory_and_a_guard_that_fired(retro, home):
    def ask(command):
        return retro("demo", "--keep", home / "kept", command, "--json").json

    assert {row["agent"] for row in ask("sessions")["sessions"]} == {"claude", "codex"}
    assert [(row["name"], row["runs"]) for row in ask("skills")["skills"]] == [("release", 4)]
    assert ask("memory")["indexes"][0]["entries"] == 3
    assert ask("guard")["guards"][0]["firings"] == {"warn": 2}


def test_the_page_is_the_same_anywhere_and_nothing_of_the_users_is_touched(retro, home, project, tmp_path):
    """The other run has no git, a far time zone, and the user's own history, settings and agent variables."""
    page = retro("demo").out
    Claude(project).person("my own words").save()
    (home / "retro").mkdir()
    (home / "retro" / "settings.toml").write_text("not toml")
    (tmp_path / "scratch").mkdir()
    own = {"PATH": "", "TZ": "XXX-14", "CLAUDE_CONFIG_DIR": str(home / ".claude"), "RETRO_DISABLE": "1"}
    own["TMPDIR"] = str(tmp_path / "scratch")
    before = snapshot(tmp_path)

    done = subprocess.run([sys.executable, "-m", "agent_retro", "demo"], env=os.environ | own, capture_output=True)

    assert (done.stdout.decode().splitlines(), done.stderr) == (page.splitlines(), b"")
    assert snapshot(tmp_path) == before
    assert len(page.splitlines()) <= 65


def test_every_suggested_command_leads_back_into_the_demo_and_works(retro, home):
    page = retro("demo", "--keep", "my demo").out
    suggested = re.findall(r"^  (retro .+?)  ", page, re.M)

    assert len(suggested) >= 5
    assert all(line.startswith("retro demo --keep 'my demo' ") for line in suggested)
    for line in suggested:
        retro(*(word for word in shlex.split(line)[1:] if word != "--open"))
    assert (home / "my demo" / "retro-demo-report.html").is_file()


def test_what_a_draft_suggests_works_without_keep(retro, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    drafted = retro("demo", "propose", retro("demo", "--json").json["findings"][0]["id"]).out
    approve = shlex.split(re.search(r"`retro (demo [^`]+ apply p-\w+)`", drafted)[1])

    assert "Applied" in retro(*approve).out
    assert "Give the --keep" in retro("demo", *approve[-2:], expect=1).err
    assert os.path.isfile(retro(*approve[:3], "finish", "--json").json["report"])
    assert len(list(tmp_path.glob("retro-demo-*"))) == 1


def test_the_fix_of_a_rule_can_be_applied_without_keep(retro, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    drafted = retro("demo", "rules", "fix", "CLAUDE.md:5").out
    approve = shlex.split(re.search(r"retro (demo [^`\n]*apply p-\w+)", drafted)[1])

    assert "Applied" in retro(*approve).out


def test_a_kept_demo_remembers_what_was_approved_also_inside_a_repository(retro, project):
    findings = retro("demo", "--keep", "kept", "--json").json["findings"]
    finding = next(finding for finding in findings if finding["status"] == "wrong")
    proposal = retro("demo", "--keep", "kept", "propose", finding["id"], "--json").json

    retro("demo", "--keep", "kept", "apply", proposal["id"])

    assert "src/server/routes.ts" in (project / "kept" / "shop" / "CLAUDE.md").read_text()
    assert {path.name for path in project.iterdir()} == {".git", "kept"}


@pytest.mark.parametrize("option", [["--out", "digest.md"], ["--out=digest.md"], ["--out", "~/digest.md"]])
def test_output_lands_in_the_callers_folder(retro, home, option):
    retro("demo", "digest", *option)

    assert "src/api/routes.ts" in (home / "digest.md").read_text(encoding="utf-8")


def test_so_does_output_with_a_default_name(retro, home):
    retro("demo", "export", "--format", "jsonl")

    assert (home / "retro-demo-tables" / "sessions").is_dir()


def test_an_error_suggests_the_demo_and_leaves_the_process_as_it_was(retro, home):
    before = dict(os.environ)

    failed = retro("demo", "show", "nothing", expect=1)

    assert "`retro demo sessions`" in failed.err
    assert (dict(os.environ), os.getcwd()) == (before, str(home))


def test_a_folder_in_use_is_left_alone(retro, home):
    before = snapshot(home)

    assert "new or empty folder" in retro("demo", "--keep", home, expect=1).err
    assert snapshot(home) == before


def test_other_code_can_build_it_and_run_retro_inside(retro, tmp_path):
    with build_demo(tmp_path / "demo").entered():
        assert len(retro("sessions", "--json").json["sessions"]) == 20


def test_its_judge_is_a_recording_that_passes_the_proof(retro):
    findings = retro("demo", "--json").json["findings"]

    assert sum(finding["worded_by"] == "judge" for finding in findings) == 3
    assert "answers are recorded" in retro("demo").out
