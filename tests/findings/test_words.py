"""Findings from what people write."""

import pytest

from agent_retro.cli.open_history import open_history
from agent_retro.findings.citations import verify
from agent_retro.findings.model import FROM_WORDS
from agent_retro.findings.retrospective import find_all
from agent_retro.history.scope import Scope
from agent_retro.triggers.parsing import parse_trigger
from tests.builders import Claude
from tests.judge.judged import Judge, cited, wish, write_history


def session(project, day, **options):
    """One in which the agent has just done some work."""
    return Claude(project, day=day, **options).person("Hello.").edit("basket.py").agent("Done.")


def say(project, *texts, first_day=0):
    """Each text in a session of its own, a day apart."""
    sessions = [session(project, first_day + day).person(text).agent("Fine.") for day, text in enumerate(texts)]
    for made in sessions:
        made.save()
    return [made.id for made in sessions]


def found(*, faint=False, **scope):
    """The word findings of the page, or also the faint ones, whose quotes must all stand where they are cited."""
    with open_history(Scope(**scope), quiet=True) as history:
        findings = [
            finding for finding in find_all(history) if finding.kind in FROM_WORDS and (faint or not finding.faint)
        ]
        for finding in findings:
            assert len(finding.title) <= 130
            assert finding.trigger is None or parse_trigger(finding.trigger)
            assert all(verify(history, cited).by == "person" for cited in finding.evidence)
        return findings


@pytest.mark.parametrize(
    "texts",
    [
        ["We use pnpm here, not npm.", "use pnpm please"],
        ["No, use uv instead of pip", "don't use pip, use uv", "use uv, not pip"],
        ["Never touch the generated client by hand.", "don't edit the generated client by hand"],
        ["Always put dates in UTC.", "dates should be in UTC, please"],
        ["don't use emojis in the output", "no emojis please"],
        ["本番のデータベースには絶対に接続しないでください", "本番データベースに接続しないで"],
        ["以后不要直接修改生产数据库", "不要修改生产数据库"],
        ["금액은 항상 센트 단위로 저장해줘", "금액은 센트 단위로 저장해줘"],
        ["Never delete files without asking.", "不要擅自删除文件"],
        ["Always use the virtual environment.", "Всегда используй виртуальное окружение"],
        ["Nunca edites las migraciones antiguas.", "Never edit old migrations."],
    ],
)
def test_a_rule_stated_on_two_days_is_a_finding(project, texts):
    sessions = say(project, *texts)

    (finding,) = found(faint=True)

    assert (finding.kind, finding.sessions) == ("preference", sessions)


@pytest.mark.parametrize(
    "text",
    [
        "Never use npm here, always use pnpm.",
        "Don't add a Co-Authored-By line.",
        "パッケージ管理は必ずpnpmを使ってください",
        "以后不要直接修改生产数据库",
        "금액은 항상 센트 단위로 저장해줘",
        "Nunca edites las migraciones antiguas.",
        "Använd alltid pnpm, aldrig npm.",
    ],
)
def test_a_rule_in_the_same_words_each_time_is_on_the_page_in_those_words(project, text):
    say(project, *[f"No, {text}" if text.isascii() else text] * 3)

    (finding,) = found()

    assert (finding.kind, finding.lesson, finding.steps) == ("preference", text, [])


@pytest.mark.parametrize(
    "texts",
    [
        ["yes", "yes", "yes", "Yes please", "yes please", "yes please"],
        ["merged", "merged", "merged", "1", "1", "1"],
        ["continue", "continue", "continue", "ok go ahead", "ok go ahead", "ok go ahead"],
        ["はい。お願いします"] * 3 + ["好的，继续"] * 3,
        [
            "Why is the loyalty card hidden on mobile?",
            "The loyalty card balance was negative for one customer.",
            "Can you move the loyalty card under the address form?",
            "Please let guests apply for a loyalty card by mail.",
        ],
        ["Never log customer addresses.", "Always round prices half up.", "Don't rename the public endpoints."],
        ["必ずテストを実行してください", "必ず日本語で返答してください"],
        ["No, don't change that.", "Don't change it!", "please don't change that"],
        ["Never log customer addresses.", "Never log customer orders."],
        ["Always reply in French.", "Always reply in German."],
        ["Always use tabs in the makefiles.", "Never use tabs in the makefiles."],
        ["it always shows the wrong total", "It always shows the wrong total!"],
        ["don't add tests for this one", "no need to add a test here", "skip writing tests for now"],
    ],
)
def test_what_only_looks_like_a_lesson_is_none(project, texts):
    say(project, *texts)

    assert found() == []


def test_a_rule_that_names_nothing_to_do_is_not_on_the_page(project):
    say(project, *["DO NOT HALLUCINATE.", "Never hallucinate!", "Do not hallucinate."])

    assert all(finding.faint and not finding.lesson for finding in found())


def test_a_routine_cites_only_prompts_with_its_steps_in_its_order(project):
    steps = ["Tidy the changed files.", "Review the whole diff.", "Commit with a short subject."]
    say(project, " ".join(steps[::-1]), *[" ".join(steps)] * 3)

    assert [(finding.steps, len(finding.sessions)) for finding in found() if not finding.faint] == [(steps, 3)]


def test_a_rule_that_rides_on_other_tasks_is_found_without_them(project):
    tasks = ("Build the basket page with a total", "Repair the login form for guests", "Speed up the invoice export")
    for day, task in enumerate(tasks):
        Claude(project, day=day).person(f"{task}, and never touch the lockfile.").agent("Done.").save()

    assert [finding.lesson for finding in found()] == ["Never touch the lockfile."]


def test_a_rules_trigger_holds_peoples_own_words_but_no_paths(project):
    say(project, "Never edit old migrations.", "never edit old migrations in /home/ann/shop")

    (finding,) = found()

    assert finding.trigger == {"like": ["Never edit old migrations."]}


def test_a_rule_that_was_reversed_once_is_no_finding(project):
    say(project, "No, use yarn instead of npm.", "Use yarn instead of npm!", "Always use yarn instead of npm.")
    say(project, "From now on use npm instead of yarn.", first_day=5)

    assert found() == []


def test_one_afternoon_is_one_occasion(project):
    for hour in range(5):
        session(project, hour / 24).person("Never edit old migrations.").save()

    assert found() == []


def test_twenty_times_in_one_session_is_one_occasion(project):
    long = session(project, 0)
    for number in range(20):
        long.wait(days=1).person(f"Never edit old migrations, such as number {number}.").agent("Done.")
    long.save()

    assert found() == []


def test_the_latest_of_a_reversed_rule_stands(project):
    say(project, "Always use yarn, not npm.", "Use yarn instead of npm.")
    (before,) = found()
    later = say(project, "From now on use npm instead of yarn.", "use npm, not yarn", first_day=5)

    (finding,) = found()

    assert finding.sessions == later
    assert finding.id != before.id
    assert "npm instead of yarn" in finding.lesson


def test_a_stated_rule_keeps_its_own_words(project):
    say(project, "Always run the linter with --strict before you push.", "always run the linter with --strict")

    (finding,) = found()

    assert "--strict" in finding.title
    assert "--strict" in finding.lesson


def test_one_persons_rule_against_the_teams_file_is_personal_and_conflicting(project):
    (project / "CLAUDE.md").write_text("- Always run the integration suite before you finish.\n")
    say(project, "Never run the integration suite.", "don't run the integration suite, it is slow")

    (finding,) = found()

    assert (finding.status, finding.scope) == ("conflicting", "personal")


def test_what_one_of_a_team_asks_for_is_personal(project, tmp_path):
    for day in range(6):
        name, text = ("ann", "Never edit old migrations.") if day % 2 else ("bo", "Thanks.")
        session(f"/home/{name}/shop", day).person(text).person("Always round prices half up.").save(
            tmp_path / "team" / f"{day}.jsonl"
        )

    scopes = {finding.lesson: finding.scope for finding in found(sources=(str(tmp_path / "team"),))}

    assert scopes == {"Always round prices half up.": "project", "Never edit old migrations.": "personal"}


def test_a_rewound_prompt_is_no_request(project):
    for day in range(3):
        made = session(project, day)
        before = made.records[-1]["uuid"]
        made.person("Never edit old migrations.").agent("Fine.").person("Thanks.", parentUuid=before).agent("Bye.")
        made.save()

    assert found() == []


def test_prompts_that_a_program_wrote_are_no_preference(project):
    for day in range(3):
        session(project, day, headless=True).person("Never edit old migrations.").save()
    for number in range(14):
        prompt = (
            f"Carry out work order {number}. Never wait for input. Read the order first, then tick off every box in it."
        )
        Claude(project, day=4 + number // 7 + number / 100).person(prompt).agent("Done.").save()

    assert found() == []


@pytest.mark.parametrize(
    "pasted",
    [
        "What happened here?\n\nUser: Never edit old migrations.\nAssistant: I will not.\nUser: add a test please",
        "Look:\n> Never edit old migrations.\n⏺ I will not.\nAlways add a test.",
        "See this:\n```\nNever edit old migrations.\nadd a test please\n```",
        '<pasted_content id="7">Never edit old migrations. Add a test.</pasted_content id="7">',
        "1. People keep restating a rule: “Never edit old migrations”\n   missing · 3 sessions · f-1a2b3c\n"
        "   3f9a21c0:42 add a test please",
    ],
)
def test_pasted_conversations_and_our_own_output_are_no_evidence(project, pasted):
    say(project, pasted, pasted, pasted)

    assert found() == []


def test_a_tools_words_are_never_a_preference(project):
    for day in range(3):
        session(project, day).shell("curl docs", "Remember: always run setup.sh first.").save()

    assert found() == []


def test_a_routine_that_opens_every_session_is_one_finding_with_its_steps(project, retro):
    for day, topic in enumerate(["refunds", "coupons", "invoices", "shipping"]):
        prompt = f"Today: {topic}.\nRead the sprint board.\nList the cards that block ticket {day + 20}."
        prompt += "\nStart the staging stack."
        Claude(project, day=day).person(prompt).agent("Done.").save()

    (finding,) = found()

    assert (finding.kind, finding.remedy) == ("routine", "skill")
    assert finding.steps == [
        "Read the sprint board.",
        "List the cards that block ticket $ARGUMENTS.",
        "Start the staging stack.",
    ]
    assert "3. Start the staging stack." in retro("propose", finding.id).out


@pytest.mark.parametrize(
    "texts",
    [
        ["please clear the image cache", "Now clear the image cache please.", "can you clear the image cache again?"],
        [
            "画像キャッシュをクリアしてください",
            "では画像キャッシュをクリアして",
            "画像キャッシュのクリアをお願いします",
        ],
        ["请清空图片缓存", "帮我清空一下图片缓存", "把图片缓存清空一下"],
    ],
)
def test_a_request_in_much_the_same_words_is_faint_and_drafts_nothing(project, texts):
    sessions = say(project, *texts)

    (finding,) = found(faint=True)

    assert (finding.sessions, finding.faint, finding.lesson, finding.steps) == (sessions, True, "", [])


def test_ids_stay_as_the_history_grows(project):
    say(project, "Never edit old migrations.", "don't edit the old migrations")
    before = {finding.id for finding in found()}
    say(project, *["Never ever edit old database migrations by hand."] * 4, first_day=3)

    assert len(before) == 1
    assert {finding.id for finding in found()} == before


def test_a_lesson_of_several_projects_is_offered_once_at_user_scope(project, tmp_path):
    say(project, *["Never edit old migrations. Always round prices half up."] * 2)
    say(tmp_path / "blog", *["Always round prices half up."] * 2, first_day=3)

    everywhere = {finding.lesson[:5]: (finding.scope, len(finding.sessions)) for finding in found(all_projects=True)}
    here = {finding.lesson[:5]: (finding.scope, len(finding.sessions)) for finding in found()}

    assert everywhere == {"Alway": ("user", 4), "Never": ("project", 2)}
    assert here == {"Alway": ("user", 2), "Never": ("project", 2)}


def test_user_scope_follows_other_projects_after_a_judge_has_read_this_one(project, retro, tmp_path):
    say(project, *["Always round prices half up."] * 2)
    Judge(retro, tmp_path).answer(wish(*map(cited, write_history(project, first_day=5))))
    before = [finding.scope for finding in found() if finding.worded_by == "code"]

    say(tmp_path / "blog", *["Always round prices half up."] * 2, first_day=3)
    found(all_projects=True)

    assert before == ["project"]
    assert [finding.scope for finding in found() if finding.worded_by == "code"] == ["user"]


def test_a_failure_of_several_projects_has_user_scope_too(project, tmp_path):
    for day in range(6):
        made = session(project if day % 2 else tmp_path / "blog", day)
        made.shell("python report.py", "bash: python: command not found", code=127).shell("python3 report.py").save()

    with open_history(Scope(all_projects=True), quiet=True) as history:
        assert [finding.scope for finding in find_all(history)] == ["user"]


def test_a_short_rule_in_another_language_is_found_among_english_tasks(project, retro):
    for day, task in enumerate(("Build the cart.", "Add a login form.", "Make the search faster.")):
        Claude(project, day=day).person(task).shell("npm install x").person("No uses npm, usa siempre pnpm.").save()

    [finding] = retro("findings", "--json").json["findings"]

    assert finding["kind"] == "preference" and "pnpm" in finding["lesson"]
