"""What the user keeps out stays out, also once its transcript no longer says why."""

import subprocess

import pytest

from tests.builders import Claude, Codex
from tests.hooks.client import Hooks

REMOTE = "https://example.com/acme/shop.git"


def git(folder, *arguments):
    subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def said(retro):
    return lambda: [message["text"] for message in retro("messages", "--all-projects", "--json").json["messages"]]


@pytest.fixture
def exclude(project, home, monkeypatch):
    git(project, "remote", "add", "origin", REMOTE)
    Claude(home / "blog", day=9).person("Draft a post.").save()
    monkeypatch.chdir(home)
    (home / "retro").mkdir()

    def write(*entries):
        (home / "retro/settings.toml").write_text(f"[history]\nexclude = {list(map(str, entries))}\n")

    write(project)
    return write


@pytest.fixture
def worktree(project, tmp_path):
    git(project, "worktree", "add", "-b", "task", tmp_path / "task")
    return tmp_path / "task"


@pytest.mark.parametrize("witness", ["an update", "a hook"])
def test_a_worktree_that_was_seen_stays_out_when_it_is_gone(project, exclude, worktree, said, witness):
    session = Claude(worktree).person("The merger closes in March.").save()
    said() if witness == "an update" else Hooks(worktree, session.id).start()
    git(project, "worktree", "remove", worktree)

    assert said() == ["Draft a post."]
    exclude()
    assert "The merger closes in March." in said()


@pytest.mark.parametrize("entry", ["shop", "sh?p", "*p"])
def test_a_folder_that_is_gone_is_known_by_its_remote(project, exclude, said, entry):
    exclude(project.parent / entry)
    Codex("/gone/task", meta={"git": {"repository_url": "git@example.com:acme/shop"}}).person(
        "The merger closes in March."
    ).save()
    Codex("/gone/shop", day=1, meta={"git": {"repository_url": "git@example.com:other/shop"}}).person(
        "Fix the till."
    ).save()

    assert said() == ["Fix the till.", "Draft a post."]


@pytest.mark.parametrize("folder", ["/gone/worktrees/a1/shop", "/gone/workspaces/shop/oslo", "/gone/shop-task"])
def test_a_folder_that_is_gone_and_names_no_remote_is_known_by_its_name(exclude, said, folder):
    Claude(folder).person("The merger closes in March.").save()
    Claude("/gone/shopping", day=1).person("Fix the list.").save()

    assert said() == ["Fix the list.", "Draft a post."]


def test_a_folder_that_is_gone_is_known_by_its_branch(project, exclude, said):
    git(project, "branch", "merger")
    Claude("/gone/oslo", fields={"gitBranch": "merger"}).person("The merger closes in March.").save()
    Claude("/gone/rome", day=1, fields={"gitBranch": "main"}).person("Fix the list.").save()

    assert said() == ["Fix the list.", "Draft a post."]


@pytest.mark.parametrize("transcripts", ["kept", "deleted"])
def test_what_was_stored_from_a_removed_worktree_is_hidden(project, exclude, said, transcripts):
    exclude()
    session = Codex("/gone/a1/shop", meta={"git": {"repository_url": REMOTE}}).person("The merger.").save()
    assert "The merger." in said()
    exclude("shop" if transcripts == "kept" else project)
    if transcripts == "deleted":
        session.path.unlink()

    assert said() == ["Draft a post."]


def test_a_session_from_above_keeps_nothing_of_its_steps_in_the_project(project, exclude, retro):
    session = Claude(project.parent).person("Tidy up.").edit(f"{project}/a.py", "x", "merger").shell("ls till").save()

    assert session.id[:8] in retro("search", "till", "--all-projects").out
    assert session.id[:8] not in retro("search", "merger", "--all-projects", expect=None).out


def test_excluding_a_scratch_clone_leaves_its_original(project, exclude, said, tmp_path):
    git(tmp_path, "clone", project, "scratch")
    git(tmp_path / "scratch", "remote", "set-url", "origin", REMOTE)
    exclude(tmp_path / "scratch")
    Claude(project).person("Fix the cart.").save()

    assert said() == ["Fix the cart.", "Draft a post."]


def test_a_session_held_under_retro_disable_is_never_read_nor_is_its_fork(project, said, monkeypatch):
    private = Claude(project).person("List the layoffs.").save()
    with monkeypatch.context() as patch:
        patch.setenv("RETRO_DISABLE", "1")
        Hooks(project, private.id).start()
    fork = Claude(project, day=1)
    fork.records = [record | {"sessionId": fork.id} for record in private.records]
    fork.save()
    Claude(project, day=2).person("Fix the cart.").save()

    assert said() == ["Fix the cart."]


def test_resuming_under_retro_disable_keeps_what_was_stored_and_adds_nothing(project, said, monkeypatch):
    session = Claude(project).person("Fix the cart.").save()
    said()
    with monkeypatch.context() as patch:
        patch.setenv("RETRO_DISABLE", "1")
        Hooks(project, session.id).start()
    session.person("List the layoffs.").save()

    assert said() == ["Fix the cart."]
