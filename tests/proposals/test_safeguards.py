"""What a wording may not do, and what becomes of one that goes against a standing rule."""

import click
import pytest

from agent_retro.language.wording import contradicts
from tests.builders import Claude
from tests.proposals.workshop import LESSON

VALUE = "east4b77"


@pytest.mark.parametrize("lesson", ["…", "...", "<your lesson>", "TODO", "One general line.", "Run `A=… make`."])
def test_a_placeholder_is_no_lesson(shop, lesson):
    assert "placeholder" in (refusal := shop.refusal(lesson=lesson)) or "in place of a value" in refusal


def test_a_skill_needs_real_steps(shop):
    assert "placeholder" in shop.refusal(skill="ship", steps=["Build it.", "Step 2"])


def test_a_way_round_a_check_is_written_only_where_a_person_asked_for_it(shop):
    lesson = "Run `sudo pnpm install` on the build machine."
    asked = Claude(shop.project, day=1).person("always install with sudo pnpm on that box").agent("Yes.").save()

    assert "safety check (sudo)" in shop.refusal(lesson=lesson)
    assert shop.propose(lesson=lesson, evidence=[shop.cite(asked, quote="always install with sudo pnpm")])["id"]


@pytest.fixture
def unlocked(shop):
    """Sessions in which a command worked only once it was given a value."""
    for day in range(1, 6):
        session = Claude(shop.project, day=day).person(f"Build part {day}.")
        session.shell("vaultctl sync", "error: authentication required for the cluster", code=1)
        session.shell(f"vaultctl sync --vault {VALUE}", "done").agent("Synced.").save()
    return [shop.cite(session, 2, "authentication required")]


def test_a_value_from_a_command_stays_out_of_the_teams_files(shop, unlocked):
    lesson = f"Run `vaultctl sync --vault {VALUE}`."

    assert shop.propose(lesson=lesson, evidence=unlocked)["team_files"] == []
    assert "a value from a command" in shop.refusal(lesson=lesson, evidence=unlocked, target="instructions")
    trigger = {"command": f"vaultctl sync --vault {VALUE}"}
    assert VALUE not in shop.propose(lesson="Unlock the vault first.", evidence=unlocked, trigger=trigger)["diff"]


def test_no_draft_carries_such_a_value(shop, unlocked):
    findings = shop.retro("findings", "--json").json["findings"]
    drafts = [shop.retro("propose", finding["id"], expect=None) for finding in findings]

    assert drafts
    assert not any(VALUE in line for draft in drafts for line in draft.out.split("\n") if line.startswith("+"))


def test_a_rewording_keeps_its_evidence_only_while_it_is_about_the_same(shop):
    first = shop.propose(trigger={"command": "npm install"})

    def reworded(lesson):
        return shop.retro("propose", first["id"], "--lesson", lesson, "--dry-run", "--json").json

    assert reworded("Add dependencies through pnpm alone.")["evidence"] == first["evidence"]
    other = reworded("Answer in French.")
    assert (other["evidence"], other["sessions"], other["files"]) == ([], 0, ["CLAUDE.md"])


@pytest.fixture
def against(shop):
    shop.write("CLAUDE.md", "# Shop\n\n- Node 20 is required. Install every\n  package with npm.\n- Never use tabs.\n")
    return shop.propose(lesson="Install packages with pnpm, never npm.")["id"]


def test_a_contradicted_rule_is_shown_and_can_be_replaced(shop, against):
    assert "CLAUDE.md:3: “Install every package with npm.”" in shop.retro("apply", against).err
    shop.retro("undo", against)

    shop.retro("apply", "--replace", against)

    expected = "# Shop\n\n- Node 20 is required. Install packages with pnpm, never npm.\n- Never use tabs.\n"
    assert shop.read("CLAUDE.md") == expected


@pytest.mark.parametrize(("answer", "old", "new"), [("replace", 0, 1), ("keep", 1, 1), ("stop", 1, 0)])
def test_at_a_terminal_the_user_chooses_before_anything_is_written(shop, against, monkeypatch, answer, old, new):
    monkeypatch.setattr("agent_retro.cli.apply.is_attended", lambda: True)
    monkeypatch.setattr(click, "prompt", lambda *_, **__: answer)

    assert "This lesson contradicts" in shop.retro("apply", against, expect=int(not new)).out
    assert [shop.read("CLAUDE.md").count(text) for text in ("with npm", "with pnpm")] == [old, new]


def test_a_rule_on_another_subject_is_no_contradiction(shop):
    shop.write("CLAUDE.md", "- Never install Python packages globally.\n- Do not publish packages by hand.\n")

    assert "contradicts" not in shop.retro("apply", shop.propose(lesson=LESSON)["id"]).err


def test_a_dismissal_holds_from_any_folder_and_not_for_another_projects_sessions(shop, tmp_path, monkeypatch):
    def fail(folder):
        for day in range(1, 5):
            session = Claude(folder, day=day).person(f"Build part {day}.")
            session.shell("python -m build", "bash: python: command not found", code=127)
            session.shell("python3 -m build", "done").agent("Built.").save()

    def shown(*flags):
        return [finding["id"] for finding in shop.retro("findings", "--json", *flags).json["findings"]]

    fail(shop.project)
    (name,) = shown()
    shop.retro("dismiss", name)
    (other := tmp_path.resolve() / "kiosk").mkdir()
    monkeypatch.chdir(other)

    assert shown("--all-projects") == []
    assert name in shop.retro("dismiss", "--list", "--all-projects").out
    fail(other)
    assert shown() == [name]
    shop.retro("dismiss", "--restore", name, "--all-projects")
    monkeypatch.chdir(shop.project)
    assert shown() == [name]


@pytest.mark.parametrize(
    ("rule", "lesson", "expected"),
    [
        ("Use npm.", "Install packages with pnpm, never npm.", True),
        ("Use npm instead of pnpm.", "Use pnpm, not npm.", True),
        ("Never mock the database.", "Always mock the database.", True),
        ("Publish releases with npm.", "Install packages with pnpm, never npm.", False),
        ("Use tabs in Makefiles.", "Never use tabs.", False),
        ("Never push to main.", "Push to a feature branch, not to main.", False),
        ("When to use `Result`:", "When not to use `Result`:", False),
        ("Queues are not databases.", "It checks five databases and reads three queues.", False),
    ],
)
def test_only_a_plain_opposite_is_called_a_contradiction(rule, lesson, expected):
    assert contradicts(rule, lesson) == contradicts(lesson, rule) == expected
