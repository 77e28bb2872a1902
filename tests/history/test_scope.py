"""Where history is found, and whose it is."""

import json
import subprocess

import pytest

from agent_retro.agents.model import Session
from agent_retro.base.folders import default_data_folder
from tests.builders import Claude, Codex


def texts(retro, *scope):
    return sorted(message["text"] for message in retro("messages", "--json", *scope).json["messages"])


def git(folder, *arguments):
    subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def test_the_default_roots_and_those_from_the_settings(project, home, retro):
    folders = [home / ".claude/projects", home / ".config/claude/projects", project / ".claude/projects", home / "more"]
    for number, folder in enumerate(folders):
        Claude(project).person(f"claude {number}").save(folder / "any" / "session.jsonl")
    Codex(project).person("codex").save()
    (home / "retro").mkdir()
    (home / "retro/settings.toml").write_text('[history]\nroots = ["~/more"]\n')

    assert texts(retro) == ["claude 0", "claude 1", "claude 2", "claude 3", "codex"]


def test_the_clients_variables_replace_their_default_roots(project, home, retro, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "one"))
    monkeypatch.setenv("CODEX_HOME", str(home / "two"))
    Claude(project).person("default").save()
    Codex(project).person("default").save()
    Claude(project).person("one").save(home / "one/projects/x/a.jsonl")
    Codex(project).person("two").save(home / "two/sessions/b.jsonl")

    assert texts(retro) == ["one", "two"]


def test_a_project_holds_its_subfolders_and_worktrees_and_not_its_namesakes(project, retro, monkeypatch):
    (project / "web").mkdir()
    git(project, "worktree", "add", project.parent / "feature")
    for folder in ("shop", "shop/web", "shop/deleted", "feature", "shop-two"):
        Claude(project.parent / folder).person(folder).save()

    for place in (project, project / "web", project.parent / "feature"):
        monkeypatch.chdir(place)
        assert texts(retro) == ["feature", "shop", "shop/deleted", "shop/web"]
    assert "shop-two" in texts(retro, "--all-projects")


def test_history_follows_a_removed_worktree_a_rename_and_a_new_clone(project, retro, monkeypatch):
    git(project, "worktree", "add", project.parent / "feature")
    Claude(project.parent / "feature").person("in the worktree").save()
    Claude(project).person("at the top").save()
    retro("index")
    git(project, "worktree", "remove", project.parent / "feature")
    monkeypatch.chdir(project.parent)
    renamed = project.rename(project.parent / "store")
    git(project.parent, "clone", renamed, "clone")

    for place in (renamed, project.parent / "clone"):
        monkeypatch.chdir(place)
        assert texts(retro) == ["at the top", "in the worktree"]


def test_from_is_this_projects_history_and_counts_only_when_given(project, home, retro):
    Claude(project).person("own").save()
    other = Claude("C:\\work\\shop").person("sent").save(home / "mail/.hidden/notes.log")

    assert texts(retro, "--from", home / "mail") == ["sent"]
    assert texts(retro) == texts(retro, "--all-projects") == ["own"]
    assert "sent" in retro("show", f"{other.id[:8]}:1").out


def test_a_file_is_known_by_its_content_or_skipped_with_the_reason(project, home, retro):
    Codex(project).person("misplaced").save(home / ".claude/projects/x/session.jsonl")
    (home / ".claude/projects/x/data.jsonl").write_text('{"price": 3}\n')

    listed = retro("sessions", "--json").json

    assert [session["agent"] for session in listed["sessions"]] == ["codex"]
    assert [file["reason"] for file in listed["coverage"]["skipped"]] == ["holds no conversation in a known format"]
    assert "data.jsonl: holds no conversation" in retro("sessions").out


def test_the_filters(project, retro):
    first = Claude(project, day=0).person("first").save()
    Claude(project, day=5).person("second").wait(days=5).person("resumed").save()
    Codex(project, day=20).person("third").save()

    assert texts(retro, "--since", "2026-03-10") == ["resumed", "third"]
    assert texts(retro, "--until", "2026-03-08") == ["first", "second"]
    assert texts(retro, "--agent", "codex") == ["third"]
    assert texts(retro, "--exclude-session", first.id[:8]) == ["resumed", "second", "third"]
    assert "leave out 3 sessions" in retro("messages", "--since", "2027-01-01", expect=3).err
    assert "is not a date" in retro("messages", "--since", "spring", expect=2).err


def test_no_transcripts_says_where_it_looked_and_what_to_do(project, home, retro):
    result = retro("sessions", "--json", expect=3)

    assert str(home / ".claude" / "projects") in result.err and "--from" in result.err
    assert json.loads(result.out)["exit_code"] == 3


@pytest.mark.parametrize(
    ("root", "path", "relative"),
    [
        ("C:/work/shop", "c:\\work\\shop\\src\\cart.cs", "src/cart.cs"),
        ("C:/work/shop", "src\\cart.cs", "src/cart.cs"),
        ("C:/work/shop", "D:\\other\\a.cs", "D:/other/a.cs"),
        ("/Users/a/shop", "/Users/a/shop/.claude/worktrees/fix/src/cart.py", "src/cart.py"),
        ("/Users/a/shop", "/Users/a/shop-two/cart.py", "/Users/a/shop-two/cart.py"),
        ("/Users/a/shop", "./src/../cart.py", "cart.py"),
    ],
)
def test_paths_are_relative_to_the_project_on_every_system(root, path, relative):
    assert Session("s", "claude", cwd=root, root=root, project=root).relative(path) == relative


@pytest.mark.parametrize(
    ("platform", "environment", "folder"),
    [
        ("win32", {"LOCALAPPDATA": "C:/Local"}, "C:/Local/retro"),
        ("darwin", {}, "/h/Library/Application Support/retro"),
        ("linux", {}, "/h/.local/share/retro"),
        ("linux", {"XDG_DATA_HOME": "relative"}, "/h/.local/share/retro"),
    ],
)
def test_the_data_folder_on_every_system(platform, environment, folder):
    assert default_data_folder(platform, "/h", environment).replace("\\", "/") == folder


def test_paths_in_a_removed_worktree_that_was_named_after_its_branch(project, retro):
    session = Claude(project / ".worktrees/fix/rounding").edit("src/cart.py").save()

    assert "Edit  src/cart.py" in retro("show", session.id).out
