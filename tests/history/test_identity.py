"""Which project a session is counted for."""

import json
import re
import shutil
import subprocess

import pytest

from agent_retro.base.repository import find_checkout
from tests.builders import Claude, Codex

TOTAL = "    return sum(item.price_in_cents * item.quantity for item in items)"


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder, **files):
    for name, text in files.items():
        path = folder / "src" / f"{name}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text + "\n")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", f"Work in {folder.name}", "--allow-empty")
    return git(folder, "rev-parse", "--short", "HEAD")


def repository(folder, remote="", **files):
    folder.mkdir(parents=True)
    git(folder, "init", "-q")
    if remote:
        git(folder, "remote", "add", "origin", f"https://example.com/{remote}.git")
    commit(folder, **files)
    return folder


@pytest.fixture
def said(retro, monkeypatch):
    def listed(folder, *scope):
        monkeypatch.chdir(folder)
        answer = retro("messages", "--json", *scope, expect=None).json
        return sorted(message["text"] for message in answer.get("messages", []))

    return listed


@pytest.mark.parametrize(
    "layout",
    ["shop-tax", "shop.worktrees/tax", "workspaces/shop/oslo", "worktrees/shop/a1/src", "wt/oslo", "round-the-tax"],
)
def test_a_removed_worktree_is_known_by_its_branch(project, tmp_path, said, layout):
    git(project, "branch", "round-the-tax")
    Claude(tmp_path / layout, fields={"gitBranch": "round-the-tax"}).person("ours").save()
    Claude(tmp_path / "blog", fields={"gitBranch": "round-the-tax"}).person("only the branch").save()
    Claude(tmp_path / "shop-front", fields={"gitBranch": "main"}).person("only the name").save()

    assert said(project) == ["ours"]


def test_a_commit_that_it_made_places_a_session_and_the_others_of_its_folder(project, tmp_path, said):
    made = commit(project, cart="")
    Claude(tmp_path / "old").person("committed").shell("git commit -m x", f"[main {made}] x").save()
    Claude(tmp_path / "old").person("talked").save()

    assert said(project) == ["committed", "talked"]


def test_commits_that_came_with_a_template_prove_nothing(tmp_path, said, retro):
    template = repository(tmp_path / "template", cart="")
    git(tmp_path, "clone", "-q", template, "second")
    git(tmp_path / "second", "remote", "set-url", "origin", "https://example.com/b/second.git")
    Claude(tmp_path / "first").person("theirs").shell("git log", git(template, "log", "--oneline")).save()

    assert said(tmp_path / "second") == []
    assert "1 session from" in retro("messages", expect=3).err


def test_a_container_folder_that_two_projects_use_is_split_by_what_each_session_did(project, said):
    (project / ".devcontainer.json").write_text('{\n// shared\n"workspaceFolder": "/made-up-mount"}')
    commit(project, cart=TOTAL)
    Claude("/made-up-mount").person("ours").edit("src/cart.py", new=TOTAL).save()
    Claude("/made-up-mount").person("theirs").read("posts/a.md").read("posts/b.md").save()
    Claude("/made-up-mount").person("anyone's").save()

    assert said(project) == ["ours"]


def test_lines_that_an_edit_only_kept_prove_nothing(project, tmp_path, said):
    commit(project, cart=TOTAL)
    kept = "    return render_template('basket.html', basket=current_basket())"
    Claude(tmp_path / "shop-front").person("theirs").edit("src/cart.py", old=kept, new=f"    log()\n{kept}").save()
    Claude(tmp_path / "shop-tax").person("ours").edit("src/cart.py", old=kept, new=f"{TOTAL}\n{kept}").save()

    assert said(project) == ["ours"]


def test_a_container_with_the_default_folder(project, said):
    (project / ".devcontainer").mkdir()
    (project / ".devcontainer/devcontainer.json").write_text('{"image": "debian"}')
    Claude("/workspaces/shop").person("inside").save()

    assert said(project) == ["inside"]


def test_a_session_started_above_the_project_goes_by_the_files_that_it_changed(project, tmp_path, said):
    Claude(tmp_path).person("ours").edit("shop/src/cart.py").save()
    Claude(tmp_path).person("theirs").read("shop/src/cart.py").edit("blog/post.md").save()

    assert said(project) == ["ours"]


def test_lookalikes_are_named_adopted_and_given_up(project, tmp_path, said, retro):
    commit(project, cart="", tax="")
    Claude(project).person("here").save()
    old = Claude(tmp_path / "kiosk").person("before").read("src/cart.py").read("src/tax.py").save()
    assert said(project, "--all-projects") == ["before", "here"]
    old.path.unlink()

    assert "`retro adopt`" in " ".join(retro("findings").out.split())
    assert retro("adopt", "--json").json["sessions"] == 1
    assert said(project) == ["before", "here"]
    assert "retro adopt" not in " ".join(retro("findings").out.split())
    retro("adopt", "--undo", tmp_path / "kiosk")
    assert said(project) == ["here"]
    assert "No other session ran in" in retro("adopt", tmp_path / "nowhere", expect=1).err


def test_memory_under_a_name_that_retro_never_saw_is_pointed_out(project, home, tmp_path, retro):
    made = commit(project)
    Claude(tmp_path / "old").person("Look").shell(f"git show {made}").save()
    memory = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(tmp_path / "old")) / "memory"
    memory.mkdir(parents=True)
    (memory / "MEMORY.md").write_text("- Prices are cents.\n")
    retro("index")

    assert memory.parent.name in retro("memory").out


@pytest.mark.parametrize("looked_first", [True, False])
def test_clones_of_a_template_part_when_they_get_remotes_of_their_own(tmp_path, said, retro, looked_first):
    template = repository(tmp_path / "template")
    for name in "ab":
        git(tmp_path, "clone", "-q", template, name)
        git(tmp_path / name, "remote", "set-url", "origin", "https://example.com/t/template.git")
        Claude(tmp_path / name).person(name).save()
        said(tmp_path / name)
        if not looked_first:
            git(tmp_path / name, "remote", "set-url", "origin", f"https://example.com/{name}/app.git")
    for name in "ab":
        git(tmp_path / name, "remote", "set-url", "origin", f"https://example.com/{name}/app.git")

    assert (said(tmp_path / "a"), said(tmp_path / "b")) == (["a"], ["b"])


def test_two_clones_are_one_again_when_both_follow_a_renamed_remote_and_keep_their_guards(tmp_path, said, retro):
    first = repository(tmp_path / "first", "acme/shop")
    git(tmp_path, "clone", "-q", first, "second")
    second = tmp_path / "second"
    git(second, "remote", "set-url", "origin", "https://example.com/acme/shop.git")
    for clone in (first, second):
        Claude(clone).person(clone.name).save()
        said(clone)
    retro("guard", "propose", "--command", "git stash", "--name", "no-stash", "--reason", "Commit instead.")
    retro("guard", "approve", "no-stash")

    git(first, "remote", "set-url", "origin", "https://example.com/acme/store.git")
    assert said(second) == ["second"]
    assert "no-stash" in retro("guard", "list").out
    git(second, "remote", "set-url", "origin", "https://example.com/acme/store.git")
    assert said(second) == said(first) == ["first", "second"]


def test_a_deleted_project_is_not_taken_for_its_sibling_from_the_same_template(tmp_path, said):
    template = repository(tmp_path / "template")
    for name in "ab":
        git(tmp_path, "clone", "-q", template, name)
        git(tmp_path / name, "remote", "remove", "origin")
    Claude(tmp_path / "a").person("a").save()
    assert said(tmp_path / "a") == ["a"]
    shutil.rmtree(tmp_path / "a")

    assert said(tmp_path / "b") == []


def test_another_repository_in_the_same_folder_is_another_project(tmp_path, said):
    app = repository(tmp_path / "app", cart="")
    Claude(app).person("indexed").save()
    said(app)
    Claude(app).person("not yet indexed").save()
    app.rename(tmp_path / "archive")
    repository(app, post="")

    assert said(app) == []
    assert said(tmp_path / "archive") == ["indexed", "not yet indexed"]
    Claude(app).person("began before the repository, and went on in it").save()
    assert len(said(app)) == 1


def test_a_project_renamed_here_and_on_its_host_is_offered_its_old_sessions(tmp_path, said, retro):
    store = repository(tmp_path / "store", "acme/store", cart="")
    old = {"repository_url": "https://example.com/acme/till", "commit_hash": git(store, "rev-parse", "HEAD")}
    Codex(tmp_path / "till", meta={"git": old}).person("ours").save()
    Codex(tmp_path / "blog", meta={"git": old | {"commit_hash": "1" * 40}}).person("another's").save()

    assert said(store) == []
    retro("adopt")
    assert said(store) == ["ours"]


def test_a_history_started_afresh_is_the_same_project(tmp_path, said):
    app = repository(tmp_path / "app", cart="")
    Claude(app).person("before").save()
    said(app)
    shutil.rmtree(app / ".git")
    git(app, "init", "-q")
    commit(app, tax="")

    assert said(app) == ["before"]


def test_the_remote_that_a_session_names_beats_its_folder(tmp_path, said):
    app, blog = repository(tmp_path / "app", "acme/shop"), repository(tmp_path / "blog", "acme/blog")
    for name in ("acme/shop", "fork/shop", "acme/blog"):
        Codex(app, meta={"git": {"repository_url": f"git@example.com:{name}.git"}}).person(name).save()

    assert (said(app), said(blog)) == (["acme/shop", "fork/shop"], ["acme/blog"])


def test_a_repository_of_dotfiles_does_not_make_one_project_of_the_home_folder(home, said):
    git(home, "init", "-q")
    (home / ".mykiosk").mkdir()
    (home / ".mykiosk/settings").touch()
    git(home, "add", ".mykiosk")
    for name in ("kiosk", "notes"):
        (home / name).mkdir()
        Claude(home / name).person(name).save()

    assert said(home / "kiosk") == ["kiosk"]
    assert [find_checkout(str(home / name)) for name in ("kiosk", ".mykiosk")] == [None, str(home)]


def test_sessions_that_were_counted_for_the_dotfiles_go_to_their_own_folder(home, said):
    git(home, "init", "-q")
    (home / "kiosk").mkdir()
    (home / "kiosk/notes.md").touch()
    git(home, "add", "kiosk")
    Claude(home / "kiosk").person("kiosk").save()
    said(home)
    git(home, "rm", "-rq", "--cached", "kiosk")

    assert said(home / "kiosk") == ["kiosk"]


@pytest.mark.parametrize(("remote", "name"), [("acme/store", "store"), ("", "kiosk")])
def test_a_project_is_named_for_its_repository(tmp_path, retro, monkeypatch, remote, name):
    checkout = repository(tmp_path / "kiosk/checkout", remote)
    Claude(checkout).person("Hello").save()
    monkeypatch.chdir(checkout)

    assert json.loads(retro("findings", "--json").out)["project"] == name


@pytest.mark.parametrize("proved", [True, False])
def test_a_session_started_above_the_project_can_be_given_up_and_adopted_again(project, tmp_path, said, retro, proved):
    Claude(project).person("here").save()
    Claude(tmp_path).person("above").edit("shop/src/cart.py" if proved else "notes.md").save()
    if not proved:
        retro("adopt", tmp_path)
    assert said(project) == ["above", "here"]

    assert retro("adopt", "--undo", tmp_path, "--json").json["folders"] == {str(tmp_path): 1}
    assert (said(project), said(project)) == (["here"], ["here"])
    retro("adopt", tmp_path)
    assert said(project) == ["above", "here"]


def test_adopting_a_folder_leaves_the_repositories_in_it_alone_unless_one_is_named(project, tmp_path, said, retro):
    blog = repository(tmp_path / "blog", "acme/blog")
    Claude(tmp_path).person("above").save()
    Claude(blog).person("blog").save()

    retro("adopt", tmp_path)
    assert (said(blog), said(project)) == (["blog"], ["above"])
    retro("adopt", blog)
    assert said(project) == ["above", "blog"]
    retro("adopt", "--undo", blog)
    assert (said(blog), said(project)) == (["blog"], ["above"])


@pytest.mark.parametrize("proof", ["commit", "branch", "edit"])
def test_a_stray_is_weighed_again_when_its_proof_arrives(project, tmp_path, said, proof):
    commit(project, cart="")
    git(tmp_path, "clone", "-q", project, "server")
    git(tmp_path / "server", "checkout", "-qb", "round-the-tax")
    made = commit(tmp_path / "server", cart=TOTAL)
    strays = {
        "commit": Claude(tmp_path / "old").person("ours").shell("git commit -m x", f"[main {made}] x"),
        "branch": Claude(tmp_path / "wt/oslo", fields={"gitBranch": "round-the-tax"}).person("ours"),
        "edit": Claude(tmp_path / "shop-tax").person("ours").edit("src/cart.py", new=TOTAL),
    }
    strays[proof].save()
    assert said(project) == []

    git(project, "fetch", "-q", tmp_path / "server", "round-the-tax:refs/remotes/origin/round-the-tax")
    if proof == "edit":
        assert said(project) == []
        git(project, "merge", "-q", "origin/round-the-tax")
    assert said(project) == ["ours"]


@pytest.mark.parametrize("leaving", [("set-url", "origin", "https://example.com/b/app.git"), ("remove", "origin")])
@pytest.mark.parametrize("folder", ["gone", "standing", "app"])
def test_a_remote_that_the_project_has_left_proves_nothing(tmp_path, said, leaving, folder):
    app = repository(tmp_path / "app", "t/starter")
    (tmp_path / "standing").mkdir()
    said(app)
    git(app, "remote", *leaving)
    meta = {"git": {"repository_url": "https://example.com/t/starter.git"}}
    Codex(tmp_path / folder, meta=meta).person(folder).save()

    assert said(app) == ["app"] * (folder == "app")


def test_a_former_remote_counts_beside_a_commit_of_the_projects_own(tmp_path, said):
    app = repository(tmp_path / "app", "acme/till")
    said(app)
    git(app, "remote", "set-url", "origin", "https://example.com/acme/store.git")
    meta = {"git": {"repository_url": "https://example.com/acme/till.git", "commit_hash": commit(app, cart="")}}
    Codex(tmp_path / "gone", meta=meta).person("ours").save()

    assert said(app) == ["ours"]


def test_the_sessions_that_built_a_template_are_not_those_of_its_clones(tmp_path, said):
    template = repository(tmp_path / "template")
    made = commit(template, cart="")
    Claude(tmp_path / "old").person("built it").shell("git commit -m x", f"[main {made}] x").save()
    for name in ("copy", "app"):
        git(tmp_path, "clone", "-q", template, name)
    git(tmp_path / "app", "remote", "set-url", "origin", "https://example.com/b/app.git")

    assert (said(tmp_path / "app"), said(tmp_path / "copy")) == ([], ["built it"])
