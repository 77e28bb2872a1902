"""`retro memory`, and compacting it."""

import os
import time
from datetime import UTC, datetime, timedelta

from agent_retro.base.memory_index import default_memory_folder
from tests.builders import Claude


def compact(shop):
    return shop.retro("memory", "compact", "--json").json


def approve(shop, plan):
    names = [proposal["id"] for proposal in plan["proposals"]]
    shop.retro("apply", *names)
    return names


def kinds(items):
    return [item["kind"] for item in items]


def test_it_names_what_never_loads_what_is_broken_and_what_is_unindexed(shop):
    shop.write(
        shop.memory / "MEMORY.md", "<!-- not counted -->\n- [Gone](gone.md) — lost\n- [Site](https://example.com)\n"
    )
    for number in range(200):
        shop.remember(f"n{number}", "x")
    shop.remember("hidden", "x", indexed=False)

    (index,) = shop.retro("memory", "--json").json["indexes"]

    assert [line["line"] for line in index["never_loaded"]] == [202, 203]
    assert index["broken_links"] == [{"line": 2, "target": "gone.md"}]
    assert [name.rpartition("/")[2] for name in index["unindexed"]] == ["hidden.md"]
    assert "202 of 200 lines" in shop.retro("memory").out


def test_native_memory_counts_characters_and_a_role_counts_bytes(shop):
    for folder in (shop.memory, shop.project / ".agents/memory/qa"):
        shop.write(folder / "MEMORY.md", ("語" * 120 + "\n") * 100)

    native, role = shop.retro("memory", "--json").json["indexes"]

    assert (native["over_budget"], role["never_loaded"][0]["line"]) == (False, 91)


def test_memory_left_under_the_projects_old_name_is_pointed_out(shop, monkeypatch):
    shop.remember("tabs", "Use tabs.")
    shop.retro("memory")
    monkeypatch.chdir(shop.project.parent)
    moved = shop.project.rename(shop.project.with_name("store"))
    monkeypatch.chdir(moved)

    assert f"move {default_memory_folder(str(shop.project))} to" in shop.retro("memory").out


def test_a_sound_memory_is_left_alone(shop):
    shop.remember("board", "The board is at example.com/board.", kind="reference")

    assert "nothing to compact" in shop.retro("memory", "compact").out


def test_a_long_line_is_shortened_after_its_detail_has_moved(shop):
    detail = "Migrations run in a transaction, so an index is built in a file of its own; " * 3 + "ask first."
    entry = shop.remember("migrations", "Build indexes in their own migration.", cue=detail)
    before = shop.files()

    plan = compact(shop)
    assert shop.files() == before
    names = approve(shop, plan)

    assert shop.index == ["- [migrations](migrations.md) — Build indexes in their own migration."]
    assert detail in shop.read(entry)
    shop.retro("undo", *names)
    assert shop.files() == before


def test_look_up_facts_are_demoted_until_there_is_room_and_it_is_measured_again(shop):
    for number in range(210):
        shop.remember(f"n{number}", f"Fact {number}", kind="reference" if number % 2 else "feedback")

    plan = compact(shop)
    out = shop.retro("apply", plan["proposals"][0]["id"]).out

    assert (kinds(plan["proposals"]), plan["indexes"][0]["after"]["lines"]) == (["demote"], 160)
    assert "160 of 200 lines" in out
    assert all(any(f"(n{number}.md)" in line for line in shop.index) for number in range(0, 210, 2))
    assert len(list(shop.memory.glob("n*.md"))) == 210


def test_corrections_are_demoted_only_by_judgment(shop):
    for number in range(205):
        shop.remember(f"n{number}", f"Rule {number}")

    plan = compact(shop)

    assert (plan["proposals"], kinds(plan["candidates"])) == ([], ["demote"])


def test_duplicates_merge_into_one_entry_that_carries_the_count(shop):
    kept = shop.remember("lint", "Run the linter before each commit.")
    shop.remember("lint-again", "Always run the linter before committing", body="CI rejects unsorted imports.")
    approve(shop, compact(shop))
    shop.remember("lint-thrice", "Run the linter before you commit.")
    approve(shop, compact(shop))

    assert len(shop.index) == 1
    assert sorted(path.name for path in shop.memory.iterdir()) == ["MEMORY.md", "lint.md"]
    assert "CI rejects unsorted imports." in shop.read(kept)
    assert shop.read(kept).count("**Recorded:**") == shop.read(kept).count("**Recorded:** 3 times") == 1


def test_likeness_alone_never_merges(shop):
    shop.remember("squash", "Always squash commits on merge.")
    shop.remember("no-squash", "Never squash commits on merge.")
    shop.remember("go", "Indent source files with hard tabs in Go.")
    shop.remember("make", "Indent source files with hard tabs in Make.")

    plan = compact(shop)

    assert plan["proposals"] == []
    assert ["contradict" in candidate["question"] for candidate in plan["candidates"]] == [True, False]


def test_an_entry_goes_only_if_the_repository_really_contradicts_it(shop):
    deleted, moved = shop.write("tools/seed.sh", "a"), shop.write("tools/lint.sh", "b")
    shop.commit()
    deleted.unlink()
    moved.rename(shop.project / "lint.sh")
    shop.commit()
    shop.remember("seed", "Fill the database with `tools/seed.sh`.")
    shop.remember("lint", "Check style with `tools/lint.sh`.")
    shop.remember("output", "The bundle lands in `dist/app.js`.")
    shop.remember("history", "`tools/seed.sh` was removed in March.")

    plan = compact(shop)
    approve(shop, plan)

    assert sorted(path.stem for path in shop.memory.iterdir()) == ["MEMORY", "history", "lint", "output"]
    assert plan["candidates"][0]["places"][0].endswith("lint.md")


def test_an_entry_that_no_session_has_read_for_months_is_deleted(shop):
    entries = [shop.remember(name, f"About {name}", kind="reference") for name in ("unread", "consulted")]
    for entry in [*entries, shop.remember("rule", "Use tabs.")]:
        os.utime(entry, (time.time() - 300 * 86400,) * 2)
    for days in (200, 150, 100, 50, 20, 10):
        session = Claude(shop.project, start=datetime.now(UTC) - timedelta(days)).person("Go on")
        session.read(str(entries[1]) if days == 20 else "README.md").save()

    plan = compact(shop)

    assert [proposal["reason"].partition(":")[0] for proposal in plan["proposals"]] == ["Delete unread.md"]
    assert plan["candidates"][0]["places"][0].endswith("rule.md")


def test_an_entry_that_sessions_tripped_over_is_promoted_at_the_cost_of_another(shop):
    for number in range(200):
        shop.remember(f"n{number}", f"Rule {number}", kind="project" if number == 9 else "feedback")
    entry = shop.remember("docker", "The docker daemon needs `colima start` first.", indexed=False)
    browsed = shop.remember("fonts", "Fonts come from the design kit.", indexed=False)
    for day in (1, 2):
        session = Claude(shop.project, day=day).person("Start the database")
        session.shell("docker compose up", "Cannot connect to the Docker daemon", code=1)
        session.read(str(entry)).read(str(browsed)).save()

    plan = compact(shop)
    approve(shop, plan)

    (proposal,) = plan["proposals"]
    assert (proposal["kind"], len(proposal["evidence"])) == ("promote", 2)
    assert "(n9.md)" in proposal["notes"][0]
    assert (len(shop.index), shop.index[-1].partition(" — ")[0]) == (200, "- [docker](docker.md)")


def test_daily_logs_are_never_touched_and_a_dismissal_holds(shop):
    shop.write(".agents/memory/qa/MEMORY.md", "- [Today](2026-03-01.md) — " + "word " * 40 + "\n- [Gone](gone.md)\n")
    for name in ("2026-03-01.md", "2026-03-02.md"):
        shop.write(f".agents/memory/qa/{name}", "Tested the cart.\n")

    (proposal,) = compact(shop)["proposals"]
    shop.retro("dismiss", proposal["id"])

    assert proposal["files"] == [".agents/memory/qa/MEMORY.md"]
    assert compact(shop)["proposals"] == []


def test_an_agent_that_never_ran_here_is_left_out_and_an_empty_file_is_named(shop):
    shop.write("CLAUDE.md", "- Use pnpm.\n")
    shop.write("GEMINI.md", "")

    shown = shop.retro("memory").out

    assert "Claude Code starts" in shown and "Copilot" not in shown
    assert "GEMINI.md is empty." in shown
