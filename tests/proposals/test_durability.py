"""Real processes: several at once, killed at every step of a write, and short of disk."""

import errno
import itertools
import os
import signal
import subprocess
import sys
import warnings

import pytest

from agent_retro.cli.main import run
from tests.proposals.workshop import LESSON

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks the test's own process")

WRITING_CALLS = ("open", "mkdir", "link", "fsync", "replace", "unlink")
EDITS = [
    {"file": "CLAUDE.md", "line": 1, "move_to": ".claude/rules/style.md"},
    {"file": "docs/old.md", "delete": True},
]


def in_child(arguments, prepare):
    """Run retro in a forked process, and return its exit code, or minus the signal that ended it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if not child:
        code = 70
        try:
            prepare()
            code = run(arguments)
        finally:
            os._exit(code)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def break_at(patch, step, fault):
    """Call `fault` before that one of the calls that change the disk."""
    counter = itertools.count()

    def breaking(real):
        def call(*arguments, **options):
            if next(counter) == step:
                fault()
            return real(*arguments, **options)

        return call

    for name in WRITING_CALLS:
        patch.setattr(os, name, breaking(getattr(os, name)))
    return counter


def state(shop, name):
    return shop.retro("review", name, "--json").json["proposals"][0]["state"]


@pytest.fixture
def change(shop):
    """A proposal that edits, creates and deletes a file, with the files before and after it."""
    shop.write("CLAUDE.md", "- Use tabs.\n- Keep it short.\n")
    shop.write("docs/old.md", "Old.\n")
    old = shop.files()
    name = shop.apply(edits=EDITS)["id"]
    new = shop.files()
    shop.retro("undo", name)
    return name, old, new


@pytest.mark.parametrize(("command", "opposite"), [("apply", "undo"), ("undo", "apply")])
def test_after_a_kill_at_any_step_the_files_are_all_old_or_all_new(shop, change, monkeypatch, command, opposite):
    name, old, new = change
    outcomes = set()
    for step in itertools.count():
        shop.retro(opposite, name, expect=None)

        def prepare(step=step):
            break_at(monkeypatch, step, lambda: os.kill(os.getpid(), signal.SIGKILL))

        code = in_child([command, name], prepare)
        torn = shop.files()
        assert all(torn.get(path) in (old.get(path), new.get(path)) for path in old.keys() | new.keys())

        outcome = state(shop, name)
        files = {path: content for path, content in shop.files().items() if content is not None}
        assert files == {path: text for path, text in (new if outcome == "applied" else old).items() if text}
        outcomes.add(outcome)
        if code != -signal.SIGKILL:
            break

    assert (code, outcomes) == (0, {"applied", "undone"})
    assert step > 15


def test_a_hand_edit_after_a_kill_survives_the_recovery(shop, change, monkeypatch):
    name, _, _ = change
    real = os.replace

    def die_after_the_first_file(source, target):
        real(source, target)
        if str(target).endswith("CLAUDE.md"):
            os.kill(os.getpid(), signal.SIGKILL)

    in_child(["apply", name], lambda: monkeypatch.setattr(os, "replace", die_after_the_first_file))
    shop.write("CLAUDE.md", "Mine.\n")

    assert state(shop, name) == "undone"
    assert shop.read("CLAUDE.md") == "Mine.\n"


def test_a_write_refused_at_any_step_stays_pending_and_whole(shop, change, monkeypatch):
    name, old, new = change
    faults = itertools.cycle([(errno.EROFS, "allowWrite"), (errno.ENOSPC, "run `retro apply")])

    for step, (number, advice) in enumerate(faults):

        def refuse(number=number):
            raise OSError(number, os.strerror(number))

        with monkeypatch.context() as patch:
            counter = break_at(patch, step, refuse)
            result = shop.retro("apply", name, expect=None)
        if result.code:
            assert advice in result.err
            assert (shop.files(), state(shop, name)) == (old, "undone")
        else:
            assert (state(shop, name), shop.files()) == ("applied", new)
            shop.retro("undo", name)
        if next(counter) <= step:
            break

    assert step > 15


def test_a_disk_that_fills_within_a_file_changes_nothing(shop):
    import resource

    shop.write("CLAUDE.md", "Some words.\n" * 2000)
    name, before = shop.propose()["id"], shop.files()

    assert in_child(["apply", name], lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))) == 1
    assert shop.files() == before
    shop.retro("apply", name)
    assert LESSON in shop.read("CLAUDE.md")


def test_eight_commands_at_once_lose_no_decision(shop):
    shop.write("CLAUDE.md", "# Shop\n")
    names = [
        shop.propose(lesson=f"Use port {number}.", target="memory" if number % 2 else "instructions")["id"]
        for number in range(7)
    ]
    commands = [*(["apply", name] for name in names[:6]), ["dismiss", names[6]], ["apply", names[0]]]

    started = [
        subprocess.Popen([sys.executable, "-m", "agent_retro", *command], stdout=subprocess.DEVNULL)
        for command in commands
    ]

    assert sorted(process.wait() for process in started) == [0] * 7 + [1]
    written = shop.read("CLAUDE.md") + "\n".join(shop.index)
    assert [written.count(f"Use port {number}.") for number in range(7)] == [1] * 6 + [0]
    assert [state(shop, name) for name in names] == ["applied"] * 6 + ["dismissed"]
