"""`retro findings --judge` and the `mine` skill through the real clients."""

import json
import sys

import pytest

from tests.clients.model import Call, shell
from tests.judge.judged import TITLE, reading, write_history

pytestmark = pytest.mark.client


def answer(request):
    return {"drop": [], **reading(request.text)}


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
    (project / "CLAUDE.md").write_text("# The mascot is a walrus\n")  # a heading is on no page
    (project / ".claude").mkdir()
    elsewhere = {"env": {"ANTHROPIC_MODEL": "the-projects-choice"}}
    (project / ".claude" / "settings.json").write_text(json.dumps(elsewhere))
    isolation.model.script.append(lambda request: Call("StructuredOutput", answer(request)))

    page = judged(isolation)

    assert page["findings"][0]["title"] == TITLE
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
    assert page["judge"]["pages"] == 1


def test_codex_judges_with_no_shell_mcp_server_or_transcript(codex, isolation, project, home):
    write_history(project)
    before = transcripts(home)
    (project / "AGENTS.md").write_text("# The mascot is a walrus\n")  # a heading is on no page
    with codex.config.open("a") as config:
        config.write(f'[mcp_servers."my.db"]\ncommand = "touch"\nargs = ["{home / "started"}"]\n')
    script = [shell("echo ran-$((6*7))"), lambda request: json.dumps(answer(request))]
    isolation.model.script.extend(script)

    page = judged(isolation, "codex")

    assert page["judge"]["failure"] is None
    assert page["findings"][0]["title"] == TITLE
    assert any(request.results for request in isolation.model.requests)
    for request in isolation.model.requests:
        assert request.body["text"]["format"]["strict"]
        assert "ran-42" not in request.text
        assert "exec_command" not in {tool.get("name") for tool in request.body["tools"]}
        assert "spawn_agent" not in json.dumps(request.body)
        assert "walrus" not in request.text
    assert transcripts(home) == before
    assert not (home / "started").exists()


def test_a_client_that_takes_too_long_is_ended(claude, isolation, project, home):
    write_history(project)
    (home / "retro").mkdir()
    (home / "retro" / "settings.toml").write_text("[judge]\ntimeout_seconds = 0.01\n")

    page = judged(isolation, "claude")

    assert "timed out" in page["judge"]["failure"]
    assert page["judge"]["pages"] == 1


def test_mining_reads_and_answers_a_page_with_no_permission_prompt(claude, retro, project):
    write_history(project)
    claude.install_plugin()

    def reply(request):
        written = answer(request)
        written["findings"][0] |= {
            "lesson": 'Don\'t add up; run `total "$(cat basket)"` && check.',
            "trigger": {"edit": "*"},
        }
        text = json.dumps(written, indent=1).replace("'", r"\u0027")
        return shell(f"retro judge --file - <<< '{text}'")

    script = [shell("retro digest --unread"), reply, shell("retro findings --all --limit 20"), "Found one."]
    mined = claude.run("/retro:mine", script, allowed="Read")

    assert mined.events[-1]["permission_denials"] == []
    assert "Nothing is unread" in mined.results[1]
    assert TITLE in mined.results[2]
