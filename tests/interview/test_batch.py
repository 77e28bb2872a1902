"""Which sessions a batch holds, what it says of them, and what closing it does."""

import errno
import json
import subprocess
from datetime import datetime

import pytest

from agent_retro.base.projects import find_project
from agent_retro.base.waiting import waiting_sessions
from agent_retro.interview import batches
from tests.builders import Claude
from tests.hooks.client import Hooks


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


def worthy(folder):
    session = Hooks(folder).work()
    session.stop()
    return session


def ids(result):
    return [session["id"] for session in result.json["sessions"]]


def ledger(project):
    return (find_project(project).data / "interviews.jsonl").read_text()


@pytest.fixture
def current(hooks, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", hooks.session)
    return hooks


def test_a_batch_holds_the_current_session_and_this_project_s_worthy_ones(retro, project, home, current, clock):
    earlier = worthy(project)
    worthy(home)
    Hooks(project).edit("slight.py").stop()
    clock.wait(days=1)
    current.edit("new.py", tool="Write")
    clock.wait(minutes=3)
    current.shell("ls")

    old, new = retro("batch", "--json").json["sessions"]

    assert (old["id"], old["date"], old["edits"], old["current"]) == (earlier.session, "2026-03-02", 3, False)
    assert (old["files"], old["reasons"]) == (["cart.py", "tax.py"], ["3 edits across 2 files"])
    assert (new["date"], new["writes"], new["shell_calls"], new["current"]) == ("2026-03-03", 1, 1, True)
    assert (datetime.fromisoformat(new["last"]) - datetime.fromisoformat(new["first"])).seconds in (180, 181)
    assert "Monday 2026-03-02, 09:00 to 09:00" in retro("batch").out


def test_the_latest_twelve_come_first_and_the_rest_stay_queued(retro, project, hooks, clock):
    sessions = [worthy(project).session for _ in range(14)]

    assert ids(retro("batch", "--json")) == sessions[2:]
    assert "2 more wait for the next time" in retro("batch").out
    retro("batch", "finish")
    assert ids(retro("batch", "--json")) == sessions[:2]


def test_git_speaks_of_the_current_tree_since_the_session_began(retro, project, current):
    current.start()
    current.edit("cart.py")
    (project / "cart.py").write_text("total = 0\n")
    git("add", ".")
    git("commit", "-m", "Add the cart")
    (project / "tax.py").touch()

    tree = retro("batch", "--json").json["tree"]

    assert [line.partition(" ")[2] for line in tree["log"]] == ["Add the cart"]
    assert tree["diff_stat"][0] == "cart.py | 1 +"
    assert tree["status"] == ["?? tax.py"]


def test_an_old_session_gets_no_log_or_diff(retro, project, hooks):
    worthy(project)
    (project / "cart.py").write_text("total = 0\n")
    git("add", ".")
    git("commit", "-m", "Add the cart")

    assert retro("batch", "--json").json["tree"] == {"status": [], "diff_stat": [], "log": []}


def test_outside_git_it_does_without(retro, home, hooks, monkeypatch):
    (home / "notes").mkdir()
    monkeypatch.chdir(home / "notes")
    session = worthy(home / "notes")

    result = retro("batch", "--json")

    assert (ids(result), result.json["tree"]) == ([session.session], None)


def test_a_quiet_session_can_be_skipped(retro, current):
    current.shell("ls")

    assert "Nothing was edited and nothing went wrong. `retro batch skip`" in retro("batch").out
    assert retro("batch", "skip", "--json").json["sessions"] == [current.session]
    assert "No session waits" in retro("batch").out


@pytest.mark.parametrize(("action", "outcome"), [("finish", "finished"), ("skip", "skipped")])
def test_closing_enters_exactly_the_snapshot_s_sessions(retro, project, hooks, clock, action, outcome):
    first = worthy(project)
    retro("batch")
    meanwhile = worthy(project)

    assert ids(retro("batch", "--json")) == [first.session]
    retro("batch", action)

    entry = json.loads(before := ledger(project))
    assert (list(entry["sessions"]), entry["outcome"], entry["date"]) == ([first.session], outcome, "2026-03-02")
    assert list(waiting_sessions(str(project))) == ids(retro("batch", "--json")) == [meanwhile.session]
    retro("batch", action)
    assert ledger(project).startswith(before) and ledger(project).count("\n") == 2


def test_work_after_the_snapshot_waits_for_the_next_interview(retro, project, hooks, clock):
    session = worthy(project)
    retro("batch")
    session.shell("git commit -m Later")
    retro("batch", "finish")

    [again] = retro("batch", "--json").json["sessions"]

    assert (again["edits"], again["commits"]) == (0, ["Later"])


def test_an_abandoned_interview_loses_nothing(retro, project, hooks, clock):
    first = worthy(project)
    retro("batch")
    clock.wait(days=1)
    second = worthy(project)
    assert ids(retro("batch", "--json")) == [first.session, second.session]

    retro("batch", "answer", 1, "Prices are in cents")
    clock.wait(days=1)
    third = worthy(project)
    assert retro("batch", "--json").json["questions"][0]["answered"]
    assert third.session in ids(retro("batch", "--new", "--json"))
    assert "Prices are in cents" in retro("messages").out


def test_a_closing_that_was_cut_short_is_completed_once(retro, project, hooks, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    worthy(project)
    retro("batch")
    with monkeypatch.context() as broken:
        broken.setattr(batches, "mark_processed", full)
        assert "No space left" in retro("batch", "finish", expect=1).err

    retro("batch", "finish")

    assert ledger(project).count("\n") == 1
    assert waiting_sessions(str(project)) == {}


def test_closing_with_no_batch_names_the_next_step(retro, project):
    assert "`retro batch` opens one" in retro("batch", "finish", expect=1).err


def test_a_ledger_from_a_newer_version_is_refused(retro, project):
    (find_project(project).make_data() / "interviews.jsonl").write_text('{"version": 2}\n')

    assert "Update retro" in retro("batch", expect=1).err


def test_without_the_plugin_the_last_week_s_transcripts_stand_in(retro, project):
    def work(**options):
        return Claude(project, **options).person("Fix the cart").edit("a.py").edit("a.py").edit("b.py").save()

    work(day=0)
    recent = work(day=20)
    work(day=21, headless=True)
    Claude(project, day=22).person("Look").shell("ls").save()

    assert ids(retro("batch", "--json")) == [recent.id]
    retro("batch", "finish")
    assert ids(retro("batch", "--json")) == []


def test_forgetting_a_session_takes_it_out_of_the_open_batch(retro, project, home, hooks):
    session = worthy(project)
    retro("batch")

    retro("forget", session.session)

    assert not [path for path in (home / "retro").rglob("*") if path.is_file() and b"cart.py" in path.read_bytes()]
