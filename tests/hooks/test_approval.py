"""An agent's call of a command that approves or deletes needs the user's keypress; one that reads does not."""

import click
import pytest

from agent_retro.base.aliases import ALIASES
from agent_retro.cli.main import NAMES
from agent_retro.cli.main import retro as command_table
from tests.builders import Claude
from tests.hooks.client import Hooks, write_settings

ASKS = (
    *("apply", "undo", "dismiss", "forget", "forget --yes", "skills update --yes", "skills update -y"),
    *("skills --yes", "skills -y", "guard set --force"),
    *("guard approve", "guard set", "guard allow", "guard disable", "guard enable", "guard remove"),
)
PASSES = (
    *("findings", "digest", "judge", "report", "show", "sessions", "messages", "search", "propose", "review", "finish"),
    *("memory", "memory compact", "batch", "batch answer", "batch finish", "batch skip", "interview"),
    *("skills", "skills update", "inspect", "lessons", "lessons list", "lessons show", "lessons track", "lessons next"),
    *("guard", "guard list", "guard show", "guard replay", "guard test", "guard log", "guard propose"),
    *("rules", "rules list", "rules check", "rules show", "rules fix"),
    *("failures", "demo", "doctor", "index", "adopt", "label", "export", "completion"),
)
WRAPPERS = ("direnv exec .", "conda run -n retro", "nix develop -c", "op run --", "docker exec box", "a-new-wrapper -x")
CONSENTING_FLAGS = {"--yes", "-y", "--force", "--apply", "--approve", "--write", "--delete", "--remove", "--fix"}


def usages(command, path):
    """Each command, and each again with any flag that sounds like consent."""
    if not command.hidden:
        yield path
    yield from (f"{path} {flag}" for option in command.params for flag in option.opts if flag in CONSENTING_FLAGS)
    for name, inner in getattr(command, "commands", {}).items():
        yield from usages(inner, f"{path} {name}")


@pytest.mark.parametrize("name", NAMES)
def test_every_command_is_classified(name):
    """For a new one, decide whether it approves or deletes, and teach hooks/approval.py if so."""
    command = command_table.get_command(click.Context(command_table), name)

    assert set(usages(command, name)) - {*ASKS, *PASSES} == set()


def test_the_hook_agrees_with_the_classification(hooks):
    decisions = {usage: hooks.before(f"retro {usage} x").get("permissionDecision") for usage in ASKS + PASSES}

    assert decisions == dict.fromkeys(ASKS, "ask") | dict.fromkeys(PASSES)


@pytest.mark.parametrize(
    "command",
    [
        "cd app && RETRO_HOME=x '/opt/my plugins/retro/bin/retro' apply p-1",
        r"C:\tools\retro.cmd apply p-1",
        "uvx --from agent-retro retro apply p-1",
        "python3 -m agent_retro apply p-1",
        "bash -lc 'retro undo p-1'",
        'for id in p-1 p-2; do retro apply "$id"; done',
        "echo p-1 | xargs retro apply",
        'echo "$(retro forget --everything --yes)"',
        "R=bin/retro; $R apply p-1",
        "echo 'retro apply p-1' | bash",
        "env -S 'retro apply' p-1",
        "coproc retro apply p-1",
        pytest.param("retro apply p-1; " + "env eval " * 200 + "ls", id="wrappers that nest in many ways"),
        "sh <<EOF\nretro apply p-1\nEOF",
        "retro \\\n  apply p-1 >log 2>&1",
        "retro --auto-update --yes",
        "retro skills update -yy",
        *(f"retro {alias} update --yes" for alias in ALIASES),
        "retro demo apply p-1",
        "retro demo --json --keep show -- guard approve stash",
        "retro --improve-skill=deploy -y",
        "retro dismiss f-1 --reason --help",
        "retro guard --from list approve stash",
        *(f"{wrapper} retro apply p-1" for wrapper in WRAPPERS),
        "nix-shell --run 'retro apply p-1'",
        "direnv exec . bash -lc 'retro apply p-1'",
        "ssh box 'cd shop && retro apply p-1'",
        "tmux send-keys 'retro apply p-1' Enter",
        "uvx agent-retro@latest apply p-1",
        "$(which retro) apply p-1",
        '"$RETRO" apply p-1',
        "git commit -m \"$(cat <<'EOF'\nIt's fixed :( or 1) not\nEOF\n)\" && retro apply p-1",
        "echo \"$(echo ')')\"; retro apply p-1",
        "echo $'it\\'s' && retro apply p-1",
        "echo $((1<<2))\nretro apply p-1",
        "cat <<EOF | bash\nretro apply p-1\nEOF",
        "cat >notes.md <<EOF\nThen run `retro apply p-1`.\nEOF",
        pytest.param("retro apply p-1; " + "$(" * 5000, id="substitutions that nest deeply"),
        "retro --judge",
        "retro findings --since 7d --judge=codex --json",
        "retro demo --judge",
        "retro inspect 1a2b --judge",
        "retro skills deploy --judge",
        "script -qc 'retro apply p-1' /dev/null",
        "yes a | script -qc 'retro review' /dev/null",
        "tmux new -d 'retro review'",
    ],
)
def test_an_approval_is_seen_however_it_is_started(hooks, command):
    assert hooks.before(command)["permissionDecision"] == "ask"


@pytest.mark.parametrize(
    "command",
    [
        "retro",
        "retro apply --help",
        "retro dismiss --list",
        "retro search apply",
        "retro guard --since 7d",
        "retro guard replay --command 'git worktree' remove",
        "rg 'retro apply' docs",
        "git commit -m 'Explain retro apply'",
        "retro batch answer 1 - <<'EOF'\nretro apply is what I type\nEOF",
        "ls # retro apply p-1",
        "cd retro && git apply fix.patch",
        "timeout 5 git -C retro apply fix.patch",
        "cd ~/code/retro && $PY $SCRIPT",
        "uv run pytest tests/retro $ARGS",
        "docker run -v $PWD:/retro $IMAGE",
        "docker build -t retro $CONTEXT",
        "echo retro apply p-1",
        "cat >notes.md <<'EOF'\nThen run `retro apply p-1`.\nEOF",
        "git commit -m \"$(cat <<'EOF'\n1) Explain\nretro apply\nEOF\n)\"",
        "retro --judge-preview",
        "retro --judge --judge-preview",
        "retro digest --unread --json",
        "retro judge --file - <<'EOF'\n{}\nEOF",
        "retro rules",
    ],
)
def test_reading_and_mentioning_pass(hooks, command):
    assert hooks.before(command) == {}


def test_one_prompt_shows_what_a_batch_of_approvals_would_change(hooks, retro, project, home):
    (project / "CLAUDE.md").write_text("# Shop\n")
    session = Claude(project).person("we use pnpm here, and tabs").save()
    names = []
    for lesson in ("Install packages with pnpm.", "Indent by tabs."):
        cited = f'{{"session": "{session.id}", "step": 1, "quote": "we use pnpm"}}'
        (home / "p.json").write_text(f'{{"lesson": "{lesson}", "target": "instructions", "evidence": [{cited}]}}')
        names.append(retro("propose", "--file", home / "p.json", "--json").json["id"])

    reason = hooks.before(f"retro apply {names[0]} && retro apply {names[1]}")["permissionDecisionReason"]

    assert all(part in reason for part in (*names, "CLAUDE.md", 'adds "- Install packages with', 'adds "- Indent by'))
    assert 'removes "- Indent by' in hooks.before(f"retro undo {names[1]}")["permissionDecisionReason"]


@pytest.mark.parametrize("settings", ["not toml", '[history]\nexclude = ["shop"]', 'offer = "off"'])
def test_no_setting_switches_the_prompt_off(hooks, monkeypatch, settings):
    write_settings(settings)
    monkeypatch.setenv("RETRO_DISABLE", "1")

    assert hooks.before("retro apply p-1")["permissionDecision"] == "ask"


@pytest.mark.parametrize(
    "arguments", ["memory compact", "skills update ship", "--auto-update", "--improve-skill ship", "--analyze update"]
)
def test_in_codex_whatever_can_ask_at_a_terminal_is_handed_over(project, arguments):
    codex = Hooks(project, turn_id="1")

    assert codex.before(f"retro {arguments}")["permissionDecision"] == "deny"
    assert codex.before(f"retro {arguments} --json") == Hooks(project).before(f"retro {arguments}") == {}
    assert codex.before("retro memory && retro skills ship") == {}


def test_in_codex_the_command_is_handed_to_the_user(project):
    codex = Hooks(project, turn_id="1")

    answer = codex.before("retro apply p-1")

    assert answer["permissionDecision"] == "deny"
    assert answer["permissionDecisionReason"].endswith("apply p-1")
    assert codex.before("retro review")["permissionDecision"] == "deny"
    assert codex.before("retro review --list") == {}
