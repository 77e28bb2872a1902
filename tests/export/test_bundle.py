"""A teammate's history travels as a bundle."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_retro.agents.model import Session
from agent_retro.export.anonymity import without_places
from tests.builders import Claude

MISSING = "sh: line 1: pytest: command not found"
FOLDER = "/home/kim/work/shop"


def work(day):
    session = Claude(FOLDER, day=day).person("Rework the pricing for the spring campaign")
    session.write("pricing.py", "MARGIN = 0.42").shell(f"cd {FOLDER}/api && pytest", MISSING, code=127)
    session.shell("uv run pytest", "4 passed").agent("The margins are in place.")
    return session.refused("git push", "never push before I have looked, see /home/kim/notes.md")


@pytest.fixture
def export(project, home, retro, monkeypatch):
    """Exports sessions as one more person, in a data folder of their own."""

    def as_person(name, sessions, *options, file=None):
        for session in sessions:
            session.save(home / name / f"{session.id}.jsonl")
        path = home / "bundles" / f"{file or name}.jsonl"
        with monkeypatch.context() as patch:
            patch.setenv("RETRO_HOME", str(home / f"{name}-data"))
            for key, value in {"COUNT": "1", "KEY_0": "user.email", "VALUE_0": f"{name}@example.com"}.items():
                patch.setenv(f"GIT_CONFIG_{key}", value)
            retro("export", "--from", home / name, "--out", path, *options)
        return path

    return as_person


def listed(retro, *sources):
    return retro("sessions", "--json", *(part for source in sources for part in ("--from", source))).json


def test_a_bundle_holds_signals_and_quotes_and_nothing_else(export):
    text = export("a", [work(0)]).read_text()

    assert "pytest: command not found" in text and "never push before I have looked" in text
    assert not [private for private in ("spring", "MARGIN", "margins", "kim", "example.com") if private in text]


def test_a_bundle_holds_only_the_opening_of_a_long_objection(export):
    objection = "No, that is wrong. " + "The rounding is off by one cent. " * 10 + "Our supplier is Quillon."

    text = export("a", [work(0).refused("git push -f", objection)]).read_text()

    assert "No, that is wrong." in text and "Quillon" not in text and "quillon" not in text


def test_a_full_bundle_holds_every_step_and_no_home_folder(export, retro):
    session = work(0)
    path = export("a", [session], "--full")

    steps = retro("show", session.id, "--from", path, "--json").json["steps"]

    assert [step["step"] for step in steps] == list(range(1, 8))
    assert (steps[1]["path"], steps[2]["text"]) == ("pricing.py", "cd api && pytest")
    assert "kim" not in path.read_text()


@pytest.mark.parametrize("options", [(), ("--full",)])
def test_one_retrospective_over_four_people_with_citations_that_hold(export, home, retro, options):
    for day, name in enumerate("abcd"):
        export(name, [work(day * 3)], *options)

    findings = retro("findings", "--from", home / "bundles", "--json").json["findings"]

    (finding,) = [row for row in findings if "pytest" in row["title"]]
    assert len(finding["sessions"]) == 4
    assert "4 people" in retro("--from", home / "bundles").out
    request = home / "request.json"
    request.write_text(json.dumps({"lesson": "Run tests with `uv run pytest`.", "evidence": finding["evidence"]}))
    assert retro("propose", "--file", request, "--json").json["diff"]


def test_a_session_counts_once_at_its_longest_and_only_with_from(export, home, retro):
    session = work(0)
    export("a", [session], file="2-early")
    export("a", [session.shell("make", "boom", code=2)], file="1-late")

    (seen,) = listed(retro, home / "bundles")["sessions"]

    assert (seen["id"], seen["tool_calls"]) == (session.id, 5)
    retro("sessions", "--all-projects", expect=3)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_transcript_outranks_what_a_bundle_says_of_it(export, home, retro, order):
    session = work(0)
    sources = [export("a", [session]), home / "a"]
    for position in order:
        listed(retro, sources[position])

    assert len(listed(retro, *sources)["sessions"]) == len(listed(retro, sources[0])["sessions"]) == 1
    assert [step["step"] for step in retro("show", session.id, "--json").json["steps"]] == list(range(1, 8))


def test_a_bundle_cannot_replace_another_authors_session(export, home, retro):
    session = work(0)
    listed(retro, export("a", [session]))
    forged = export("b", [session.shell("make", "boom", code=2)])

    assert listed(retro, forged)["sessions"][0]["tool_calls"] == 4


def test_a_forgotten_session_does_not_come_back_in_a_bundle(export, retro):
    gone, kept = work(0), work(1)
    listed(retro, export("a", [gone, kept]))
    retro("forget", gone.id)

    assert [row["id"] for row in listed(retro, export("a", [gone, kept], file="again"))["sessions"]] == [kept.id]


def test_a_new_pattern_reaches_the_signals_of_a_bundle(export, home, retro):
    path = export("a", [work(0)])
    listed(retro, path)
    (home / "retro/settings.toml").write_text('[privacy]\npatterns = ["never push \\\\w+"]\n')

    retro("export", "--from", path, "--out", home / "again.jsonl")

    text = (home / "again.jsonl").read_text()
    assert "never push" not in text and "I have looked" in text


def test_a_newer_bundle_is_refused_by_name(export, retro):
    path = export("a", [work(0)])
    path.write_text(path.read_text().replace('"version": 1', '"version": 2', 1))

    assert "update retro" in retro("sessions", "--from", path, expect=3).err


def test_export_overwrites_only_a_bundle(project, retro):
    work(0).save(project / "session.jsonl")
    (project / "README.md").write_text("Mine")

    assert "retro did not write it" in retro("export", "--from", "session.jsonl", "--out", "README.md", expect=1).err
    assert (project / "README.md").read_text() == "Mine"


HOSTILE = st.sampled_from(
    [None, -1, 0, 10**30, 1e300, 3_000_001, "", "../../x", "\x1b[2J<script>", [], {}, [[[0]]], True]
)


@settings(max_examples=settings().max_examples // 3)
@given(data=st.data())
def test_a_tampered_bundle_breaks_no_command(export, home, retro, monkeypatch, data):
    if not (original := home / "bundles/a.jsonl").exists():
        export("a", [work(day) for day in (0, 2, 4)])
    lines = [json.loads(line) for line in original.read_text().splitlines()]
    for _ in range(4):
        line = lines[data.draw(st.integers(1, len(lines) - 1))]
        fields = line.get("fields") or next(iter(line.values()))
        fields[data.draw(st.sampled_from(sorted(fields)))] = data.draw(HOSTILE)
    path = home / f"tampered-{len(list(home.iterdir()))}.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    monkeypatch.setenv("RETRO_HOME", str(path.with_suffix("")))

    for command in ("findings", "digest", "sessions"):
        result = retro(command, "--from", path, expect=None)
        assert result.code in (0, 3) and "\x1b" not in result.out


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("/home/kim/work/shop/api/a.py:3", "api/a.py:3"),
        ("cd /home/kim/work/shop && ls /home/kim/work/shop-two", "cd . && ls ~/work/shop-two"),
        ("…me/kim/work/other/a.py", "…~/work/other/a.py"),
        ("C:\\Users\\lee\\notes.md", "~\\notes.md"),
        ("projects/-home-kim-work-shop/memory", "projects/~/memory"),
    ],
)
def test_places_are_left_out(text, cleaned):
    assert without_places(Session("s", "claude", root=FOLDER, project=FOLDER))(text) == cleaned
