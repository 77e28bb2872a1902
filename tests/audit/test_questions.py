"""The judge compiles rules into triggers, and sees their matches before anyone is blamed."""

import re

import pytest

from tests.audit.ruled import CHECK
from tests.judge.judged import Judge

LOGGING = {"added": "print(", "chance": {"added": "log."}}


class RuleJudge(Judge):
    def rule_page(self):
        while (page := self.page())["page"] and "trigger" not in page["markdown"].partition("\n- ")[0]:
            self.answer()
        return page["markdown"] if page["page"] else ""

    def asked(self):
        return re.findall(r"(?m)^- ([rm]-\w+)", self.rule_page())

    def say(self, **fields):
        return self.answer(rules=[{"id": self.asked()[0], **fields}])


@pytest.fixture
def judge(ruled, retro, tmp_path):
    ruled.rules("Report through the logger.", "Prices are integer cents.")
    for added in ["log.info(x)"] * 3 + ["print(total)"] * 2:
        ruled.session().edit("cart.py", new=added).save()
    return RuleJudge(retro, tmp_path)


def test_ignored_stands_only_once_the_judge_has_seen_the_matches(judge, ruled):
    assert judge.say(trigger=LOGGING)["accepted"]
    assert ruled.verdicts() == ["too early", "not measurable"]
    assert ":2 Edit cart.py: print(total)" in judge.rule_page()

    judge.say(broken="1, 2")

    assert (ruled.verdicts()[0], judge.asked()) == ("ignored", [])


def test_matches_that_the_judge_clears_are_no_breach(judge, ruled):
    judge.say(trigger=LOGGING)
    judge.say(broken="none")
    assert ruled.verdicts()[0] == "too early"

    for _ in range(3):
        ruled.session().edit("cart.py", new="log.info(x)").save()
    assert (ruled.verdicts()[0], judge.asked()) == ("followed", [])


def test_a_trigger_can_be_corrected_once(judge, ruled):
    judge.say(trigger=LOGGING)
    judge.say(broken="none", trigger='{"added": "print(t", "chance": {"added": "log."}}')
    judge.say(broken="none", trigger={**LOGGING, "added": "print(to"})

    assert (ruled.audit()[0]["trigger"]["added"], judge.asked()) == ("print(t", [])


def test_a_verdict_can_be_taken_back_after_the_pages_are_read(judge, ruled):
    judge.say(trigger=LOGGING)
    judge.say(broken="1, 2")
    [leading] = [finding["id"] for finding in judge.findings() if finding["kind"] == "rule"]

    assert judge.send({"drop": [leading]})["dropped"] == [leading]
    assert judge.findings() == []
    judge.send({"rules": [{"id": ruled.audit()[0]["id"], "trigger": ""}]})
    assert ruled.verdicts()[0] == "not measurable"


def test_a_skill_counts_as_run_whoever_started_it(ruled, retro, tmp_path):
    ruled.rules("Have the change reviewed ahead of merging.")
    for start in ("skill", "skill", "slash"):
        getattr(ruled.session(), start)("code-review").shell("gh pr merge").save()

    RuleJudge(retro, tmp_path).say(trigger={"command": "gh pr merge", "needs": {"input": "code-review"}})

    assert ruled.verdicts() == ["followed"]


def test_each_wording_is_asked_about_once(judge, ruled):
    assert len(judge.asked()) == 2
    judge.answer()
    ruled.rules("Dates are UTC everywhere.", "Report through the logger.")

    assert len(judge.asked()) == 1 and "Dates are UTC" in judge.rule_page()


@pytest.mark.parametrize(
    ("trigger", "reason"),
    [("{", "not JSON"), ({"regex": "x"}, "has no key"), ({"added": "x"}, "`chance`"), ({"says": "x"}, "not a message")],
)
def test_a_faulty_trigger_comes_back_with_its_reason_and_can_be_sent_again(judge, ruled, trigger, reason):
    name, page = judge.asked()[0], judge.page()["page"]

    (rejected,) = judge.send({"page": page, "rules": [{"id": name, "trigger": trigger}]})["rejected"]

    assert reason in rejected["reason"]
    assert judge.send({"page": page, "rules": [{"id": name, "trigger": LOGGING}]})["accepted"] == [name]


def test_the_judge_can_overturn_what_code_drafted(ruled, retro, tmp_path):
    ruled.rules(CHECK)
    ruled.commits(2)
    assert ruled.verdicts() == ["ignored"]

    RuleJudge(retro, tmp_path).say(broken="none")

    assert ruled.verdicts() != ["ignored"]


def test_tracking_a_rule_takes_the_judges_trigger(judge, ruled, retro):
    judge.say(trigger=LOGGING)

    tracked = retro("lessons", "track", ruled.audit()[0]["id"], "--dry-run", "--json").json

    assert (tracked["lesson"], tracked["trigger"]) == ("Report through the logger.", LOGGING)
