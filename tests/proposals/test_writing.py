"""Applying and undoing, around everything else that happens to the files."""

import os
import stat
import subprocess
import sys

import pytest

from tests.proposals.workshop import LESSON

RULES = "# Shop\n\n- The database code is in src/db.py.\n- Use tabs.\n- Keep functions short.\n"
MEND = {"edits": [{"file": "CLAUDE.md", "old": "src/db.py", "new": "src/store.py"}]}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")


@pytest.mark.parametrize("fields", [{}, MEND], ids=["addition", "edit"])
@pytest.mark.parametrize(
    ("encoding", "ending", "last"),
    [
        ("utf-8", "\r\n", "\r\n"),
        ("utf-8-sig", "\n", "\n"),
        ("utf-8", "\n", ""),
        ("utf-16", "\r\n", ""),
        ("cp1252", "\r", "\r"),
    ],
)
def test_a_file_keeps_the_way_it_was_saved(shop, fields, encoding, ending, last):
    def saved(text):
        return (("Café\n" + text).rstrip("\n").replace("\n", ending) + last).encode(encoding)

    path = shop.write("CLAUDE.md", saved(RULES))

    applied = shop.apply(**fields)
    assert path.read_bytes() == saved(
        RULES.replace("db.py", "store.py") if fields else f"{RULES}\n## Lessons\n\n- {LESSON}"
    )

    shop.retro("undo", applied["id"])
    assert path.read_bytes() == saved(RULES)


@posix
def test_a_link_stays_a_link_and_a_mode_stays(shop):
    shop.write("AGENTS.md", RULES).chmod(0o640)
    (shop.project / "CLAUDE.md").symlink_to("AGENTS.md")

    shop.apply(agents=["claude", "codex"])

    assert os.readlink("CLAUDE.md") == "AGENTS.md"
    assert stat.S_IMODE(os.stat("AGENTS.md").st_mode) == 0o640
    assert shop.read("AGENTS.md").count(LESSON) == 1


@posix
def test_a_file_with_a_second_name_is_not_split_in_two_unsaid(shop):
    os.link(shop.write("AGENTS.md", RULES), "CLAUDE.md")

    assert "hard link" in shop.refusal()


@pytest.mark.parametrize("fields", [{}, MEND], ids=["addition", "edit"])
def test_edits_by_hand_survive_apply_and_undo(shop, fields):
    shop.write("CLAUDE.md", RULES)
    proposal = shop.propose(**fields)

    shop.write("CLAUDE.md", "Read me first.  \r\n" + RULES)
    shop.retro("apply", proposal["id"])
    shop.write("CLAUDE.md", shop.read("CLAUDE.md").replace("tabs", "spaces"))
    shop.retro("undo", proposal["id"])

    assert shop.read("CLAUDE.md") == "Read me first.  \r\n" + RULES.replace("tabs", "spaces")


@pytest.mark.parametrize(("own", "heading"), [("My own paragraph.\n", ""), ("- My own lesson.\n", "\n## Lessons\n\n")])
def test_undo_leaves_its_heading_only_to_a_list_that_has_grown_under_it(shop, own, heading):
    shop.write("CLAUDE.md", RULES)
    applied = shop.apply()
    shop.write("CLAUDE.md", shop.read("CLAUDE.md") + own)

    shop.retro("undo", applied["id"])

    assert shop.read("CLAUDE.md") == RULES + heading + own


def test_an_edit_by_line_number_keeps_to_its_line_when_it_is_drafted_again(shop):
    shop.write("CLAUDE.md", RULES)
    proposal = shop.propose(edits=[{"file": "CLAUDE.md", "line": 4, "new": "- Use spaces."}])
    shop.write("CLAUDE.md", "Read me first.\n" + RULES)

    assert "-- Use tabs.\n+- Use spaces.\n" in shop.retro("propose", proposal["id"], "--json").json["diff"]


def test_a_line_reworded_by_hand_is_not_overwritten(shop):
    shop.write("CLAUDE.md", RULES)
    proposal = shop.propose(**MEND)
    shop.write("CLAUDE.md", RULES.replace("The database", "Our database"))
    before = shop.files()

    assert "edited in the meantime" in shop.retro("apply", proposal["id"], expect=1).err
    assert shop.files() == before


@pytest.mark.parametrize("target", ["instructions", "memory"])
def test_a_lesson_reworded_by_hand_is_not_taken_back(shop, target):
    applied = shop.apply(target=target)
    path = shop.project / os.path.expanduser(applied["files"][0])
    shop.write(path, shop.read(path).replace("with pnpm", "with pnpm 9"))
    before = shop.files()

    assert "edited in the meantime" in shop.retro("undo", applied["id"], expect=1).err
    assert shop.files() == before


@pytest.mark.parametrize("target", ["instructions", "memory"])
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2)])
def test_lessons_can_be_taken_back_in_any_order(shop, target, order):
    before = shop.files()
    names = [shop.apply(target=target, lesson=text)["id"] for text in (LESSON, "Lint with biome.", "Use Node 22.")]

    for position in order:
        shop.retro("undo", names[position])

    assert shop.files() == before


def test_lines_are_edited_moved_and_deleted_in_one_proposal(shop):
    shop.write("CLAUDE.md", RULES)
    before = shop.files()
    edits = [
        *MEND["edits"],
        {"file": "CLAUDE.md", "old": "Use tabs.", "move_to": ".claude/rules/style.md"},
        {"file": "CLAUDE.md", "line": 5, "delete": True},
    ]

    applied = shop.apply(lesson="", evidence=[], edits=edits)

    assert shop.read("CLAUDE.md") == "# Shop\n\n- The database code is in src/store.py.\n"
    assert shop.read(".claude/rules/style.md") == "- Use tabs.\n"
    shop.retro("undo", applied["id"])
    assert shop.files() == before


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"old": "src/data.py", "new": "x"}, "is not in CLAUDE.md"),
        ({"old": "- ", "new": "* "}, "stands 3 times"),
        ({"line": 40, "new": "x"}, "has no line 40"),
        ({"old": "tabs"}, "needs `new`"),
        ({"old": "tabs", "new": "tabs"}, "nothing to change"),
        ({"file": "setup.py", "old": "a", "new": "b"}, "no instruction file"),
        ({"file": "../outside.md", "old": "a", "new": "b"}, "out of the project"),
        ({"file": "~/notes.md", "old": "a", "new": "b"}, "outside the project"),
        ({"file": ".git/notes.md", "old": "a", "new": "b"}, "git's own folder"),
        ({"line": 4, "move_to": "docs/../../outside.md"}, "out of the project"),
        ({"file": ".agents/memory/qa/2026-03-01.md", "line": 1, "delete": True}, "daily log"),
    ],
)
def test_an_edit_that_is_unclear_or_out_of_bounds_is_refused(shop, edit, reason):
    shop.write("CLAUDE.md", RULES)
    shop.write(".agents/memory/qa/2026-03-01.md", "Tested the cart.\n")

    assert reason in shop.refusal(edits=[{"file": "CLAUDE.md", **edit}])


@posix
@pytest.mark.parametrize("destination", ["../outside.md", ".git/description"])
def test_a_link_that_leaves_the_project_is_refused_whenever_it_was_made(shop, destination):
    outside = shop.write(destination, "Not ours.\n")
    proposal = shop.propose()
    (shop.project / "CLAUDE.md").symlink_to(destination)

    assert "does not write there" in shop.refusal()
    assert "does not write there" in shop.retro("apply", proposal["id"], expect=1).err
    assert outside.read_text() == "Not ours.\n"


def test_an_import_from_outside_the_project_is_not_written(shop):
    outside = shop.write("../shared.md", "- Use tabs.\n")
    shop.write("CLAUDE.md", "@../shared.md\n")

    assert "outside the project" in shop.refusal(edits=[{"file": str(outside.resolve()), "line": 1, "new": "x"}])
    assert shop.propose()["files"] == ["CLAUDE.md"]


@posix
@pytest.mark.parametrize("make", [os.mkfifo, lambda name: os.symlink(name, name), os.mkdir])
def test_what_is_no_file_hangs_nothing(shop, make):
    make("CLAUDE.md")

    shop.retro("memory")
    assert "CLAUDE.md" in shop.refusal()


@pytest.mark.parametrize("unit", ["x" * 100, "\n"], ids=["bytes", "lines"])
def test_a_huge_instruction_file_is_skipped_and_said(shop, unit):
    shop.write("CLAUDE.md", unit * 30_000)

    assert "over the limit" in shop.retro("memory").out
    assert "over the limit" in shop.refusal()


def test_nothing_is_applied_twice_or_committed(shop):
    applied = shop.apply()

    assert "already applied" in shop.retro("apply", applied["id"], expect=1).err
    assert subprocess.check_output(["git", "status", "--short"], text=True) == "?? CLAUDE.md\n"


def test_a_wrong_name_stops_all_before_anything_is_written(shop):
    assert "no proposal p-zzz" in shop.retro("apply", shop.propose()["id"], "p-zzz", expect=1).err
    assert shop.files() == {}


def test_undo_in_another_worktree_goes_to_the_one_that_was_written(shop, tmp_path, monkeypatch):
    applied = shop.apply()
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "other"], check=True)
    monkeypatch.chdir(tmp_path / "other")

    shop.retro("undo", applied["id"])

    assert shop.files() == {}


@pytest.mark.parametrize(("content", "reason"), [('{"version": 9}', "Update retro"), ('{"vers', "damaged")])
def test_a_newer_or_damaged_proposal_is_refused_and_left_alone(shop, home, content, reason):
    name = shop.propose()["id"]
    path = shop.write(next(home.rglob(f"{name}.json")), content)

    assert reason in shop.retro("apply", name, expect=1).err
    assert path.read_text() == content
