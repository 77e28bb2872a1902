"""What recurs in the answers of tools, rules and hooks, and what only seems to."""

from datetime import timedelta

from agent_retro.findings.model import MissingPath
from tests.builders import FIRST_DAY, Claude, Codex
from tests.findings.finding import failing, found, only


def test_a_recurring_failure_comes_with_its_fix(daily):
    daily(lambda s, _: s.shell("python seed.py", "sh: 1: python: not found", code=127).shell("python3 seed.py"))

    finding = only()

    assert finding.title == "`python` is not on the PATH; `python3` works"
    assert finding.lesson == "Run `python3`, not `python`, which fails here."
    assert (finding.remedy, len(finding.sessions), finding.days) == ("machine", 3, 3)
    assert finding.evidence[0].quote == "python seed.py … sh: 1: python: not found"
    assert finding.evidence[-1].quote == "python3 seed.py"


def test_one_cause_behind_varying_text_is_one_finding(daily):
    errors = ("No module named 'attrs'", "bash: pytest: command not found", "error: unrecognized arguments: --cov")
    daily(lambda s, day: s.shell("pytest --cov", errors[day], code=1).shell("uv run pytest --cov", "9 passed"))

    finding = only()

    assert (finding.title, len(finding.sessions)) == ("`pytest` fails; `uv run pytest` works", 3)


def test_another_package_manager_is_a_fix(daily):
    error = 'npm error Unsupported URL Type "workspace:": workspace:*'
    daily(lambda s, _: s.shell("npm install zod", error, code=1).shell("pnpm add zod"))

    assert only().title == "`npm install` fails; `pnpm add` works"


def test_a_step_that_is_forgotten_is_named(daily):
    errors = ("sh: 1: vitest: not found", "Error: Cannot find module 'vite'", "sh: 1: tsx: not found")
    daily(lambda s, day: s.shell("npm test", errors[day], code=1).shell("npm ci").shell("npm test", "9 passed"))

    assert only().lesson == "Run `npm ci` before `npm test`."


def test_different_causes_of_one_command_stay_apart(daily):
    daily(lambda s, day: s.shell("make", ("Error: disk is full", "Error: bad licence", "Error: no key")[day], code=1))

    assert found() == []


def test_the_routine_failures_of_work_are_no_findings(daily):
    def work(session, day):
        session.edit("cart.go").shell("go build ./...", "cart.go:3:1: undefined: tax", code=1)
        session.shell("go test ./...", "--- FAIL: TestTotal (0.00s)", code=1).edit("cart.go").shell("go test ./...")
        for message in ("File has not been read yet.", "String to replace not found in file."):
            session.call("Edit", {"file_path": "cart.go"}, message, error=True)
        session.call("Read", {"file_path": "tax.go"}, "Sibling tool call errored", error=True)
        session.shell("grep -r discount .", code=1).shell("gh pr checks", "test\tfail\t1m", code=1)
        session.shell("python3 -c 'print(rows[0])'", "KeyError: 0", code=1)
        session.shell("go run .", "panic: runtime error: nil pointer\n[signal SIGSEGV: segmentation violation]", code=2)
        session.shell("ls *.orig", "zsh:1: no matches found: *.orig", code=1)

    daily(work, range(6))

    assert found() == []


def test_lint_is_counted_by_rule_and_a_rule_broken_once_is_left_out(daily):
    daily(lambda s, day: s.shell("ruff check | tail", f"a.py:1:1: B904 raise from\na.py:2:1: E70{day} other"))

    finding = only()

    assert finding.title == "The linter keeps reporting the rule `B904`"
    assert "B904 raise from" in finding.evidence[0].quote


def test_lint_that_fails_for_another_reason_each_time_is_no_finding(daily):
    daily(lambda s, day: s.shell("ruff check", f"a.py:2:1: E70{day} other", code=1), range(6))

    assert found() == []


def test_missing_paths_are_grouped_by_path_and_not_as_one_bucket(daily):
    def work(session, day):
        session.read(f"notes/day{day}.md", missing=True)
        session.read(f"app/views/page{day}.py", missing=True).read(f"app/page{day}.py")

    daily(work)

    assert only().detail == MissingPath("app/views", "app")


def test_of_the_paths_that_the_instructions_name_only_those_tripped_over_are_found(project, daily):
    (project / "CLAUDE.md").write_text("Settings are in `config/app.yml`.\nThe build writes `dist/app.js`.\n")
    daily(lambda s, _: s.read("config/app.yml", missing=True).read("config/app.yaml"))

    finding = only()

    assert finding.title == "Agents look for `config/app.yml`; it is `config/app.yaml`"
    assert (finding.status, finding.place.line) == ("wrong", 1)


def test_the_same_path_in_two_projects_is_two_paths(project, retro):
    for day, folder in enumerate((project, project.with_name("blog"))):
        folder.mkdir(exist_ok=True)
        Claude(folder, day=day).person(f"Task {day}").read("app.yml", missing=True).read("app.yaml").save()

    assert retro("--all-projects", "--json").json["findings"] == []


def test_a_path_that_is_there_now_or_was_about_to_be_made_is_no_finding(project, daily):
    (project / "TODO.md").touch()
    daily(lambda s, _: s.read("TODO.md", missing=True).read("plan.md", missing=True).write("plan.md"), range(8))

    assert found() == []


def test_a_cd_that_outlives_its_call_is_one_finding(project, daily):
    slips = (
        ("cd web && npm test", "bash: cd: web: No such file or directory"),
        ("git add web/app.js", "fatal: pathspec 'web/app.js' did not match any files"),
        ("cargo test", "error: could not find `Cargo.toml` in `/x/web` or any parent directory"),
    )

    def work(session, day):
        session.shell("cd web").cwd = f"{project}/web"
        session.shell(*slips[day], code=1)

    daily(work)

    finding = only()

    assert finding.title.startswith("A `cd` outlives its call")
    assert len(finding.sessions) == 3


def test_a_command_that_needs_a_subfolder_says_which(daily):
    daily(lambda s, _: s.shell("mvn test", "there is no POM in this directory", code=1).shell("cd api && mvn test"))

    assert only().title == "`mvn test` failed until run in `api/`"


def test_the_wrong_shell_is_one_finding(daily):
    slips = (
        ("grep -r --include=*.py tax .", "zsh:1: no matches found: --include=*.py"),
        ("echo ===", "zsh:1: == not found"),
        ("status=$?", "zsh:1: read-only variable: status"),
    )
    daily(lambda s, day: s.shell(*slips[day], code=1))

    assert "zsh" in only().title


def test_a_sandbox_denial_points_to_the_setting_and_says_what_that_opens(daily):
    def work(session, day):
        session.shell("npm install", "npm error getaddrinfo ENOTFOUND registry.example.com", code=1)
        again = {"cmd": "npm install", "sandbox_permissions": "require_escalated"}
        session.call("exec_command", again, "Process exited with code 0\nOutput:\nadded 9 packages")

    daily(work, agent=Codex)

    finding = only()

    assert finding.title == "The sandbox stops `npm install` from using the network or a local port"
    assert (finding.lesson, finding.remedy) == ("", "setting")
    assert "`default_permissions`, instead set `enabled = true` under `[permissions.NAME.network]`" in finding.advice
    assert "`network_access = true`, which opens the whole network" in finding.advice


def test_each_denial_of_a_sandbox_is_a_finding_with_its_own_commands(daily):
    def denied(session, command, output):
        session.shell(command, output, code=1)
        again = {"cmd": command, "sandbox_permissions": "require_escalated"}
        session.call("exec_command", again, "Process exited with code 0\nOutput:\nok")

    def work(session, day):
        denied(session, "git switch main", "fatal: Unable to create '/srv/.git/index.lock': Operation not permitted")
        if day < 2:
            denied(session, ("git fetch", "git pull")[day], "ssh: Could not resolve hostname example.com")

    daily(work, days=range(3), agent=Codex)

    assert [finding.title for finding in found()] == [
        "The sandbox stops `git switch` from writing to .git",
        "The sandbox stops `git fetch` and `git pull` from using the network or a local port",
    ]


def test_a_test_that_no_edit_mends(daily):
    daily(lambda s, _: s.shell("go test ./...", "--- FAIL: TestClock (2.00s)", code=1).shell("go test ./...", "ok"))

    assert "TestClock" in only().title and only().faint


def test_a_command_that_rules_deny(daily):
    denial = "Permission to use Bash with command rm -rf out has been denied."
    daily(lambda s, day: s.call("Bash", {"command": f"cd p{day} && rm -rf out"}, denial, error=True))

    assert (only().detail.command, only().faint, only().lesson) == ("rm -rf", True, "")


def test_a_hook_that_blocks_is_grouped_by_what_it_says(daily):
    daily(lambda s, day: s.blocked(("npm i", "npm ci", "npm i zod")[day], "Use pnpm in this repository."))

    finding = only()

    assert finding.title.endswith(": Use pnpm in this repository.")
    assert len(finding.sessions) == 3


def test_refusals_count_only_where_they_are_about_the_command(project):
    asides = (
        "One more thing: the label should read Basket.",
        "Also, what does the tax table hold?",
        "Wait, my coffee.",
    )
    for day, aside in enumerate(asides):
        Claude(project, day=day).person(f"Task {day}").refused("npm run e2e", "don't run it, too slow").refused(
            "git push", aside
        ).save()

    (finding,) = [finding for finding in found() if finding.kind == "refusal"]

    assert (finding.lesson, finding.scope) == ("Do not run `npm run e2e` unless asked.", "personal")


def test_a_broken_hook_is_to_be_mended(daily):
    fields = {"hookName": "PostToolUse:Edit", "command": "sh .claude/hooks/format.sh"}
    daily(lambda s, day: s.attachment("hook_non_blocking_error", stderr=f"line {day}: biome: not found", **fields))

    finding = only()

    assert finding.title.startswith("The PostToolUse hook `format.sh` keeps failing")
    assert finding.remedy == "hook"


def test_retros_own_output_and_pasted_transcripts_are_no_evidence(project):
    printed = "bash: python: command not found"
    for day in range(4):
        session = Claude(project, day=day).person(f"{day}\n```\n$ python seed.py\n{printed}\n```")
        session.shell("retro digest | head -50", printed).shell("jq -r .text old.jsonl | head", f"  {printed}")
        session.save()

    assert found() == []


NOT_INSTALLED = failing("shfmt -d .", "bash: shfmt: command not found")


def test_twenty_hits_in_one_session_are_one_occasion(daily):
    daily(lambda s, day: [NOT_INSTALLED(s, day) for _ in range(20)], [0])

    assert found() == []


def test_one_afternoons_stack_of_sessions_is_one_occasion(project, daily):
    for hour in range(5):
        NOT_INSTALLED(Claude(project, start=FIRST_DAY + timedelta(hours=hour)).person("Tidy up."), 0).save()
    assert [finding for finding in found() if finding.kind == "failure"] == []

    daily(NOT_INSTALLED, [2])

    assert [(len(finding.sessions), finding.occasions) for finding in found() if finding.kind == "failure"] == [(6, 2)]


def test_more_sessions_outrank_more_hits(daily):
    daily(lambda s, day: [NOT_INSTALLED(s, day) for _ in range(10)], [1, 4])
    daily(failing("yq . a.yml", "bash: yq: command not found"), [0, 2, 3, 5])

    assert [finding.detail.signature for finding in found()] == ["command: yq", "command: shfmt"]


def test_what_still_happens_outranks_what_has_stopped(daily):
    daily(NOT_INSTALLED, range(5))
    daily(lambda s, _: s.read("README.md"), range(5, 8))
    daily(failing("yq . a.yml", "bash: yq: command not found"), range(8, 12))

    assert [(finding.detail.signature, finding.stopped) for finding in found()] == [
        ("command: yq", False),
        ("command: shfmt", True),
    ]


def test_a_findings_id_stays_as_the_history_grows(daily):
    daily(NOT_INSTALLED)
    before = only()

    daily(NOT_INSTALLED, range(3, 6), agent=Codex)

    assert (only().id, len(only().sessions)) == (before.id, 6)


def test_a_message_without_a_cause_is_never_on_the_page(daily, retro):
    daily(failing("make schema", "Error: the schema registry is locked by another deployment"), range(6))

    assert retro("findings", "--json", "--all").json["findings"] == []
    (listed,) = retro("findings", "--json", "--limit", "20").json["findings"]
    assert "schema registry is locked" in listed["title"] and not listed["lesson"]


def test_a_module_that_is_missing_with_no_cure_is_faint(daily):
    daily(failing("python3 a.py", "No module named 'yaml'"))

    assert (only().faint, only().lesson) == (True, "")


def test_a_command_that_needs_a_subfolder_is_no_cd_that_outlived_its_call(project, daily):
    def work(session, _):
        session.shell("cd web").cwd = f"{project}/web"
        session.shell(f"cd {project} && mvn test", "there is no POM in this directory", code=1)
        session.shell(f"cd {project}/api && mvn test")

    daily(work)

    assert only().title == "`mvn test` failed until run in `api/`"


def test_other_programs_with_the_same_cure_are_one_finding(daily):
    slips = (("python", "bash: python: command not found"), ("python3", "No module named 'shop'"))
    daily(
        lambda s, day: s.shell(f"{slips[day % 2][0]} a.py", slips[day % 2][1], code=1).shell("env/bin/python a.py"),
        range(4),
    )

    assert (only().detail.fix, len(only().sessions)) == ("env/bin/python", 4)


def test_a_hook_that_sends_the_agent_back_is_one_faint_finding_whatever_it_says(daily):
    def work(session, day):
        blocking = {"blockingError": ("No changelog entry.", "Tests were not run.")[day % 2], "command": "./gate.sh"}
        session.attachment("hook_blocking_error", hookName="Stop", blockingError=blocking)

    daily(work, range(4))

    assert (len(only().sessions), only().faint, only().lesson) == (4, True, "")
