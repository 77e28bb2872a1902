"""Findings from what people write."""

import pytest

from agent_retro.cli.opening import open_history
from agent_retro.findings.citations import verify
from agent_retro.findings.retrospective import find_all
from agent_retro.history.scope import Scope
from agent_retro.signals.words import lexicon, themes
from agent_retro.triggers.parsing import parse_trigger
from tests.builders import Claude, Codex


def session(project, day, **options):
    """One in which the agent has just done some work."""
    return Claude(project, day=day, **options).person("Hello.").edit("basket.py").agent("Done.")


def say(project, *texts, first_day=0):
    """Each text in a session of its own, a day apart."""
    sessions = [session(project, first_day + day).person(text).agent("Fine.") for day, text in enumerate(texts)]
    for one in sessions:
        one.save()
    return [one.id for one in sessions]


def found(**scope):
    """The word findings, whose quotes must all stand where they are cited."""
    with open_history(Scope(**scope), quiet=True) as history:
        findings = [one for one in find_all(history) if one.kind in ("preference", "routine", "rework")]
        for finding in findings:
            assert len(finding.title) <= 110
            assert finding.trigger is None or parse_trigger(finding.trigger)
            assert all(verify(history, cited).by == "person" for cited in finding.evidence)
        return findings


@pytest.mark.parametrize(
    ("title", "texts"),
    [
        ("ask for tests", ["Can we add a test?", "is this tested?", "test first please"]),
        (
            "ask for tests",
            ["テストも追加してください", "请补充单元测试", "테스트도 추가해줘", "could you write tests for it"],
        ),
        ("ask for tests", ["Ajoute un test pour ça", "Schreib bitte noch einen Test dafür", "добавь тесты на это"]),
        (
            "ask for tests",
            [
                "Aggiungi dei test unitari per questo",
                "Voeg hier een test voor toe",
                "Bunun için bir test ekle lütfen",
                "add a unit test",
            ],
        ),
        ("failing checks", ["the linter is red again", "CIが落ちています", "os testes estão falhando"]),
        ("changelog", ["and update the changelog", "更新一下更新日志", "You forgot the changelog."]),
        (
            "review comments",
            ["go through the comments on this PR", "Atiende los comentarios del PR", "fix the PR feedback"],
        ),
        ("without asking", ["stop asking me, just do it", "keep going until the end"]),
        ("duplicated code", ["we already have a helper for that", "既存の関数を再利用してください"]),
        ("in Japanese", ["日本語で答えてください", "Please answer in Japanese."]),
    ],
)
def test_one_wish_in_many_wordings_is_one_finding(project, title, texts):
    sessions = say(project, *texts)

    (finding,) = found()

    assert title in finding.title
    assert finding.sessions == sessions


@pytest.mark.parametrize(
    "texts",
    [
        ["We use pnpm here, not npm.", "use pnpm please"],
        ["No, use uv instead of pip", "don't use pip, use uv", "use uv, not pip"],
        ["Never touch the generated client by hand.", "don't edit the generated client by hand"],
        ["Always put dates in UTC.", "dates should be in UTC, please"],
        ["Never push without asking.", "ask me before you push"],
        ["don't use emojis in the output", "no emojis please"],
        ["Do not add a Co-Authored-By line.", "remove the co-authored-by trailer from the commit"],
        ["パッケージ管理は必ずpnpmを使ってください", "npmではなくpnpmを使ってください"],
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

    (finding,) = found()

    assert (finding.kind, finding.sessions) == ("preference", sessions)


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
        ["Always reply in French.", "Always reply in German."],
        ["Always use tabs in the makefiles.", "Never use tabs in the makefiles."],
        ["it always shows the wrong total", "It always shows the wrong total!"],
        ["don't add tests for this one", "no need to add a test here", "skip writing tests for now"],
    ],
)
def test_what_only_looks_like_a_lesson_is_none(project, texts):
    say(project, *texts)

    assert found() == []


def test_a_correction_that_comes_back_is_rework(project):
    sessions = say(project, "No, that's the wrong currency symbol.", "Wrong currency symbol again!")

    (finding,) = found()

    assert (finding.kind, finding.sessions) == ("rework", sessions)


def test_a_step_that_people_remind_the_agent_of_is_rework(project):
    sessions = say(
        project, "Have you regenerated the price table too?", "Didn't we have to regenerate the price table?"
    )

    (finding,) = found()

    assert (finding.kind, finding.sessions) == ("rework", sessions)
    assert "remind" in finding.title


def test_a_rules_trigger_holds_peoples_own_words_but_no_paths(project):
    say(project, "Never edit old migrations.", "never edit old migrations in /home/ann/shop")

    (finding,) = found()

    assert finding.trigger == {"like": ["Never edit old migrations."]}


def test_a_themes_trigger_matches_the_requests_and_nothing_like_them(project, retro):
    asked = say(project, "is the coupon code tested?", "テストも追加してください", "Can we add a test?")
    say(project, "Remove that test.", "don't add a test this time", first_day=4)
    (finding,) = found()

    replayed = retro("guard", "replay", "--trigger", f"asks={finding.trigger['asks']}", "--json").json

    assert [match["session"] for match in replayed["matches"]] == asked


def test_a_rule_that_was_reversed_once_is_no_finding(project):
    say(project, "No, use yarn instead of npm.", "Use yarn instead of npm!", "Always use yarn instead of npm.")
    say(project, "From now on use npm instead of yarn.", first_day=5)

    assert found() == []


def test_one_afternoon_is_one_occasion(project):
    for hour in range(5):
        session(project, hour / 24).person("Never edit old migrations.").person("add a test please").save()

    assert found() == []


def test_twenty_times_in_one_session_is_one_occasion(project):
    long = session(project, 0)
    for number in range(20):
        long.wait(days=1).person(f"add a test for case {number}").agent("Done.")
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


def test_a_theme_is_taken_back_by_a_rule_and_not_by_an_exception(project):
    asked = say(project, "update the changelog", "please update the changelog", "update the changelog too")
    say(project, "don't update the changelog this time", first_day=4)
    assert [finding.sessions for finding in found()] == [asked]

    say(project, "From now on never update the changelog, a bot does it.", first_day=5)
    assert found() == []


def test_a_rule_about_a_special_case_takes_no_theme_back(project):
    asked = say(project, "add a test", "please add tests", "can you write a test?")
    say(project, "Never add tests for plain getters.", first_day=4)

    assert [finding.sessions for finding in found()] == [asked]


def test_a_stated_rule_keeps_its_own_words_within_a_theme(project):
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
        session(f"/home/{name}/shop", day).person(text).person("add a test").save(tmp_path / "team" / f"{day}.jsonl")

    scopes = {finding.terms[0]: finding.scope for finding in found(sources=(str(tmp_path / "team"),))}

    assert scopes == {"add tests": "project", "edit": "personal"}


def test_a_rewound_prompt_is_no_request(project):
    for day in range(3):
        one = session(project, day)
        before = one.records[-1]["uuid"]
        one.person("Never edit old migrations.").agent("Fine.").person("Thanks.", parentUuid=before).agent("Bye.")
        one.save()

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


def test_a_routine_that_opens_every_session_is_one_finding_with_its_steps(project):
    for day, topic in enumerate(["refunds", "coupons", "invoices", "shipping"]):
        prompt = f"Today: {topic}.\nRead the sprint board.\nList the blocked cards by age.\nStart the staging stack."
        Claude(project, day=day).person(prompt).agent("Done.").save()

    (finding,) = found()

    assert (finding.kind, finding.remedy) == ("routine", "skill")
    assert finding.title.startswith("Sessions open with the same routine")
    assert finding.subject["steps"].split("\n") == [
        "Read the sprint board.",
        "List the blocked cards by age.",
        "Start the staging stack.",
    ]
    assert [cited.quote for cited in finding.evidence[:3]] == finding.subject["steps"].split("\n")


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
def test_a_step_that_always_has_to_be_asked_for_is_found_without_a_theme(project, texts):
    sessions = say(project, *texts)

    (finding,) = found()

    assert finding.sessions == sessions


def test_a_skill_that_exists_and_still_has_to_be_asked_for(project):
    say(project, "Use the house-style skill on this.", "rewrite it using /house-style", "now use the house style skill")
    say(project, "the route /health is down", "check /health", "use /health for the probe", first_day=4)

    (finding,) = found()

    assert finding.title == "The /house-style skill exists and still has to be asked for"


def test_a_skill_that_opens_sessions_is_used_as_meant(project):
    for day in range(4):
        Claude(project, day=day).slash("triage").agent("Done.").slash("estimate", f"order {day}").save()

    assert found() == []


def test_pasted_review_findings_are_a_routine(project):
    body = "The rounding happens twice, once in the basket and once in the invoice, so that the totals can differ. " * 2
    say(project, f"Totals differ\n\nHigh Severity\n\n{body}", f"1. Medium: {body}", f"[P1] {body}")

    (finding,) = found()

    assert "pasted in by hand" in finding.title


def test_the_quote_is_the_telling_sentence(project):
    say(
        project, "The page is fine now. Could you write a test for it? I am off to lunch.", "Nice work! Is this tested?"
    )

    (finding,) = found()

    assert {cited.quote for cited in finding.evidence} == {"Could you write a test for it?", "Is this tested?"}


def test_ids_stay_as_the_history_grows(project):
    say(project, "Never edit old migrations. Add a test.", "don't edit the old migrations. Is it tested?")
    before = {finding.id for finding in found()}
    say(project, *["Never ever edit old database migrations by hand. Write tests."] * 4, first_day=3)

    assert len(before) == 2
    assert {finding.id for finding in found()} == before


def test_a_lesson_of_several_projects_is_offered_once_at_user_scope(project, tmp_path):
    say(project, "Never edit old migrations. Add a test.", "don't edit the old migrations. Is it tested?")
    say(tmp_path / "blog", "add a test please", "can you write tests?", first_day=3)

    everywhere = {finding.terms[0]: (finding.scope, len(finding.sessions)) for finding in found(all_projects=True)}
    here = {finding.terms[0]: (finding.scope, len(finding.sessions)) for finding in found()}

    assert everywhere == {"add tests": ("user", 4), "edit": ("project", 2)}
    assert here == {"add tests": ("user", 2), "edit": ("project", 2)}


def test_a_failure_of_several_projects_has_user_scope_too(project, tmp_path):
    for day in range(6):
        one = session(project if day % 2 else tmp_path / "blog", day)
        one.shell("python report.py", "bash: python: command not found", code=127).shell("python3 report.py").save()

    with open_history(Scope(all_projects=True), quiet=True) as history:
        assert [finding.scope for finding in find_all(history)] == ["user"]


def opened(project, *texts):
    """Each text as the first message of a session of its own."""
    for day, text in enumerate(texts):
        Claude(project, day=day).person(text).agent("Done.").save()


SHIPPING = ["commit and push, then open a draft PR", "ok, commit and push", "Commit this and create a draft PR"]


def test_shipping_is_a_skill_that_the_person_starts_with_the_steps_that_they_ask_for(project):
    say(project, *SHIPPING)

    (finding,) = found()

    assert (finding.remedy, finding.status) == ("skill", "missing")
    assert finding.subject["steps"].split("\n") == ["Commit.", "Push.", "Open a draft pull request."]
    assert finding.lesson.startswith("Only when asked")


def test_shipping_has_no_step_that_nobody_asks_for(project):
    say(project, "commit and push", "please commit and push it", "now commit, then push")

    assert [finding.subject["steps"] for finding in found()] == ["Commit.\nPush."]


@pytest.mark.parametrize(
    "line", ["Never commit or push without my approval.", "- Pushing and publishing need a human."]
)
def test_a_request_that_the_instructions_demand_is_no_friction(project, line):
    say(project, *SHIPPING * 2)
    (free,) = found()
    (project / "CLAUDE.md").write_text(line + "\n")

    (finding,) = found()

    assert (finding.status, finding.place.text) == ("conflicting", line)
    assert finding.score < free.score


def test_a_demand_for_approval_counts_where_only_the_transcripts_hold_it(project):
    told = "# AGENTS.md instructions for /srv/shop\n\n<INSTRUCTIONS>\nNever push without approval.\n</INSTRUCTIONS>"
    for day, text in enumerate(SHIPPING * 2):
        Codex(project, day=day).person(told).person("Hello.").agent("Done.").person(text).agent("Fine.").save()

    (finding,) = found()

    assert (finding.status, finding.place.text) == ("conflicting", "Never push without approval.")
    assert finding.place.file.startswith("AGENTS.md (in ")


@pytest.mark.parametrize(
    ("name", "text", "texts"),
    [
        (".claude/commands/code-review.md", "---\ndescription: Finds faults\n---\n", ["review this branch"] * 3),
        (".claude/agents/reviewer.md", "---\ndescription: Finds faults\n---\n", ["review this branch"] * 3),
        ("CLAUDE.md", "## Flow\n1. Commit the work.\n2. Open a PR.\n3. Merge it.\n", SHIPPING),
    ],
)
def test_a_routine_that_is_written_down_is_covered(project, name, text, texts):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_text(text)
    say(project, *texts)

    (finding,) = found()

    assert (finding.status, finding.place.file, finding.place.line) == ("covered", name, 2)


def test_no_lesson_has_the_agent_publish_unasked(project):
    for day in range(4):
        session(project, day).slash("publish-site").agent("Done.").person("please merge the vendor drop").save()

    assert [finding.lesson for finding in found()] == ["Only when asked: merge the vendor drop."]


def test_talk_about_commits_is_no_request_for_one(project):
    say(
        project,
        "If two people edit the basket and push, which version would win?",
        "Most sync tools copy every record first, compare the copies overnight, then push whatever differs upstream.",
        "Suppose the till is offline, and push arrives late?",
    )

    assert found() == []


def test_rework_needs_earlier_work_on_code(project):
    for day in range(4):
        one = Claude(project, day=day).person("Hello.").edit("plan.md").agent("Here is the plan.")
        one.person("update the documentation").agent("Done.").save()

    assert found() == []


@pytest.mark.parametrize(
    "texts",
    [
        ["Add refunds and update the docs.", "Rename the coupon field. Also update the README."],
        [
            "Añade los reembolsos. Actualiza también la documentación.",
            "返金機能を追加して、あわせてドキュメントを更新してください",
        ],
    ],
)
def test_a_request_that_rides_on_other_work_counts_before_the_work_too(project, texts):
    opened(project, *texts)

    assert [finding.title for finding in found()] == ["Documentation is updated only when someone asks"]


def test_what_people_open_sessions_for_is_a_routine_under_its_own_name(project):
    opened(project, "Update the ReleaseNotes", "Please update ReleaseNotes for 2.1", "update the release notes")

    (finding,) = found()

    assert (finding.title, finding.remedy) == ("Updating ReleaseNotes is asked for as a task of its own", "skill")


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["pnpm run lint fails", "fix pnpm run lint", "the tests are failing"], "Run `pnpm run lint` and"),
        (
            [
                "implement it with haiku",
                "Do the implementation with Haiku",
                "review it with opus",
                "ask opus to review",
            ],
            "implementation to Haiku, review to Opus",
        ),
        (
            ["Why didn't you clear the image cache?", "please clear the image cache", "clear the image cache again"],
            "Clear the image cache, without being asked.",
        ),
    ],
)
def test_the_lesson_names_what_people_name(project, texts, words):
    say(project, *texts)

    (finding,) = found()

    assert words in finding.lesson


def test_one_sentence_feeds_one_finding(project):
    say(project, *[f"{start}, make a new branch, make logical commits and push" for start in ("ok", "yes", "good")])

    (finding,) = found()

    assert "self-contained commits" in finding.lesson
    assert "new branch" not in finding.lesson
    assert "new branch" in finding.subject["note"]


def test_a_quote_begins_where_its_point_does(project):
    link = "https://example.org/acme/shop/pull/12"
    say(project, f"{link} address the review comments", "fix the PR feedback", "go through the comments on this PR")

    (finding,) = found()

    assert "…/pull/12 address the review comments" in [cited.quote for cited in finding.evidence]


def test_the_themes_use_known_concepts_and_valid_triggers():
    concepts = {concept for path in lexicon.DATA.glob("*.txt") for concept, _ in lexicon.read_terms(path.stem)}
    for name, theme in themes.themes().items():
        ways = [*theme.when, *(way for ways in theme.parts.values() for way in ways)]
        used = {concept.lstrip("-") for alternative in ways for concept in alternative.split()}
        assert used | set(theme.unless) <= concepts | {"question"}, name
        assert {theme.opposite, theme.part_of} <= {"", *themes.themes()}, name
        if theme.trigger:
            parse_trigger(theme.trigger)
