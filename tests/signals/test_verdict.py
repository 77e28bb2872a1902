"""Whether one call failed, and why."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.findings.citations import stands_in
from agent_retro.signals.verdict import judge_command

RED = {
    "pytest -q": "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed, 9 passed in 0.4s",
    "python -m unittest": "Ran 4 tests in 0.01s\n\nFAILED (failures=1)",
    "npx jest": "Tests:       2 failed, 14 passed, 16 total",
    "npx mocha": "  12 passing\n  1 failing",
    "npx tsc --noEmit": "src/cart.ts(4,7): error TS2322: Type 'string' is not assignable to type 'number'.",
    "cargo test": "test result: FAILED. 7 passed; 1 failed; 0 ignored",
    "cargo build": "error[E0382]: borrow of moved value: `cart`",
    "go test ./...": "--- FAIL: TestTotal (0.00s)\nFAIL",
    "./gradlew test": "CartTest > adds tax FAILED\n\nBUILD FAILED in 9s",
    "mvn -q verify": "[ERROR] Tests run: 8, Failures: 1, Errors: 0, Skipped: 0",
    "sbt test": "[error] Failed: Total 8, Failed 1, Errors 0, Passed 7",
    "dotnet test": "Failed!  - Failed:     2, Passed:    30, Skipped:     0",
    "dotnet build": "Cart.cs(8,3): error CS0103: The name 'tax' does not exist in the current context",
    "bundle exec rspec": "14 examples, 2 failures",
    "bin/rails test": "20 runs, 41 assertions, 0 failures, 1 errors, 0 skips",
    "vendor/bin/phpunit": "FAILURES!\nTests: 9, Assertions: 20, Failures: 1.",
    "vendor/bin/phpstan analyse": " [ERROR] Found 3 errors",
    "swift test": "Executed 6 tests, with 1 failure (0 unexpected) in 0.2 seconds",
    "xcodebuild build": "** BUILD FAILED **",
    "flutter test": "00:04 +11 -1: Some tests failed.",
    "mix test": "9 tests, 1 failure",
    "ctest": "80% tests passed, 2 tests failed out of 10",
    "make check": "make: *** [Makefile:12: check] Error 1",
}
GREEN = {
    "pytest -q": "10 passed, 1 xfailed in 0.4s",
    "npm test": "error: the payment was declined\n 31 pass\n 0 fail\nRan 31 tests",
    "npm run lint": "0 errors, 0 failed",
    "npx eslint .": "  3:1  warning  Unexpected console statement  no-console\n✖ 1 problem (0 errors, 1 warning)",
    "ruff check --fix": "Found 2 errors (2 fixed, 0 remaining).",
    "cargo test": "test errors::reports_failure ... ok\ntest result: ok. 8 passed; 0 failed; 0 ignored",
    "go test -v ./...": "=== RUN   TestPermissionDenied\n--- PASS: TestPermissionDenied (0.00s)\nok  \tshop\t0.1s",
    "mvn -q verify": "Tests run: 8, Failures: 0, Errors: 0, Skipped: 0",
    "dotnet build": "Build succeeded.\n    0 Warning(s)\n    0 Error(s)",
    "dotnet test": "Passed!  - Failed:     0, Passed:    32, Skipped:     0",
    "bundle exec rspec": "14 examples, 0 failures",
}


@pytest.mark.parametrize("command", RED)
def test_a_red_check_behind_a_pipe_is_a_failure(command):
    verdict = judge_command(f"{command} 2>&1 | tail -20", RED[command], False)

    assert verdict.hidden
    assert verdict.blamed.program != "tail"
    assert verdict.routine


@pytest.mark.parametrize("command", GREEN)
def test_a_green_check_is_none_whatever_words_it_prints(command):
    assert judge_command(f"{command} 2>&1 | tail -20", GREEN[command], False) is None


def test_a_check_whose_exit_code_reached_the_client_is_believed():
    assert judge_command("pytest", "imported 40 rows, 2 failed\n3 passed", False) is None
    assert judge_command("pytest", "2 failed, 3 passed", False, unsure=True).hidden


@pytest.mark.parametrize(
    "command", ["cat build.log | tail", "git log -5 | head", "gh run view 7 --log | tail", "grep -rn FAIL docs | head"]
)
def test_a_failure_that_a_call_only_shows_is_not_its_own(command):
    shown = "--- FAIL: TestTotal (0.00s)\nModuleNotFoundError: No module named 'yaml'\n3 failed"

    assert judge_command(command, shown, False) is None


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("grep -rn discount src", ""),
        ("cd src && rg discount", ""),
        ("git diff --exit-code", "-old\n+new"),
        ("gh pr checks 12", "lint\tfail\t9s\thttps://example.com/runs/1"),
        ("pkill -f server", ""),
        ("git status", "Sibling tool call errored"),
        ("make", "Cancelled: parallel tool call Bash(ls) errored"),
    ],
)
def test_an_exit_code_that_is_only_an_answer_is_no_failure(command, output):
    assert judge_command(command, output, True) is None


@pytest.mark.parametrize("command", ["retro", "uv run retro findings | head", "python -m agent_retro show f-1; true"])
@pytest.mark.parametrize("failed", [True, False])
def test_the_output_of_retro_itself_is_no_evidence(command, failed):
    assert judge_command(command, "zsh:1: command not found: python", failed) is None


@pytest.mark.parametrize(
    ("command", "output", "signature"),
    [
        ("python x.py", "zsh:1: command not found: python", "command: python"),
        ("python x.py", "/bin/bash: line 1: python: command not found", "command: python"),
        ("python x.py", "sh: 1: python: not found", "command: python"),
        ("jq .", "jq : The term 'jq' is not recognized as the name of a cmdlet, function", "command: jq"),
        ("make", "'make' is not recognized as an internal or external command,", "command: make"),
        ("pytest", "collected 0 items\nE   ModuleNotFoundError: No module named 'shop'\n1 error", "module: shop"),
        ("node x.js", "Error: Cannot find module 'zod'\n    at Module._load", "module: zod"),
        ("rspec", "LoadError:\n  cannot load such file -- rails_helper", "module: rails_helper"),
        ("npm run check", 'npm error Missing script: "check"', "task: check"),
        ("./gradlew lint", "Task 'lint' not found in root project 'shop'.", "task: lint"),
        ("make tests", "make: *** No rule to make target 'tests'.  Stop.", "task: tests"),
        ("pytest --cov", "pytest: error: unrecognized arguments: --cov", "option: --cov"),
        ("pip install x", "error: externally-managed-environment", "version: Python"),
        ("./gradlew build", "> Unsupported class file major version 65", "version: Java"),
        ("bundle install", "Your Ruby version is 2.6.10, but your Gemfile specified 3.3.0", "version: Ruby"),
        ("dotnet build", "MSBUILD : error MSB1003: Specify a project or solution file.", "directory"),
        ("cargo test", "error: could not find `Cargo.toml` in `/srv` or any parent directory", "directory"),
        ("cd web && ls", "bash: cd: web: No such file or directory", "directory: web"),
        ("cd /srv/web && ls", "bash: cd: /srv/web: No such file or directory", "path: web"),
        ("cat docs/api.md", "cat: docs/api.md: No such file or directory", "path: api.md"),
        ("npm test", "Error: listen EPERM: operation not permitted 0.0.0.0\n1 failed", "sandbox: local ports"),
        ("git add .", "fatal: Unable to create '/a/.git/index.lock': Read-only file system", "sandbox: .git"),
        ("swift build", "sandbox-exec: sandbox_apply: Operation not permitted", "sandbox: commands"),
        ("rspec", 'connection to server at "::1", port 5432 failed: Connection refused', "service: 5432"),
        ("a && b", "The token '&&' is not a valid statement separator in this version.", "shell: PowerShell syntax"),
        ("sed -i s/a/b/ f", 'sed: 1: "f": invalid command code f', "shell: BSD tools"),
        ('git commit -m "Fix `total`"', "bash: total: command not found", "shell: quoting"),
        ('python3 -c "\n print(1)"', "IndentationError: unexpected indent", "shell: inline script"),
        ("git status && gh pr view", "error connecting to api.example.com", "network"),
        ("git commit -m x", "black....Failed\n- hook id: black\n- files were modified", "git hook: black"),
        ("./deploy.sh", "Uploading\nError: bucket 'eu-17' is locked\nexit 1", "other: Error: bucket <name> is locked"),
        ("./deploy.sh", "設定ファイルが見つかりません", "other: 設定ファイルが見つかりません"),
    ],
)
def test_the_signature_comes_from_the_diagnostic_line(command, output, signature):
    verdict = judge_command(command, output, True)

    assert verdict.signature == signature
    assert not verdict.routine
    assert stands_in(verdict.diagnostics[0].line, output)


@pytest.mark.parametrize(
    ("command", "output", "rule"),
    [
        ("ruff check", "shop/cart.py:3:1: F401 [*] `os` imported but unused", "F401"),
        ("ruff check", "E722 Do not use bare `except`\n --> shop/cart.py:9:5", "E722"),
        (
            "pylint shop",
            "shop/cart.py:1:0: C0114: Missing docstring (missing-module-docstring)",
            "missing-module-docstring",
        ),
        (
            "npx eslint .",
            "  7:9  error  Unexpected any  @typescript-eslint/no-explicit-any",
            "@typescript-eslint/no-explicit-any",
        ),
        ("golangci-lint run", "cart.go:9:2: shadows a builtin (predeclared)", "predeclared"),
        (
            "cargo clippy",
            "= help: visit https://example.com/rust-clippy/index.html#needless_return\nerror: x",
            "needless_return",
        ),
        (
            "rubocop",
            "app/cart.rb:2:3: C: [Correctable] Style/GuardClause: Use a guard.\n1 offense",
            "Style/GuardClause",
        ),
        (
            "./gradlew ktlintCheck",
            "Cart.kt:3:1: Wildcard import (standard:no-wildcard-imports)\nBUILD FAILED",
            "standard:no-wildcard-imports",
        ),
        ("mvn checkstyle:check", "[ERROR] Cart.java:4:1: Missing a Javadoc comment. [JavadocMethod]", "JavadocMethod"),
        ("swiftlint", "Cart.swift:8:9: error: Force Cast Violation: avoid it (force_cast)", "force_cast"),
        ("dotnet build", "Cart.cs(3,9): error CA1822: Member 'Total' can be static", "CA1822"),
        (
            "phpcs",
            " 12 | ERROR | Line is too long (Generic.Files.LineLength.MaxExceeded)",
            "Generic.Files.LineLength.MaxExceeded",
        ),
        ("npx prettier --check .", "[warn] Code style issues found in 2 files.", "formatting"),
    ],
)
def test_a_lint_failure_is_known_by_its_rule(command, output, rule):
    assert judge_command(f"{command} | tail", output, False).signature == f"lint: {rule}"


def test_every_broken_rule_has_its_signature():
    output = "a.py:1:1: F401 unused\na.py:2:1: E501 long\nb.py:1:1: F401 unused"

    assert judge_command("ruff check", output, True).signatures == ["lint: F401", "lint: E501"]


def test_a_summary_that_counts_nothing_is_no_diagnostic():
    assert judge_command("npm test", "Suite one\nPassed: 9\nFailed: 0\nDone", True).signature == "other"


def test_a_signature_holds_no_folder():
    verdict = judge_command("node x.js", "Error: Cannot find module '/home/ana/shop/x.js'", True)

    assert verdict.signature == "module: x.js"


def test_the_command_that_failed_is_named_and_not_the_first_of_the_line():
    line = "cd api && git status && npm run lint 2>&1 | tail -5"

    assert judge_command(line, "  1:1  error  Unexpected var  no-var", False).command == "npm run lint"


@given(
    st.text(max_size=80),
    st.lists(st.sampled_from([*RED.values(), "İ", "error: ", "\n", "…"]) | st.text()),
    st.booleans(),
)
def test_any_diagnostic_stands_in_the_output(command, pieces, failed):
    output = "".join(pieces)

    verdict = judge_command(command, output, failed)

    for diagnostic in verdict.diagnostics if verdict else ():
        assert all(part in " ".join(output.split()) for part in diagnostic.line.split(" … "))
