"""Any trigger is either refused with its cause, or matches anything without fault."""

import contextlib
import fnmatch
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.base.errors import RetroError
from agent_retro.base.paths import from_top
from agent_retro.shell import parse
from agent_retro.triggers import matching
from agent_retro.triggers.derivation import command_pattern, describe_trigger
from agent_retro.triggers.model import Act
from agent_retro.triggers.parsing import MAX_TEXT, MAX_VALUES, parse_trigger
from agent_retro.triggers.wildcards import fits, path_fits

PIECES = ["git", "stash", "push", "rm", "cat", "cd", "sed -i", "sudo", "bash -c", "uv run", "python -m", "a.py", "src"]
PIECES += ["src/a.py", "./", "..", "-rf", "--force", "-n", "x=1", "*", "**", "&&", "|", ";", ">", "'", '"', "\\", "$("]
PIECES += [")", "\n", "é", "GIT.exe", "$'", "~/"]
lines = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", " ", ""])), min_size=1, max_size=6).map(
    lambda pairs: "".join(map("".join, pairs))
)
KEYS = ["command", "read", "edit", "path", "added", "error", "output", "tool", "says"]
values = lines | st.lists(lines, max_size=2)
patterns = st.dictionaries(st.sampled_from(KEYS), values, min_size=1, max_size=2)
nested = st.dictionaries(st.sampled_from(["unless", "chance", "needs", "since", "after"]), patterns, max_size=2)
junk = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5) | lines,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from([*KEYS, "unless", "needs", "since", "purpose", "outcome", "x"]), inner, max_size=3
        )
    ),
    max_leaves=8,
)


def shell(line):
    return Act("shell", line, cwd="/top/src", locate=lambda path: from_top(path, "/top/src", ("/top",)), outcome="ok")


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("git stash", "must be a table"),
        ({}, "describes nothing"),
        ({"comand": "x"}, "Did you mean `command`?"),
        ({"command": 3}, "`trigger.command` must be text"),
        ({"command": [" "]}, "not empty"),
        ({"command": "# a remark"}, "names no program"),
        ({"purpose": "linting"}, "There are: test, lint"),
        ({"command": "x", "says": "y"}, "can never hold"),
        ({"command": "x", "since": {"edit": "**"}}, "there is no `needs`"),
        ({"command": "x", "needs": "lint"}, "`trigger.needs` must be a table"),
        ({"command": "x", "unless": {"command": "y", "unless": {"command": "z"}}}, "no key 'unless'"),
        ({"added": "x" * (MAX_TEXT + 1)}, "over the limit"),
        ({"added": ["x"] * (MAX_VALUES + 1)}, "past its limit"),
    ],
)
def test_a_fault_is_named(written, cause):
    with pytest.raises(RetroError) as raised:
        parse_trigger(written, "rule.toml")

    assert str(raised.value).startswith("rule.toml: ") and cause in str(raised.value)


@given(junk | st.builds(dict.__or__, patterns, nested), lines)
def test_whatever_is_accepted_can_be_matched_and_described(written, line):
    with contextlib.suppress(RetroError):
        watch = matching.Watch(parse_trigger(written))
        assert describe_trigger(written)
        for act in (shell(line), Act("edit", path=line, added=line, outcome="ok"), Act("message", line)):
            judgment = watch.judge(act)
            watch.note(watch.marks(act))
            assert judgment.chance or not judgment.mistake


@given(st.sampled_from(["command", "read", "edit", "path"]), lines, lines, lines)
def test_the_cues_never_hide_a_match(key, pattern, start, end):
    with contextlib.suppress(RetroError):
        mistake = parse_trigger({key: pattern}).mistake
        for line in (start, pattern, f"{start} {pattern} {end}", f"cat {pattern} > {pattern}"):
            with mock.patch.object(matching, "may_fit", return_value=True):
                unfiltered = matching.holds(mistake, shell(line))
            assert matching.holds(mistake, shell(line)) == unfiltered


@pytest.mark.parametrize("line", ["uv run pytest -q", "git -C x stash pop", "python3 tools/gen.py a", "bash bin/test"])
def test_a_derived_pattern_fits_the_command_that_it_came_from(line):
    trigger = parse_trigger({"command": command_pattern(parse(line)[0])})

    assert matching.holds(trigger.mistake, shell(line))


@given(st.text("ab*", max_size=8), st.text("ab", max_size=8))
def test_a_wildcard_means_what_it_does_in_a_shell(glob, text):
    assert fits(glob, text) == fnmatch.fnmatchcase(text, glob)


def test_patterns_that_would_hang_a_backtracking_matcher_are_answered():
    assert not fits("*a" * 499 + "*b", "a" * 1_000_000)
    assert not path_fits("**/a/" * 199 + "b", "a/" * 250 + "c")
    assert not matching.holds(
        parse_trigger({"command": "x " + "*a " * 300 + "b"}).mistake, shell("x b" + " a" * 20_000)
    )
