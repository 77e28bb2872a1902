"""The page, a finding in full, and the digest."""

import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.base.text import estimate_tokens
from agent_retro.findings.citations import stands_in
from agent_retro.views.quotes import columns, fit_result
from tests.builders import FIRST_DAY, Claude


def trip(session, tools):
    for tool in tools:
        command = f"{tool} --config conf/deep/down/below/settings.toml --verbose " + "src/module.py " * 9
        session.shell(command, f"bash: {tool}: command not found", code=127)
    return session


@pytest.fixture
def troubled(project):
    """Twelve things go wrong in each of six sessions."""
    tools = [f"a-tool-with-quite-a-long-name-of-its-own-{letter}" for letter in "abcdefghijkl"]
    return [trip(Claude(project, day=day, headless=True).person("Go on."), tools).save() for day in range(6)]


def finish(retro):
    """A retrospective covers its sessions once something has been applied."""
    finding = retro("--json").json["findings"][0]["id"]
    retro("apply", retro("propose", finding, "--json").json["id"])
    retro("finish")


def test_the_page_shows_ten_findings_within_eighty_lines(troubled, retro):
    page = retro().out

    assert len(page.splitlines()) <= 80
    assert max(map(len, page.splitlines())) <= 100
    assert len(re.findall(r"^ *\d+  `a-tool", page, re.MULTILINE)) == 10
    assert "2 weaker (retro --limit 20)" in page
    assert "Read 6 files; skipped nothing." in page


def test_the_commands_that_the_page_suggests_work(troubled, retro):
    commands = re.findall(r"^  retro (\w+(?: f-\w+)?)", retro().out, re.MULTILINE)

    assert [command.split()[0] for command in commands] == ["review", "show"]
    for command in commands:
        retro(*command.split())


def test_the_page_says_which_options_its_commands_need(troubled, retro):
    assert "the same" not in retro().out
    assert re.search(
        r"retro review --from \S+ --agent claude", retro("--from", troubled[0].path.parent, "--agent", "claude").out
    )


def test_json_has_the_counts_dates_and_evidence(troubled, retro):
    result = retro("findings", "--limit", 3, "--json").json

    assert len(result["findings"]) == 3
    finding = result["findings"][0]
    assert (finding["kind"], finding["status"], finding["days"]) == ("failure", "missing", 6)
    assert finding["sessions"] == [session.id for session in troubled]
    assert finding["first"] < finding["last"]
    assert finding["waste"]["calls"] == 6
    assert len({cited["session"] for cited in finding["evidence"]}) == 5
    assert result["left_out"] == {"more": 9, "seen": 0, "dismissed": 0, "dropped": 0}


def test_a_finding_opens_with_its_evidence_and_sessions(troubled, retro):
    finding = retro("--json").json["findings"][0]

    text = retro("show", finding["id"]).out

    assert finding["title"] in text
    assert all(session.id[:8] in text for session in troubled)
    assert "command not found" in text


def test_after_a_retrospective_only_new_evidence_is_shown(project, troubled, retro):
    finish(retro)
    assert "No finding has new evidence since the last retrospective." in retro().out

    trip(Claude(project, day=9).person("Once more."), ["a-tool-with-quite-a-long-name-of-its-own-c"]).save()

    assert [row["detail"]["command"][-1] for row in retro("--json").json["findings"]] == ["c"]
    assert "1 new session." in retro().out
    assert len(retro("--all", "--json").json["findings"]) == 10


def test_an_ignored_line_is_not_repeated(project, retro):
    (project / "CLAUDE.md").write_text("Always run `python3`, never `python`.\n")
    os.utime(project / "CLAUDE.md", (FIRST_DAY.timestamp() - 86400,) * 2)
    for day in range(3):
        session = Claude(project, day=day, headless=True).person("Go on.")
        session.shell("python seed.py", "sh: 1: python: not found", code=127).shell("python3 seed.py").save()

    page = " ".join(retro().out.split())

    assert "ignored: CLAUDE.md:1" in page
    assert "Run `python3`" not in page
    assert "A guard can warn the agent" in page


def test_without_the_instruction_files_no_status_claims_that_nothing_is_written(project, troubled, home, retro):
    elsewhere = ("--from", str(home / ".claude"))
    finding = retro("findings", *elsewhere, "--json").json["findings"][0]["id"]
    assert "Not checked" in retro("show", finding, *elsewhere).out
    assert "may be written down already" in " ".join(retro("findings", *elsewhere).out.split())

    (project / "CLAUDE.md").write_text("Be brief.\n")

    assert "no line was found that says so" in retro("show", finding, *elsewhere).out


def test_a_session_that_spans_days_counts_for_one(project, retro):
    for day in (0, 4):
        session = trip(Claude(project, day=day, headless=True).person("Go on."), ["yq"])
        trip(session.wait(days=2), ["yq"]).save()

    assert "2 sessions on 2 days" in retro().out


def test_a_quote_is_not_cut_within_a_number():
    quote = "gh pr merge … Pull request someone/somewhere#1311 is not mergeable: the policy prohibits the merge."

    assert all(re.findall(r"\d+", fit_result(quote, width)) in ([], ["1311"]) for width in range(50, 100))


def test_a_dismissed_finding_is_counted_and_not_shown(troubled, retro):
    first = retro("--json").json["findings"][0]["id"]
    retro("dismiss", first, "--reason", "Known.")

    page = retro().out

    assert first not in page
    assert "1 dismissed" in page


def test_too_little_history_says_so_and_shows_single_events(project, retro):
    session = Claude(project).person("Add the library.").refused("pip install attrs", "No, never pip. Use uv here.")
    session.save()

    page = retro().out

    assert "Too little history to tell what keeps going wrong: 1 session." in page
    assert "The strongest single events" in page
    assert f"{session.id[:8]}:3" in page
    assert "No, never pip. Use uv here." in page
    assert retro("--json").json["findings"] == []


def test_silence_is_not_reported_as_a_clean_run(project, retro):
    texts = ("Πρόσθεσε μια σελίδα", "Άλλαξε το χρώμα", "Γράψε τις οδηγίες", "Φτιάξε το μενού", "Σβήσε τα παλιά αρχεία")
    for day, text in enumerate(texts):
        Claude(project, day=day).person(text).agent("OK.").raw(b"{broken").save()

    page = " ".join(retro().out.split())

    assert "no proof of a clean run" in page
    assert "Greek (5 messages)" in page
    assert "5 damaged lines" in page


def test_control_characters_of_a_transcript_reach_no_terminal(project, retro):
    for day in range(3):
        Claude(project, day=day).person("Go.").blocked("npm i", "Stop\x1b]0;x\x07 \x08\u202e, use `bun`").save()
    finding = retro("--json", "--limit", "20").json["findings"][0]

    for text in (retro("--limit", "20").out, retro("show", finding["id"]).out, retro("digest").out):
        assert "Stop" in text
        assert not re.search("[\x07\x08\x1b\u202e]", text)


WORDS = st.lists(
    st.sampled_from(["make", "/a/b/c/d/e.py", "2>&1", "検査に失敗", "x.go:1:2:", "error", "(rule)"]), min_size=1
)


@given(WORDS, WORDS, st.integers(50, 120))
def test_a_quote_that_is_cut_to_fit_still_stands_in_its_step(call, output, width):
    call, output = " ".join(call), " ".join(output)

    quote = fit_result(f"{call} … {output}", width)

    assert columns(quote) <= width
    assert stands_in(quote, f"{call} {output}")


@pytest.fixture
def eventful(project, troubled):
    session = Claude(project, day=7).person("Add the tax.").edit("tax.py")
    session.person("No, that's wrong. Revert it, I told you not to touch that file.").agent("You're right.")
    session.call("Bash", {"command": "npm run e2e"}, None).interrupt().person("Later.")
    for _ in range(3):
        session.shell("make deploy", "Error: the bucket is locked", code=2)
    session.subagent("Find the rates").read("rates.py", missing=True)
    return session.save()


def test_the_digest_has_findings_first_and_then_each_kind_of_signal(eventful, retro):
    digest = retro("digest").out

    assert re.findall("^## (.+)", digest, re.MULTILINE) == [
        "Findings",
        "Pushback",
        "Interrupts and refusals",
        "Errors and loops",
        "Left out",
    ]
    assert "Coverage: Read 8 files" in digest


@pytest.mark.parametrize("budget", [600, 900, 2000])
def test_the_digest_keeps_to_its_budget_and_says_how_to_get_the_rest(eventful, retro, budget):
    digest = retro("digest", "--budget", budget).out

    assert budget * 0.6 < estimate_tokens(digest) <= budget
    assert re.search(r"- Findings: \d+ of 12\. `retro findings --limit 12`", digest)
    assert "  - f-" in digest


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"])
def test_the_digest_leaves_out_the_session_that_it_is_run_from(eventful, retro, monkeypatch, variable):
    assert eventful.id[:8] in retro("digest").out
    assert eventful.id[:8] not in retro("digest", "--exclude-session", eventful.id[:8]).out

    monkeypatch.setenv(variable, eventful.id)

    assert eventful.id[:8] not in retro("digest").out


def test_the_digest_follows_the_watermark(eventful, retro):
    finish(retro)

    assert "## Pushback" not in retro("digest").out
    assert "## Pushback" in retro("digest", "--all").out


def test_the_digest_goes_to_a_file(project, eventful, retro):
    result = retro("digest", "--out", "digest.md", "--json").json

    assert (project / "digest.md").read_text(encoding="utf-8") == result["markdown"] == retro("digest").out
    assert "Cannot write" in retro("digest", "--out", f"{__file__}/digest.md", expect=1).err
