"""From findings to fixes in one `retro review`."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from types import SimpleNamespace

import pytest

from tests.builders import FIRST_DAY, Codex
from tests.clients.isolation import missing
from tests.clients.terminal import Terminal
from tests.hooks.client import Hooks
from tests.judge.judged import LESSON, TITLE, Judge, cited, said, wish, write_history
from tests.judge.test_backends import configure, server  # noqa: F401

NAMES = ("cart", "price", "stock", "mail", "tax")


@pytest.fixture
def five(daily, shop):
    """Five files that agents look for in the wrong place, and a team's file to say so in."""

    def work(session, _):
        for name in NAMES:
            session.read(f"{name}/{name}.py", missing=True).read(f"{name}_lib/{name}.py")

    for name in NAMES:
        shop.write(f"{name}_lib/{name}.py", "")
    shop.write("CLAUDE.md", "# Shop\n")
    daily(work, range(5))
    return [finding["id"] for finding in shop.retro("--json").json["findings"]]


@pytest.fixture
def terminal(project):
    """A `retro` command as its own process, in a tmux server of its own."""
    if not shutil.which("tmux"):
        missing("tmux is not installed.")
    with tempfile.TemporaryDirectory() as sockets:  # a socket's path has to be short
        environment = {**os.environ, "TMUX_TMPDIR": sockets, "TMUX": "", "PYTHONPATH": os.pathsep.join(sys.path)}

        def run(*command, check=True):
            return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=check)

        def start(*arguments):
            command = shlex.join([sys.executable, "-m", "agent_retro", *arguments]) + "; echo exit $?; read -r _"
            opened.tmux("new-session", "-d", "-x", "80", "-y", "24", "-c", str(project), command)
            return opened

        opened = Terminal(SimpleNamespace(run=run))
        yield start
        opened.tmux("kill-server", check=False)


def answer(terminal, after, key):
    """Press a key once the question that follows this text waits for it."""
    terminal.wait_for(after)
    while not terminal.screen().endswith("[?] help"):
        time.sleep(0.05)
    time.sleep(0.3)
    terminal.press(key)


def states(shop):
    return [proposal["state"] for proposal in shop.retro("review", "--list", "--json").json["proposals"]]


def test_five_fixes_are_one_command_and_five_keys_in_a_real_terminal(five, shop, terminal):
    screen = terminal("review")

    for position, key in enumerate("aagaa", 1):
        answer(screen, f"{position} of 5", key)

    changed = screen.wait_for("exit 0").partition("What changed")[2]
    assert changed.count("Approved p-") == 5 and "The retrospective is closed" in changed
    assert states(shop) == ["applied"] * 5
    assert [guard["state"] for guard in shop.retro("guard", "--json").json["guards"]] == ["active"]
    assert "Nothing waits" in shop.retro("review").out


def test_a_line_is_edited_in_place_and_ctrl_c_says_what_changed(five, shop, terminal):
    screen = terminal("review")

    answer(screen, "1 of 5", "e")
    screen.wait_for("One line: >")
    screen.tmux("send-keys", "C-u", "Look in the _lib folders.", "Enter")
    answer(screen, "+- Look in the _lib folders.", "a")
    answer(screen, "2 of 5", "C-c")

    changed = screen.wait_for("exit 130").partition("What changed")[2]
    assert "Look in the _lib folders." in changed and "closed" not in changed
    assert states(shop) == ["applied"]


def test_what_is_skipped_leaves_nothing_and_outlives_the_closing(five, shop, review):
    out = review("s", "a", "x", "q")

    assert "the 3 that you left for later" in out and states(shop) == ["applied"]
    assert [finding["id"] for finding in shop.retro("--json").json["findings"]] == [five[0], *five[3:]]
    assert "1 of 3" in review("q")


def test_without_a_terminal_it_shows_the_drafts_and_keeps_none(five, shop):
    out = shop.retro("review").out

    assert all(f"retro propose {name}" in out for name in five)
    assert states(shop) == [] and shop.read("CLAUDE.md") == "# Shop\n"


def test_a_report_goes_into_the_repository_only_on_a_yes(five, shop, review):
    shop.write(".agents/memory/README.md", "Roles.\n")
    reports = shop.project / ".agents" / "retrospectives"

    review("a", "q", "n")
    assert not reports.exists()
    review("a", "q", "y")
    assert len(list(reports.iterdir())) == 1


def test_any_id_names_the_same_fix(five, shop, review):
    assert f"retro review {five[1]}" in shop.retro("apply", five[1], expect=1).err

    assert "closed" not in review("a", names=[five[1]])

    name = shop.retro("review", five[1], "--json").json["proposals"][0]["id"]
    assert f"retro undo {name}" in shop.retro("show", name).out
    shop.retro("undo", five[1])
    assert states(shop) == ["undone"]


def write_early(shop, name, text):
    os.utime(shop.write(name, text), (FIRST_DAY.timestamp() - 86400,) * 2)


def test_an_ignored_rule_gets_a_guard_that_the_hook_enforces(shop, daily, review):
    write_early(shop, "CLAUDE.md", "- Never run `git stash`.\n")
    daily(lambda session, _: session.shell("git stash"), range(4))

    out = review("g")

    assert "[a]" not in out and shop.read("CLAUDE.md") == "- Never run `git stash`.\n"
    assert "git stash" in str(Hooks(shop.project).before("git stash"))
    assert "Nothing waits" in review()


def test_stale_rules_are_mended_one_after_another_as_their_lines_move(shop, review):
    shop.write("scripts/kept.sh", "")
    gone = "".join(f"- Run `scripts/{name}.sh` first.\n" for name in ("seed", "pack", "lint"))
    write_early(shop, "CLAUDE.md", f"{gone}- Be brief.\n")

    review("a", "x", "a")

    assert shop.read("CLAUDE.md") == "- Run `scripts/pack.sh` first.\n- Be brief.\n"
    assert "Nothing waits" in review()


def test_a_rule_that_was_stated_once_comes_last(five, shop, review, tmp_path):
    session = said(shop.project, "From now on, totals always go through the pricing table.", day=9)
    Judge(shop.retro, tmp_path).answer(wish(cited(session), standing=True))

    out = review(*"sssss", "a")

    assert out.index("6 of 6") < out.index("only once") < out.index(LESSON)
    assert states(shop) == ["applied"] and "1 of 5" in review("q")


def test_a_finding_without_a_draft_takes_the_users_words(shop, review):
    for day in range(4):
        said(shop.project, "No, never round the totals before the tax is added.", day)
    (finding,) = shop.retro("--json").json["findings"]

    review("e", "Round a total only after adding its tax.", "m", "1", "a", names=[finding["id"]])

    assert "- Round a total only after adding its tax." in shop.read("CLAUDE.md")


def test_a_waiting_guard_is_offered_also_by_its_name(shop, daily, review):
    daily(lambda session, _: session.shell("git stash"))
    shop.retro("guard", "propose", "--command", "git stash", "--reason", "Commit to a branch.")

    assert "fired 3 times" in review("s")
    review("g", names=["git-stash"])

    assert "Nothing waits" in review()


def test_a_personal_lesson_for_an_agent_without_memory_is_asked_for_its_place(shop, home, review):
    write_early(shop, "AGENTS.md", "- Always run `git stash` first.\n")
    for day in range(4):
        Codex(shop.project, day=day).person("Fix the cart.").shell("git stash").person(
            "No, never run `git stash`."
        ).save()
    (finding,) = shop.retro("--json").json["findings"]

    out = review("e", "Commit to a branch, and never run `git stash`.", "2", "a", names=[finding["id"]])

    assert "It has no file yet: [m]" in out and "--target" not in out and "not taken" not in out
    assert "[1] For the team: AGENTS.md" in out and "[2] For you, in all your projects" in out and "[3]" not in out
    assert "Commit to a branch" in (home / ".codex/AGENTS.md").read_text()


def test_an_approved_line_takes_the_place_of_its_draft_and_claims_no_success(five, shop, review):
    review("e", "Look in cart_lib, price_lib and the other _lib folders.", "m", "2", "a", names=[five[0]])

    shown = shop.retro("show", five[0]).out

    assert "covered: MEMORY.md:1 says so now" in shown and "Look in cart_lib" in shown and "Lesson" not in shown


def test_a_guard_is_not_said_to_act_without_the_plugin(five, review):
    offered, _, decided = review("g", names=[five[0]]).partition("[?] help")

    assert "they do nothing yet" in offered
    assert "will act once you install the plugin" in decided and "Guarded" not in decided


def test_a_rules_id_proposes_applies_and_undoes_its_fix(shop):
    shop.write("scripts/kept.sh", "")
    write_early(shop, "CLAUDE.md", "- Run `scripts/seed.sh` first.\n- Be brief.\n")
    name = shop.retro("rules", "--json").json["rules"][0]["id"]
    assert "not measurable: code cannot tell" in shop.retro("rules").out

    shop.retro("propose", name, "--dry-run")
    assert "no proposal yet" in shop.retro("apply", name, expect=1).err
    shop.retro("propose", name)
    shop.retro("apply", name)
    assert shop.read("CLAUDE.md") == "- Be brief.\n"
    shop.retro("undo", name)
    assert "seed.sh" in shop.read("CLAUDE.md")


def test_a_terminal_splits_no_word_and_a_long_command_is_still_one_line(home, terminal):
    (home / ".claude").mkdir(exist_ok=True)
    screen = terminal("doctor")
    screen.wait_for("exit 0")

    rows = screen.tmux("capture-pane", "-p", "-S", "-200")
    lines = screen.tmux("capture-pane", "-p", "-J", "-S", "-200").splitlines()

    assert {word for line in lines for word in line.split() if len(word) < 58} <= set(rows.split())
    (install,) = (line for line in lines if "claude plugin marketplace add" in line)
    assert len(install) > 80 and install.split()[-1] == "retro@retro"


@pytest.mark.parametrize(("typed", "sent"), [("y", True), ("", False)])
def test_the_judge_reads_only_after_a_yes_in_a_real_terminal(project, home, server, terminal, typed, sent):  # noqa: F811
    write_history(project)
    configure(home, f'[judge]\nbackend = "{server.url}"\n')
    screen = terminal()

    screen.wait_for(f"Send them, redacted, to {server.url}? [yes/no/always/never]")
    assert server.requests == []
    screen.tmux("send-keys", typed, "Enter")

    assert (TITLE in screen.wait_for("exit 0")) == bool(server.requests) == sent
