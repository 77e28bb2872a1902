"""The order of findings of any kind."""

import msgspec

from agent_retro.agents.model import Session
from agent_retro.findings.model import Finding, Occurrence
from agent_retro.findings.ranking import rank
from agent_retro.proposals.dismissals import Dismissal, dismissal_of

DAY = 86400


def history(*authors):
    return [Session(f"s{day}", "claude", started=(day + 1) * DAY, author=author) for day, author in enumerate(authors)]


def finding(name, days, *, step=1, calls=0, **fields):
    seen = [Occurrence(f"s{day}", step, (day + 1) * DAY, calls) for day in days]
    sessions = [occurrence.session for occurrence in seen]
    return Finding(id=name, kind="failure", title=name, sessions=sessions, evidence=[], occurrences=seen, **fields)


def order(findings, sessions=None):
    return [found.id for found in rank(findings, sessions or history("", "", "", ""))]


def test_what_several_people_meet_comes_before_what_one_does():
    sessions = history("ana", "ana", "ana", "bo")

    assert order([finding("alone", [0, 1]), finding("shared", [2, 3])], sessions) == ["shared", "alone"]


def test_of_two_that_are_as_common_the_costlier_comes_first():
    assert order([finding("cheap", [2, 3], calls=1), finding("dear", [2, 3], step=2, calls=9)]) == ["dear", "cheap"]


def test_a_wrong_instruction_rises_and_a_covered_finding_sinks():
    findings = [
        finding("covered", range(4), status="covered"),
        finding("missing", range(4), step=2),
        finding("wrong", range(4), step=3, status="wrong", score=0.15),
    ]

    assert order(findings) == ["wrong", "missing", "covered"]


def test_a_finding_that_rests_on_a_better_ones_steps_is_told_once():
    assert order([finding("part", [2, 3]), finding("whole", range(4))]) == ["whole"]


def test_three_sessions_of_one_long_day_come_last_and_those_of_a_short_one_not_at_all():
    def within(name, hours, step):
        made = finding(name, range(3), step=step)
        for place, seen in enumerate(made.occurrences):
            seen.time = 4 * DAY + place * hours * 3600
        return made

    assert order([within("long", 3, 2), within("short", 1, 3), finding("days", [2, 3])]) == ["days", "long"]


def test_a_failure_in_few_of_many_sessions_is_faint_and_comes_behind():
    sessions = history(*[""] * 20)
    findings = [finding("two", [18, 19], calls=90, score=0.9), finding("three", [17, 18, 19], step=2, score=0.4)]

    assert [(found.id, found.faint) for found in rank(findings, sessions)] == [("three", False), ("two", True)]


def test_a_theme_that_the_first_release_dismissed_keeps_its_parts_dismissed():
    part, other = finding("part", [1, 2]), finding("other", [1, 2], step=2)
    part.kind = other.kind = "routine"
    steps = [(f"s{day}", 1) for day in range(9)]
    stored = {"finding": "f-theme", "reason": "", "time": 0, "sessions": [], "latest": 9 * DAY, "kind": "rework"}

    theme = msgspec.convert(stored | {"steps": steps}, Dismissal)

    assert theme.is_of(part) and not theme.is_of(other)


def test_a_dismissal_of_today_hides_no_smaller_finding_in_the_same_messages():
    dismissal = msgspec.json.decode(msgspec.json.encode(dismissal_of(finding("wide", range(9)), "")), type=Dismissal)

    assert not dismissal.is_of(finding("narrow", [1, 2]))
