"""A command that retro suggests can be pasted."""

import re
import shlex

import click
import pytest

from agent_retro.cli.main import NAMES
from agent_retro.cli.main import retro as program
from agent_retro.demo.stage import build_demo
from agent_retro.views.suggestions import SCOPED, carrying, suggesting
from tests.builders import Claude

SAID = "no, never run `retro finish` here: retro show f-1"


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """The options that read the demo's transcripts, from its project."""
    demo = build_demo(tmp_path / "old laptop")
    monkeypatch.chdir(demo.project)
    return ["--from", str(demo.home)]


def commands_in(text):
    return [quoted or listed for quoted, listed in re.findall(r"`(retro [^`]+)`|^  (retro .+?)  ", text, re.M)]


def test_the_list_of_commands_with_a_scope_is_true():
    commands = {name: program.get_command(None, name) for name in NAMES}
    for name, group in list(commands.items()):
        inner = group.commands if isinstance(group, click.Group) else {}
        commands |= {f"{name} {word}": command for word, command in inner.items()}
        commands[name] = inner.get("list", group)

    scoped = {
        name for name, command in commands.items() if {"sources", "since"} <= {each.name for each in command.params}
    }

    assert scoped == SCOPED


@pytest.mark.parametrize(
    ("text", "completed"),
    [
        ("`retro` or `retro --all`", "`retro --from 'a b' --since 7d` or `retro --from 'a b' --since 7d --all`"),
        ("  retro propose f-1 --lesson 'a  b'", "  retro propose f-1 --from 'a b' --since 7d --lesson 'a  b'"),
        ("Until then: retro guard approve x", "Until then: retro guard approve x --from 'a b'"),
        ("(retro lessons track f-1)", "(retro lessons track f-1 --from 'a b' --since 7d)"),
        ("`retro forget`, `retro apply p-1`, `retro batch skip`, `retro show --help`, `retro --from PATH`", None),
        ("retro reads it. They said “run `retro finish`”", None),
    ],
)
def test_only_commands_that_take_the_scope_get_it(text, completed):
    with carrying(["--from", "a b"], ["--since", "7d"]):
        assert suggesting(text) == (completed or text)


def test_every_suggestion_and_those_that_follow_from_it_can_be_pasted(retro, elsewhere):
    waiting = [shlex.join(["retro", name, *elsewhere]) for name in ("findings", "lessons", "guard", "skills", "rules")]
    done = set()
    while waiting:
        line = waiting.pop(0)
        if line not in done and not re.search(r"[A-Z]{2}|dismiss |undo |judge|doctor", line.replace(elsewhere[1], "")):
            done.add(line)
            shown = retro(*shlex.split(line)[1:])
            assert "No session is read here" not in shown.err, line
            waiting += commands_in(shown.out)

    assert {"show", "propose", "apply", "review", "guard"} <= {line.split()[1] for line in done}


def test_so_can_one_in_an_error_a_digest_or_a_report(retro, elsewhere, tmp_path):
    options = shlex.join(elsewhere)
    retro("report", *elsewhere, "--out", tmp_path / "mailed.html")

    assert f"`retro findings {options} --all`" in retro("show", "f-000000", *elsewhere, expect=1).err
    assert f"`retro show ID {options}`" in retro("digest", *elsewhere).out
    assert "old laptop" not in (tmp_path / "mailed.html").read_text(encoding="utf-8")
    assert "not read on this machine" in retro("--from", "tag:0123abcd", expect=3).err


def test_quotes_diffs_and_json_stay_as_they_are(retro, project):
    session = Claude(project).person("Hello").agent("Hi").person(SAID).save()
    request = project / "lesson.json"
    cited = f'{{"session": "{session.id}", "step": 3, "quote": "{SAID}"}}'
    request.write_text(f'{{"lesson": "Leave `retro finish` to the owner.", "why": "Asked.", "evidence": {cited}}}')

    drafted = retro("propose", "--file", request, "--all-projects").out

    assert SAID in drafted and "+- Leave `retro finish` to" in drafted and "`retro review --all-projects`" in drafted
    assert SAID in retro("show", f"{session.id}:3", "--all-projects").out
    assert "--all-projects" not in retro("review", "--all-projects", "--json").out


def test_a_command_without_the_earlier_from_says_what_it_lacks(retro, elsewhere):
    assert "read earlier" not in retro("lessons").err
    retro(*elsewhere)

    for shown in (retro("lessons"), retro("sessions", expect=3)):
        assert f"20 sessions read earlier, add {shlex.join(elsewhere)}" in shown.err


def test_finishing_without_it_does_not_use_up_the_approvals(retro, elsewhere):
    finding = retro(*elsewhere, "--json").json["findings"][0]["id"]
    name = retro("propose", finding, *elsewhere, "--json").json["id"]
    retro("apply", name)

    assert "nothing was closed" in retro("finish", expect=1).err
    assert not retro("finish", *elsewhere, "--until", "2001-01-01", "--json").json["advanced"]
    closed = retro("finish", *elsewhere, "--json").json
    assert (closed["applied"], closed["advanced"]) == ([name], True)


def test_a_short_history_leads_to_what_works_on_one_session(retro, project):
    session = Claude(project).person("Add a cart").agent("Done.").person("no, that is wrong").save()

    page = retro().out
    refusal = retro("propose", f"{session.id[:8]}:3", expect=1).err

    assert "It takes about 5" in page and "a step of a session, not a finding" in refusal
    for text in (page, refusal):
        assert {f"retro inspect {session.id[:8]}", "retro interview"} <= set(commands_in(text))


def test_every_command_takes_from(retro, elsewhere):
    for name in NAMES:
        command = program.get_command(None, name)
        for words in [[name], *([name, word] for word in getattr(command, "commands", ()))]:
            assert "Usage" in retro(*words, "--help", *elsewhere).out
    assert retro("index", "--json", *elsewhere).json["sessions"] == 20


def test_coverage_counts_only_the_agent_that_is_asked_for(retro, elsewhere):
    def files(*flags):
        return retro("--json", *elsewhere, *flags).json["coverage"]["files"]

    assert files("--agent", "claude") + files("--agent", "codex") == files()
