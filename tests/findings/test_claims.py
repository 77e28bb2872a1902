"""What a row of the page says holds for each session that it cites."""

import pytest

from tests.builders import Claude
from tests.findings.finding import failing, found, only
from tests.findings.test_words import say


def page():
    return [finding for finding in found() if not finding.faint]


def test_a_quoted_error_stands_in_every_cited_session(daily):
    def work(session, day):
        error = "--- FAIL: TestClock (2s)" if day < 3 else "--- FAIL: TestLocale (2s)"
        session.shell("go test", error, code=1).shell("TZ=UTC go test", "ok")

    daily(work, range(5))

    assert "TestClock" in only().title and len(only().sessions) == 3


def test_each_command_with_the_cure_is_named(daily):
    def work(session, day):
        program = ("mypy", "pytest")[day < 3]
        session.shell(program, f"bash: {program}: command not found", code=127).shell(f"uv run {program}")

    daily(work, range(5))

    assert only().title == "`pytest` fails; `uv run pytest` works (likewise `mypy`)"


def test_installing_another_thing_each_time_is_no_cure(daily):
    def work(session, day):
        name = ("zod", "vite", "chalk")[day]
        session.shell("npm test", f"Error: Cannot find module '{name}'", code=1)
        session.shell(f"npm install {name}").shell("npm test", "9 passed")

    daily(work)

    assert page() == []


@pytest.mark.parametrize(("later", "faint"), [("pytest", True), (". env/bin/activate && pytest", False)])
def test_a_command_is_not_said_to_fail_once_it_has_worked(daily, later, faint):
    daily(lambda s, _: s.shell("pytest", "bash: pytest: command not found", code=127).shell("uv run pytest"))
    daily(lambda s, _: s.shell(later, "9 passed"), [3])

    assert (only().faint, bool(only().lesson)) == (faint, not faint)


def test_a_rejected_option_with_no_cure_is_faint(daily):
    daily(failing("pytest --cov", "pytest: error: unrecognized arguments: --cov"))

    assert only().faint


def test_a_folder_that_is_nowhere_is_not_put_down_to_an_earlier_cd(project, daily):
    def work(session, day):
        session.shell("cd web").cwd = f"{project}/web"
        session.shell(f"cd old{day}", f"bash: cd: old{day}: No such file or directory", code=1)

    daily(work)

    assert page() == []


def test_a_folder_that_exists_is_not_called_missing(project, daily):
    (project / "app/views").mkdir(parents=True)
    daily(lambda s, day: s.read(f"app/views/page{day}.py", missing=True).read(f"app/page{day}.py"))

    assert page() == []


def test_a_file_that_git_does_not_track_is_not_looked_for(project, daily):
    (project / "CLAUDE.md").write_text("The models are in `app/models.py`.\n")
    error = "error: pathspec 'app/models.py' did not match any file(s) known to git"
    daily(failing("git restore app/models.py", error))

    assert page() == []


def test_sandbox_advice_covers_every_cited_command(daily):
    commands = ("pip install rich", "pip install rich", "git push")
    daily(lambda s, day: s.shell(commands[day], "open /home/ana/.ssh/known_hosts: Operation not permitted", code=1))

    assert "`pip install *` and `git push *`" in only().advice


def test_a_line_that_only_shares_a_word_with_a_lesson_is_not_ignored(shop):
    shop.write("CLAUDE.md", "Always keep the completions for zsh up to date.\n")
    shop.commit()
    for day in range(3):
        Claude(shop.project, day=day).person(f"Task {day}").shell("echo ===", "zsh:1: == not found", code=1).save()

    assert [finding.status for finding in page() if "zsh" in finding.title] == ["missing"]


def test_one_reason_does_not_explain_three_refusals(project):
    for day, reason in enumerate(["don't run it, too slow", "", ""]):
        Claude(project, day=day).person(f"Task {day}").refused("npm run e2e", reason).save()

    assert page() == []


@pytest.mark.parametrize(
    "texts",
    [
        [f"Always update the {name} after changing the public billing API." for name in ("docs", "changelog", "mocks")],
        ["Never run the integration tests.", "should it be for all tests, not just integration tests?"],
        ["Does it clone the history? Does it copy the objects? Is the sync bidirectional?"] * 3,
        [f"Read the board. Tidy the files. {last}" for last in ("Push the branch.", *["Do not push the branch."] * 2)],
    ],
)
def test_sentences_that_ask_for_different_things_or_for_nothing_are_no_row(project, texts):
    say(project, *texts)

    assert page() == []


@pytest.mark.parametrize(
    "texts",
    [
        ["Never touch the generated client by hand.", "don't edit the generated client by hand"] * 2,
        ["We use pnpm here, not npm.", "Use pnpm instead of npm.", "Never use npm, always pnpm."],
        ["Never edit old migrations.", "Don't edit existing migrations, add a new one.", "do not edit old migrations"],
    ],
)
def test_a_rule_in_other_words_each_time_is_a_row(project, texts):
    sessions = say(project, *texts)

    assert [finding.sessions for finding in page()] == [sessions]
