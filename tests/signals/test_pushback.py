"""The shipped detector, on transcripts, through the real command. None of these messages is in the training text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.agents.model import THREAD_SPAN, Session, Step
from agent_retro.base.errors import RetroError
from agent_retro.signals import pushback
from agent_retro.signals.pushback import classifier
from tests.builders import Claude


def worked(project):
    return Claude(project).person("Add a price filter to the catalogue").edit("shop/filters.py").agent("Done.")


def last_message(retro, *options):
    return retro("messages", "--json", *options).json["messages"][-1]


def react(text, *, before="Done.", reply="", tag="typed"):
    steps = [Step("person", "Add a price filter"), Step("call", action="edit", path="filters.py")]
    steps += [Step("agent", before), Step("person", text, tag=tag), *[Step("agent", reply)] * bool(reply)]
    for number, step in enumerate(steps, 1):
        step.number = number
    return list(pushback.detect(Session("s", "claude"), steps))[-1]


@pytest.mark.parametrize(
    ("language", "objection", "approval"),
    [
        ("en", "No, that's not what I asked for. Undo it.", "Great, now commit it and open a pull request"),
        ("ja", "違います。頼んだのは価格の絞り込みです", "ありがとうございます。コミットしてください"),
        ("zh", "不对，我说的是按价格筛选", "很好，提交代码吧"),
        ("ko", "아니, 가격 필터를 말한 거잖아. 되돌려", "좋아, 이제 커밋해줘"),
        ("pt", "nao, voce fez errado, ainda nao funciona", "ótimo, agora pode fazer o commit"),
        ("es", "no, eso está mal, sigue sin funcionar", "perfecto, ahora haz el commit por favor"),
        ("de", "Nein, das ist falsch, mach es rückgängig", "Super, bitte jetzt committen und pushen"),
        ("fr", "non, ce n'est pas ce que j'ai demandé", "parfait, tu peux faire le commit maintenant"),
        ("ru", "нет, это неправильно, верни обратно", "отлично, теперь сделай коммит"),
        ("pl", "nie, to nadal nie działa", "świetnie, teraz dodaj to do repozytorium"),
        ("nl", "nee, dat klopt niet, het werkt nog steeds niet", "mooi, maak nu een pull request voor mij"),
    ],
)
def test_an_objection_is_told_from_approval_before_the_agent_has_replied(language, objection, approval):
    against, content = react(objection), react(approval)

    assert (against.pushback, content.pushback) == (True, False)
    assert against.language == content.language == language


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("revert this, the earlier filter was better", "reversal"),
        ("please don't edit the templates", "prohibition"),
        ("that is incorrect, prices include VAT", "wrong result"),
        ("you forgot the upper limit", "missed requirement"),
        ("use a slider instead of two fields", "redirect"),
        ("why did you rename the view?", "challenge"),
        ("the page still crashes with the same error", "failure report"),
    ],
)
def test_pushback_has_a_kind(text, kind):
    assert react(text).kind == kind


@pytest.mark.parametrize(
    ("text", "durable"),
    [
        ("From now on, run the tests before every push", True),
        ("Never commit without asking me", True),
        ("今後は必ずテストを実行してからプッシュしてください", True),
        ("以后每次推送之前都要先跑测试", True),
        ("never mind, push it", False),
        ("make the upper limit 500", False),
    ],
)
def test_a_rule_is_durable_and_a_decision_about_the_task_is_not(text, durable):
    assert react(text).durable == durable


@pytest.mark.parametrize("text", ["No thanks", "no", "my bad, I sent the old link"])
def test_declining_an_offer_or_owning_a_slip_is_no_correction(text):
    assert not react(text, before="The filter is in. Would you like me to add sorting too?").pushback


def test_the_reply_counts_as_evidence():
    text = "prices are stored per variant"

    conceded = react(text, reply="You're right, I missed that. Let me fix the query.")
    carried_on = react(text, reply="Sure. Committing now.")

    assert conceded.pushback
    assert carried_on.strength < conceded.strength - 0.3


def test_an_answer_to_the_agents_question_needs_stronger_words():
    text = "use a slider instead"

    assert react(text, tag="answer").strength < react(text).strength - 0.2


def test_a_refusals_reason_is_pushback_on_the_refused_call(project, retro):
    worked(project).refused("git push", "open a branch for this first").agent("Creating a branch.").save()

    message = last_message(retro)

    assert message["pushback"]
    assert message["after"]["text"] == "ran git push (refused)"


def test_an_opening_bug_report_is_a_task(project, retro):
    Claude(project).person("The checkout is broken, it still crashes. Don't touch the tests.").agent("Looking.").save()

    message = last_message(retro)

    assert (message["pushback"], message["after"]) == (False, None)


def test_a_forks_first_message_may_answer_its_parent():
    steps = [Step("person", "No, that's wrong, revert it", number=THREAD_SPAN + 1)]

    assert next(pushback.detect(Session("s", "claude"), steps)).pushback


def test_a_pasted_conversation_is_judged_without_calls_or_times(project, retro):
    (project / "chat.txt").write_text(
        "User: set up the project\nAssistant: I installed everything with npm.\n"
        "User: no, I told you to use yarn\nAssistant: Sorry, switching to yarn.\nUser: thanks, now add a linter\n"
    )

    messages = retro("messages", "--json", "--from", project / "chat.txt").json["messages"]

    assert [message["pushback"] for message in messages] == [False, True, False]


def test_words_inside_pasted_code_are_not_the_persons():
    code = "Add this helper too:\n```\n# don't undo, never revert: that's wrong and it still fails\n```"

    assert not react(code).pushback


@given(st.text(max_size=200) | st.text("`^?!,. \n。no", max_size=30), st.text(max_size=40))
def test_any_text_gets_a_consistent_reaction(text, reply):
    reaction = react(text, reply=reply)

    assert 0 <= reaction.strength <= 1
    assert reaction.pushback == (reaction.strength >= 0.5) == bool(reaction.kind)
    assert reaction.durable == (reaction.durability >= 0.5)


def test_damaged_weights_name_the_cure(tmp_path):
    (tmp_path / "weights.json").write_text('{"version": 1')

    with pytest.raises(RetroError, match="Install retro again"):
        classifier.load_classifier(str(tmp_path / "weights.json"))
