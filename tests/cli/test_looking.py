"""sessions, messages, show and search."""

import sys

import pytest

from tests.builders import Claude, Codex


@pytest.fixture
def session(project):
    built = Claude(project).person("テストを先に書いてください").agent("Writing.").shell("make", "FAIL: Cart", code=2)
    return built.edit("cart.py").agent("Done.").person('100% of (these) "fail"').save()


def test_messages_cite_their_file_and_line(session, retro):
    for message in retro("messages", "--json").json["messages"]:
        record = session.records[message["line"] - 1]
        assert (message["file"], message["text"]) == (str(session.path), record["message"]["content"])


def test_sessions_give_tokens_and_time_by_day_and_model(project, retro):
    Claude(project).agent("One", tokens=7).wait(days=1).agent("Two", tokens=20).save()
    Codex(project, day=1).person("Go").agent("Gone", tokens=300).save()

    listed = retro("sessions", "--json").json

    days = [(day["day"], day["sessions"], day["output_tokens"], day["active_seconds"]) for day in listed["days"]]
    assert days == [("2026-03-02", 1, 7, 0), ("2026-03-03", 2, 320, 305)]
    assert [(row["model"], row["output_tokens"]) for row in listed["models"]] == [("model-b", 300), ("model-a", 27)]
    assert "2026-03-02" not in retro("sessions", "--by", "day", "--since", "2026-03-03").out


def test_a_week_counts_each_session_once_and_the_rows_have_a_total(project, retro):
    Claude(project).agent("One", tokens=7).wait(days=1).agent("Two", tokens=20).save()
    Claude(project, day=7).agent("Three", tokens=9000).save()

    listed = retro("sessions", "--json").json
    rows = [line.split() for line in retro("sessions", "--by", "week", "--sort", "tokens").out.splitlines()]

    weeks = [(week["week"], week["sessions"], week["output_tokens"]) for week in listed["weeks"]]
    assert weeks == [("2026-03-02", 1, 27), ("2026-03-09", 1, 9000)]
    assert [(row[0], row[1], row[-1]) for row in rows[1:4]] == [
        ("2026-03-09", "1", "9,000"),
        ("2026-03-02", "1", "27"),
        ("total", "2", "9,027"),
    ]


def test_the_session_with_the_most_tokens_comes_first_and_input_counts(project, retro):
    Claude(project).agent("Brief", tokens=50).save()
    reading = Claude(project, day=1)
    for _ in range(20):
        reading.agent("Reading", tokens=1)
    reading.save()

    heading, first, total, *_ = retro("sessions", "--sort", "tokens", "--limit", 1).out.splitlines()

    assert "input" in heading.split()
    assert first.startswith(reading.id[:8])
    assert total.split()[-3:] == ["70", "2", "sessions"]


def test_show_opens_the_steps_around_a_citation(session, retro):
    around = retro("show", f"{session.id[:8]}:3", "--context", "1", "--json").json["steps"]
    page = retro("show", f"{session.id[:8]}:3-4").out

    assert [step["step"] for step in around] == [2, 3, 4]
    assert "FAIL: Cart" in page and "cart.py" in page and "Done." not in page


def test_show_outlines_a_long_session_and_keeps_what_people_wrote(project, retro):
    long = Claude(project)
    for number in range(200):
        long.read(f"file{number}.py")
    long.person("The last word").save()

    page = retro("show", long.id).out

    assert "The last word" in page and "120 of 201 steps" in page


def test_show_names_what_is_wrong_with_an_id(project, retro):
    for name in ("abc1", "abc2"):
        Claude(project, id=name).person(name).save()

    assert "abc1" in retro("show", "abc", expect=1).err
    assert "no session 'zzz'" in retro("show", "zzz", expect=1).err
    assert "has no step 9" in retro("show", "abc1:9", expect=1).err
    assert "no finding f-000000" in retro("show", "f-000000", expect=1).err


@pytest.mark.parametrize(
    ("terms", "found"),
    [
        (["先に"], [1]),
        (["ﾃｽﾄ"], [1]),
        (["fail"], [6, 3]),
        (["fail", "cart"], [3]),
        (['% of (these) "'], [6]),
        (["f_il"], []),
        (["fail", "--kind", "call"], [3]),
    ],
)
def test_search_takes_plain_text_in_any_script(session, retro, terms, found):
    assert [match["step"] for match in retro("search", *terms, "--json").json["matches"]] == found


@pytest.mark.parametrize("command", [["messages"], ["sessions"], ["search", "red"], ["show", "s"], ["show", "s:1"]])
def test_control_characters_are_made_harmless(project, retro, command):
    Claude(project, id="s").person("\x1b[31mred\x1b]0;title\x07\x08\x9b\u202e").save()

    for output in (retro(*command).out, retro(*command, "--json").out):
        assert "red" in output or command == ["sessions"]
        assert not set(output) & set("\x1b\x07\x08\x9b\u202e")


def test_colour_needs_a_terminal_and_yields_to_no_color(session, retro, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[" not in retro("messages").out

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[" in retro("messages").out

    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in retro("messages").out


@pytest.mark.parametrize(("typed", "meant"), [("lesson", "lessons"), ("help", "--help"), ("version", "--version")])
def test_a_mistyped_command_gets_a_suggestion(retro, typed, meant):
    assert f"Did you mean `retro {meant}`?" in retro(typed, expect=2).err


def test_failed_calls_are_listed_for_the_project_or_one_session(project, retro):
    first = Claude(project).person("Go").shell("yq .a x.yml", "sh: 1: yq: not found", code=127).shell("ls").save()
    Claude(project, day=1).person("Go").edit("a.py").shell("pytest | tail", "FAILED a.py::t\n1 failed in 0.1s").save()

    listed = retro("failures", "--json").json["failures"]

    assert [(row["step"], row["hidden"], row["routine"]) for row in listed] == [(2, False, False), (3, True, True)]
    assert retro("failures", "--no-routine").out == retro("failures", "--session", first.id[:8]).out
    assert "yq .a x.yml … sh: 1: yq: not found" in retro("failures", "--no-routine").out
