"""Dismissals, the report and the watermark."""

import json
import time
from pathlib import Path

import pytest

from tests.builders import Claude

SCOUT = ".agents/memory/scout/.last-retrospective"


def stumble(shop, day):
    session = Claude(shop.project, day=day).person(f"Task {day}")
    session.shell("pytest tests", "ModuleNotFoundError: No module named 'shop'", code=2)
    return session.shell("uv run pytest tests", "3 passed").save()


def shown(shop, *flags):
    return shop.retro("findings", "--json", *flags).json["findings"]


@pytest.fixture
def sessions(shop):
    return [stumble(shop, day) for day in (1, 2, 3)]


def test_a_dismissed_finding_returns_only_with_substantially_new_evidence(shop, sessions):
    shop.retro("dismiss", shown(shop)[0]["id"], "--reason", "Fixed upstream.")

    for day in (-5, 4, 5):
        stumble(shop, day)
        assert shown(shop, "--all") == []
    stumble(shop, 6)

    assert len(shown(shop)[0]["sessions"]) == 7


def test_dismissing_a_proposal_puts_its_finding_away_until_it_is_restored(shop, sessions):
    name = shown(shop)[0]["id"]
    shop.retro("dismiss", shop.retro("propose", name, "--json").json["id"])
    assert shown(shop) == []

    shop.retro("dismiss", "--restore", name)

    assert shown(shop)[0]["id"] == name


def test_after_finish_a_finding_needs_new_evidence_and_still_counts_the_old(shop, sessions):
    shop.apply()

    assert shop.retro("finish", "--json").json["advanced"]
    assert (shown(shop), len(shown(shop, "--all"))) == ([], 1)

    stumble(shop, -10)
    assert len(shown(shop)[0]["sessions"]) == 4


def test_undoing_a_fix_after_finish_brings_its_finding_back(shop, sessions):
    name = shown(shop)[0]["id"]
    shop.retro("apply", shop.retro("propose", name, "--json").json["id"])
    shop.retro("finish")
    assert shown(shop) == []

    shop.retro("undo", name)

    assert [finding["id"] for finding in shown(shop)] == [name]


def test_a_resumed_session_is_new_again(shop, sessions):
    shop.apply()
    shop.retro("finish")

    sessions[0].person("And once more").save()

    assert len(shown(shop)) == 1


def test_a_dry_run_writes_nothing(shop, sessions, home):
    shop.apply()

    assert "## Applied" in shop.retro("finish", "--dry-run").out
    assert (len(shown(shop)), list(home.rglob("retrospectives"))) == (1, [])


@pytest.mark.parametrize("decision", ["dismiss", "undo"])
def test_with_nothing_applied_the_watermark_stays(shop, sessions, decision):
    shop.retro(decision, (shop.apply() if decision == "undo" else shop.propose())["id"])

    assert shop.retro("finish", "--json").json["held_back"] == "nothing was applied"
    assert len(shown(shop)) == 1


def test_pasted_text_never_advances_the_watermark(shop, sessions, tmp_path):
    pasted = shop.write(tmp_path / "chat.txt", "User: no, we install everything with pnpm\nAssistant: Understood.\n")
    message = shop.retro("messages", "--from", pasted, "--json").json["messages"][0]
    shop.apply(evidence=[{**shop.cite(), "session": message["session"], "step": message["step"]}])

    finished = shop.retro("finish", "--json").json

    assert (finished["advanced"], len(shown(shop))) == (False, 1)
    assert "pasted text" in finished["text"]


def test_a_report_that_cannot_be_written_leaves_the_watermark(shop, sessions):
    shop.apply()
    shop.write(".agents/retrospectives", "A file is in the way.")

    assert "Nothing was changed" in shop.retro("finish", expect=1).err
    assert len(shown(shop)) == 1


def test_the_report_says_what_happened_and_overwrites_none(shop, sessions, home):
    applied, waiting = shop.apply(), shop.propose(lesson="Lint with biome.")

    first = Path(shop.retro("finish", "--json").json["report"])
    text = first.read_text()
    second = Path(shop.retro("finish", "--json").json["report"])

    assert first.is_relative_to(home / "retro")
    assert [first.name, second.name] == [time.strftime("%Y-%m-%d.md"), time.strftime("%Y-%m-%d-2.md")]
    assert first.read_text() == text
    assert text.index("analysed: 4") < text.index("pytest") < text.index(applied["id"]) < text.index(waiting["id"])
    assert not (shop.project / ".agents").exists()


def test_the_report_says_why_something_waits(shop, sessions):
    finding, proposal = shown(shop)[0]["id"], shop.propose()["id"]

    text = shop.retro("finish", "--dry-run", "--defer", finding, "New linter.", "--defer", proposal, "Ask first.").out

    assert f"- {finding} — New linter." in text
    assert "pnpm. — Ask first." in text
    assert "cannot be deferred" in shop.retro("finish", "--defer", "f-000", "Later.", expect=1).err


def test_a_teams_report_holds_nothing_personal(shop, sessions):
    shop.write(".agents/workflow.md", "")
    shop.apply(target="memory")
    shop.retro("dismiss", shown(shop)[0]["id"], "--reason", "Only in /home/mira/shop <img src=x>")

    shop.retro("finish")

    text = shop.read(time.strftime(".agents/retrospectives/%Y-%m-%d.md"))
    assert "a personal lesson" in text
    assert "Only in ~/shop \\<img" in text
    assert "pnpm" not in text


def test_the_scouts_mark_is_read_and_merged(shop, sessions):
    mark = {
        "lastRun": "2026-04-01T00:00:00.000Z",
        "analyzed": ["theirs", *(session.id for session in sessions)],
        "by": "x",
    }
    shop.write(SCOUT, json.dumps(mark))
    assert shown(shop) == []

    shop.apply()
    shop.retro("finish")

    merged = json.loads(shop.read(SCOUT))
    assert merged["analyzed"] == [*mark["analyzed"], shop.session.id]
    assert (merged["by"], merged["lastRun"] > mark["lastRun"]) == ("x", True)


def test_a_broken_scouts_mark_hides_nothing_and_is_not_overwritten(shop, sessions):
    shop.write(SCOUT, "<<<<<<< HEAD\n{}")
    shop.apply()

    assert len(shown(shop)) == 1
    assert "cannot be understood" in shop.retro("finish", expect=1).err
    assert shop.read(SCOUT) == "<<<<<<< HEAD\n{}"
