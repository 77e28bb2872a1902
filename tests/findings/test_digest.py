"""The digest's rows of single events."""

import re

from tests.builders import Claude

THINGS = [f"{colour} {part}" for colour in ("red", "blue", "green", "grey") for part in ("menu", "chart", "logo")]


def pushback_rows(digest):
    return re.search(r"## Pushback\n\n(.*?)\n\n", digest, re.S)[1].splitlines()


def test_one_offs_do_not_fill_the_budget_and_the_rest_is_counted(project, retro):
    session = Claude(project).person("Build the page.")
    for thing in THINGS * 3:
        session.agent("Done…").person(f"No, that's wrong, the {thing} is broken.")
    session.save()

    digest = retro("digest").out

    assert len(pushback_rows(digest)) == 13
    assert "- Pushback: 23 of 36." in digest
    assert "…." not in digest


def test_one_sessions_repeats_do_not_crowd_out_another_session(project, retro):
    session = Claude(project, day=1).person("Build the image.")
    for _ in range(20):
        session.agent("Done.").person("No, that's wrong. I told you, the container still does not start.")
    session.save()
    Claude(project).person("Add the tax.").agent("Done.").person("no, that is wrong, the rate is too high").save()

    assert "the rate is too high" in "".join(pushback_rows(retro("digest").out)[:2])
