"""The plugin in the real Claude Code and Codex, from the first edit to the next session's memory."""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agent_retro import __version__
from agent_retro.base.events import read_events
from agent_retro.base.hook_state import logged_errors
from agent_retro.base.memory_index import default_memory_folder
from agent_retro.base.waiting import waiting_sessions
from tests.clients.isolation import missing
from tests.clients.model import Call, shell
from tests.clients.terminal import claude_terminal
from tests.hooks.client import Hooks, write_settings

pytestmark = pytest.mark.client

ANSWER = "Floats broke the invoices, so money is whole cents"
LESSON = "Keep money in integer cents."
KEEP = f"batch answer 1 '{ANSWER}' --lesson '{LESSON}' --why 'Rounding errors.' --how 'For any price.'"


def work(project):
    def edit(old, new):
        return Call("Edit", {"file_path": str(project / "cart.py"), "old_string": old, "new_string": new})

    writes = [Call("Write", {"file_path": str(project / name), "content": "a\n"}) for name in ("cart.py", "tax.py")]
    return [writes, edit("a", "b"), edit("b", "c"), edit("c", "d"), shell("ls nowhere"), "The cart is done."]


def proposal_in(text):
    return re.findall(r"retro apply (p-\w+)", text)[-1]


def memory(project):
    index = Path(default_memory_folder(str(project)), "MEMORY.md")
    return index.read_text() if index.exists() else ""


def test_claude_code_validates_and_installs_it(claude, retro):
    claude.install_plugin()

    for manifest in ("plugin.json", "marketplace.json"):
        claude.isolation.run("claude", "plugin", "validate", claude.plugin / ".claude-plugin" / manifest)
    assert f"Claude Code: retro@retro {__version__}" in retro("doctor").out


def test_headless_the_agent_can_propose_and_only_the_user_can_apply(claude, retro, project):
    write_settings('offer = "session"')
    claude.install_plugin()
    worked = claude.run("Build the cart", work(project))
    resume = ("--resume", worked.session)
    events = read_events(worked.session)
    assert [event["action"] for event in events] == ["start", "prompt", *["write"] * 2, *["edit"] * 3, "shell"]
    assert events[-1]["failed"] and waiting_sessions(str(project)) == {}

    asked = claude.run("/retro:retro", [shell("retro batch"), "Why cart.py?"], *resume)
    assert "# The interview" in asked.sent and "`cart.py` was edited 4 times" in asked.results[-1]
    script = [shell(f"retro {KEEP}"), lambda request: shell(f"retro apply {proposal_in(request.results[-1])}")]
    answered = claude.run(ANSWER, [*script, shell("retro batch finish"), "Done."], *resume)

    [denial] = answered.events[-1]["permission_denials"]
    assert denial["tool_input"]["command"].startswith("retro apply p-") and memory(project) == ""
    assert "1 session covered" in answered.results[-1]
    retro(*denial["tool_input"]["command"].split()[1:])
    assert LESSON.rstrip(".") in claude.run("Add a discount").sent
    assert logged_errors() == []


def test_at_the_terminal_the_user_sees_the_offer_and_approves_with_a_key(claude, project):
    write_settings("offer_after_hour = 0")
    for _ in range(2):
        Hooks(project).work().stop()
    claude.install_plugin()

    with claude_terminal(claude, "--allowedTools", "Bash(retro *)") as terminal:
        terminal.say("Build the cart", work(project))
        terminal.wait_for("retro: 3 sessions are waiting (this one: 5 edits across 2 files)")
        assert len(claude.model.requests) == len(work(project)), "The offer forced a turn."
        terminal.say("/compact")
        terminal.wait_for("retro: this session was compacted")
        terminal.say("/retro:retro", [shell("retro batch"), "What took the tries?"])
        terminal.wait_for("What took the tries?")
        terminal.say(ANSWER, [shell(f"retro {KEEP}"), "Shall I keep it?"])
        terminal.wait_for("Shall I keep it?")
        name = proposal_in(claude.model.requests[-1].results[-1])
        terminal.say("Yes, keep it", [shell(f"retro apply {name}"), shell("retro batch finish"), "It is written."])
        prompt = terminal.wait_for("Do you want to proceed?").partition("approves proposals")[2]
        assert LESSON in prompt and "MEMORY.md" in prompt and memory(project) == ""
        time.sleep(1)
        terminal.enter()
        terminal.wait_for("It is written.")

    assert not any("retro: " in request.text for request in claude.model.asides if request.wants_summary)
    assert waiting_sessions(str(project)) == {}
    assert LESSON.rstrip(".") in claude.run("Add a discount").sent


@pytest.fixture
def bubblewrap():
    """Both clients build their sandbox on it in Linux."""
    if sys.platform == "linux":
        if not (shutil.which("bwrap") and shutil.which("socat")):
            missing("The sandboxes need bubblewrap and socat.")
        if subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"], capture_output=True).returncode:
            pytest.skip("This system lets no sandbox start.")


def test_in_claude_code_s_sandbox_it_reads_and_names_the_setting_that_lets_it_write(claude, project, home, bubblewrap):
    write_settings()
    Hooks(project).work().stop()
    claude.install_plugin()

    def run(script, **sandbox):
        settings = json.dumps({"sandbox": {"enabled": True, "failIfUnavailable": True, **sandbox}})
        return claude.run(ANSWER, script, "--settings", settings).results

    recap, listed = run([shell("retro batch"), shell("retro sessions"), "Done."])
    assert "Files: cart.py" in recap and "sandbox.filesystem.allowWrite" in recap
    assert "Read 1 file" in listed

    allowed = {"allowWrite": [str(home / "retro")]}
    assert "retro apply p-" in run([shell("retro batch"), shell(f"retro {KEEP}"), "Done."], filesystem=allowed)[-1]


def test_in_codex_and_its_sandbox_the_interview_ends_with_a_command_for_the_user(codex, project, home, bubblewrap):
    write_settings()
    codex.install_plugin()
    patch = "*** Begin Patch\n*** Add File: cart.py\n+a\n*** End Patch\n"
    sandbox = {"sandbox": "workspace-write"}
    no_tmp = ("-c", "sandbox_workspace_write.exclude_slash_tmp=true")
    Hooks(project).work().stop()

    def retro(arguments):
        """As the skill says: by the path from its own file."""

        def call(request):
            skill = Path(re.search(r"<path>(.*?/skills/retro/SKILL.md)</path>", request.text)[1])
            return shell(f"{skill.parent}/../../bin/retro {arguments(request) if callable(arguments) else arguments}")

        return call

    refused = codex.run("$retro:retro", [retro("batch"), "Done."], *no_tmp, **sandbox)
    assert "Files: cart.py" in refused.results[0] and "`--add-dir` for Codex" in refused.results[0]

    script = [shell(f"apply_patch <<'EOF'\n{patch}EOF"), retro("batch"), retro(KEEP)]
    script += [retro(lambda request: f"apply {proposal_in(request.results[-1])}"), "Done."]
    run = codex.run(f"$retro:retro {ANSWER}", script, *no_tmp, "--add-dir", home / "retro", **sandbox)

    assert not (project / "AGENTS.md").exists()
    assert [event["action"] for event in read_events(run.session)] == ["start", "prompt", "write", "shell", "shell"]
    codex.isolation.run("sh", "-c", re.search(r"^!(.*apply p-\w+)", run.results[-1], re.M)[1])
    assert LESSON in codex.run("Add a discount").sent
    assert logged_errors() == []
