"""What the real clients write today is read, and nothing in it is unknown."""

import sys
import time

import pytest

from tests.agents.reading import only, said, stored
from tests.clients.isolation import NAMES
from tests.clients.model import Call, shell

pytestmark = pytest.mark.client

CORRECTION = "No, use find here"
RESUME = {
    "claude": lambda session: ("--resume", session),
    "codex": lambda session: ("resume", session),
    "copilot": lambda session: (f"--resume={session}",),
    "gemini": lambda session: ("--resume", "latest"),
    "opencode": lambda session: ("--session", session, "--fork"),
    "pi": lambda session: ("--fork", session),
    "qwen": lambda session: ("--resume", session, "--fork-session"),
}
PAUSES = {"claude": 7, "codex": 0, "copilot": 7}
FAILING_SERVER = """
import json, sys
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "db", "version": "1"}},
    "tools/list": {"tools": [{"name": "query", "inputSchema": {"type": "object"}}]},
    "tools/call": {"isError": True, "content": [{"type": "text", "text": "no such table"}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}
        print(json.dumps(answer), flush=True)
"""


@pytest.mark.parametrize("agent", NAMES)
def test_a_failing_command_and_a_correction(agent, request):
    client = request.getfixturevalue(agent)
    first = client.run("List the folder", [shell("ls nope"), "It is missing."])

    session, steps = only()

    prompt, call, reply = (step for step in steps if step.kind != "notice")
    assert (session.agent, prompt.kind, prompt.text) == (agent, "program", "List the folder")
    assert (call.text, call.status, reply.text) == ("ls nope", "error", "It is missing.")
    assert call.exit_code and "nope" in call.output and session.output_tokens

    time.sleep(PAUSES.get(agent, 1))  # as a person does
    client.run(CORRECTION, ["I will."], *RESUME[agent](first.session))

    ((session, steps),), coverage = stored()

    # Other agents resume `codex exec` at a person's pace.
    assert said(steps)[-1:] == ([] if agent == "codex" else [CORRECTION])
    assert ([step.text for step in steps].count(CORRECTION), session.tool_errors) == (1, 1)
    assert (coverage.unknown_records, coverage.bad_lines, coverage.skipped) == (0, 0, {})


def test_opencodes_export_and_sub_agent(opencode, tmp_path):
    task = Call("task", {"description": "Find", "prompt": "Find the cart", "subagent_type": "general"})
    run = opencode.run("Look", [task, shell("ls nope"), "Not there.", "It is missing."])
    (tmp_path / "export.json").write_text(opencode.isolation.run("opencode", "export", run.session).stdout)

    assert [step.kind for step in only(tmp_path / "export.json")[1]] == ["program", "call", "agent"]
    main, child = only()[0].threads
    assert (main.steps, child.agent_type, child.parent_step, child.errors) == (3, "general", 2, 1)


def test_the_calls_in_a_cell_of_codexs(codex, home):
    (home / "server.py").write_text(FAILING_SERVER)
    with codex.config.open("a") as config:
        config.write(f'[mcp_servers.db]\ncommand = "{sys.executable}"\nargs = ["{home}/server.py"]\n')
    script = 'await tools.exec_command({cmd: "ls nope"}); await tools.mcp__db__query({sql: "x"})'

    codex.run("Look", [Call("exec", script)], "--enable", "code_mode")

    calls = [(step.tool, step.status) for step in only()[1] if step.kind == "call"]
    assert calls == [("exec_command", "error"), ("mcp__db__query", "error")]
