"""An ignored finding leads somewhere, whatever has been done about it so far."""

import dataclasses
import os
import re
import shlex

from agent_retro.agents.known import AGENTS
from tests.builders import FIRST_DAY
from tests.effect.story import RULE

CHECKLIST = """# Shop

## Before Every Commit

**CI will fail if you skip these:**

```sh
make lint  # finds slips
make test
```

Or in one: `make check`
"""


def written_early(story, content):
    story.write("CLAUDE.md", content)
    os.utime(story.project / "CLAUDE.md", (FIRST_DAY.timestamp(),) * 2)


def suggestion(retro):
    """The report's command for its ignored finding, which `show` gives too."""
    (card,) = [card for card in retro("report", "--json").json["findings"] if card["status"] == "ignored"]
    assert card["command"] in retro("show", card["id"]).out and card["change"][:30] in retro().out
    return shlex.split(card["command"])[1:]


def test_an_ignored_line_leads_to_a_guard_and_then_to_its_log(story, retro, daily):
    written_early(story, "Always run `python3`, never `python`.\n")
    daily(lambda session, _: session.shell("python a.py", "sh: 1: python: not found", code=127).shell("python3 a.py"))
    assert suggestion(retro)[0] == "review"
    (finding,) = retro("--json").json["findings"]

    name = retro("lessons", "track", finding["id"], "--json").json["guard"]["name"]
    assert f"The guard {name} waits" in retro().out
    retro("guard", "approve", name)
    assert suggestion(retro) == ["guard", "log", name]
    retro("guard", "disable", name)
    assert suggestion(retro) == ["guard", "enable", name]


def test_a_findings_trigger_does_not_displace_its_lines_own(story, retro, daily):
    written_early(story, "Always run `python3`, never `python`.\n")
    daily(lambda session, _: session.shell("python a.py", "sh: 1: python: not found", code=127).shell("python3 a.py"))
    own = retro("lessons", "track", "CLAUDE.md:1", "--command", "python a.py", "--json").json
    retro("apply", own["proposal"]["id"])
    (finding,) = retro("--json").json["findings"]

    tracked = retro("lessons", "track", finding["id"], "--json").json

    assert (tracked["proposal"], tracked["trigger"]) == (None, own["trigger"])


def test_only_the_written_demand_excuses_silence_and_a_waiver_is_a_false_block(story, retro):
    story.session().edit("app.py").shell("git commit -m x").save()
    story.session().edit("app.py").person("Commit it, and skip the tests").shell("git commit -m x").save()
    order = 'command = "git commit", needs = [{command = "make lint"}, {command = "make test"}], since = {edit = "**"}'
    replay = ("guard", "replay", "--trigger", order)
    assert "Likely false blocks (2)" in retro(*replay).out

    story.write("CLAUDE.md", CHECKLIST)

    said = retro(*replay).out
    assert "Nobody objected, but CLAUDE.md:3 forbids it (1)" in said
    assert "Likely false blocks (1)" in said and "not clean: 1 of 2" in said


def test_no_sessions_is_not_too_early(story):
    story.lesson()

    assert story.effect()["verdict"] == "not measurable"
    assert "No session was read" in story.effect()["reason"]


def test_errors_say_what_is_wrong_and_their_examples_work(story, retro):
    written_early(story, f"# Shop\n\n- {RULE}\n")
    track = ("lessons", "track", "--command", "x")
    assert "has no line 99: it has 3 lines" in retro(*track, "CLAUDE.md:99", expect=1).err
    assert "is blank" in retro(*track, "CLAUDE.md:2", expect=1).err
    assert "There is no lesson 'p-000000'" in retro("lessons", "show", "p-000000", expect=1).err

    examples = re.findall(r"  retro (.+)", retro("lessons", "track", "CLAUDE.md:3", expect=1).err)

    assert len(examples) == 3
    for example in examples:
        assert retro(*shlex.split(example), "--json").json["proposal"]


def test_a_fall_and_a_trigger_on_messages_are_put_in_plain_words(story, retro):
    story.mistakes(6)
    story.lesson()
    story.kept(6)

    said = retro("lessons", "show", "p-aaaaaa").out
    assert re.search(r"between \d+ fewer and \d+ fewer mistakes in 100 chances", said)
    assert "p =" not in said and "rung" not in retro("lessons", "next").out
    said = retro("lessons", "track", "p-aaaaaa", "--trigger", 'asks = "red-checks"', "--dry-run").out
    assert "“the linter is failing”" in said and "red-checks" not in said


def test_a_mistake_that_was_never_made_cannot_fall(story):
    story.kept(2)
    story.lesson()
    story.kept(2)

    assert story.effect()["reason"].endswith("The mistake was never made before the lesson, so no fall can show.")


def test_no_guard_is_offered_for_an_agent_without_hooks(story, retro, daily, monkeypatch):
    written_early(story, "- Never run `git stash`.\n")
    daily(lambda session, _: session.shell("git stash"), range(4))
    assert "A guard can warn" in retro().out

    monkeypatch.setitem(AGENTS, "claude", dataclasses.replace(AGENTS["claude"], guarded=False))

    assert "no guard can see it coming" in retro().out
