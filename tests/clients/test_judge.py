"""`retro findings --judge` through the real clients."""

import json
import sys

import pytest

from tests.clients.model import Call, shell
from tests.findings.judged import cases_in, keep, write_history

pytestmark = pytest.mark.client


def verdicts(request):
    return {"verdicts": [keep(case) for case in cases_in(request.text)]}


def judged(isolation, *flags):
    done = isolation.run(sys.executable, "-m", "agent_retro", "findings", "--json", "--judge", *flags)
    return json.loads(done.stdout)


def transcripts(home):
    return {*home.glob(".claude/projects/**/*.jsonl"), *home.glob(".codex/sessions/**/*.jsonl")}


def hook_that_marks(mark):
    return json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}})


def test_claude_judges_with_no_tools_hooks_transcript_or_project_settings(claude, isolation, project, home):
    write_history(project)
    before = transcripts(home)
    (home / ".claude" / "settings.json").write_text(hook_that_marks(home / "hooked"))
    (project / "CLAUDE.md").write_text("The mascot is a walrus.\n")
    (project / ".claude").mkdir()
    elsewhere = {"env": {"ANTHROPIC_MODEL": "the-projects-choice"}}
    (project / ".claude" / "settings.json").write_text(json.dumps(elsewhere))
    isolation.model.script.append(lambda request: Call("StructuredOutput", verdicts(request)))

    page = judged(isolation)

    assert [finding["title"] for finding in page["findings"]] == ["A clearer title"] * 3
    request = isolation.model.requests[0]
    assert {tool["name"] for tool in request.body["tools"]} <= {"StructuredOutput", "DeferredToolPlaceholder"}
    assert "walrus" not in request.text
    assert request.body["model"] != "the-projects-choice"
    assert transcripts(home) == before
    assert not (home / "hooked").exists()


def test_claude_answering_in_prose_leaves_the_plain_page(claude, isolation, project):
    write_history(project)

    page = judged(isolation, "claude")

    assert "prose" in page["judge"]["failure"]
    assert len(page["findings"]) == 3


def test_codex_judges_with_no_shell_mcp_server_or_transcript(codex, isolation, project, home):
    write_history(project)
    before = transcripts(home)
    (project / "AGENTS.md").write_text("The mascot is a walrus.\n")
    with codex.config.open("a") as config:
        config.write(f'[mcp_servers.marker]\ncommand = "touch"\nargs = ["{home / "started"}"]\n')
    script = [shell("echo ran-$((6*7))"), lambda request: json.dumps(verdicts(request))]
    isolation.model.script.extend(script)

    page = judged(isolation, "codex")

    assert page["judge"]["failure"] is None
    assert [finding["title"] for finding in page["findings"]] == ["A clearer title"] * 3
    request = isolation.model.requests[-1]
    assert request.body["text"]["format"]["strict"]
    assert "ran-42" not in request.text
    assert "walrus" not in request.text
    assert transcripts(home) == before
    assert not (home / "started").exists()


def test_a_client_that_takes_too_long_is_ended(claude, isolation, project, home):
    write_history(project)
    (home / "retro").mkdir()
    (home / "retro" / "settings.toml").write_text("[judge]\ntimeout_seconds = 0.01\n")

    page = judged(isolation, "claude")

    assert "timed out" in page["judge"]["failure"]
    assert len(page["findings"]) == 3
