"""Phrases in settings, and `retro label`."""

import pytest

from tests.builders import Claude

PRAISE, SCOLDING, JARGON = "Thanks, commit it", "No, that's wrong, undo it", "Thanks, that is a yak, commit it"


@pytest.fixture
def cited(project, retro):
    """The citation of each message."""
    transcript = Claude(project).person("Add a filter").edit("filters.py").agent("Done.")
    for text in (PRAISE, SCOLDING, JARGON):
        transcript.person(text).agent("Okay.")
    transcript.save()
    return {
        message["text"]: f"{message['session'][:8]}:{message['step']}"
        for message in retro("messages", "--json").json["messages"]
    }


def flagged(retro, flag="--pushback"):
    return [message["text"] for message in retro("messages", flag, "--json").json["messages"]]


def team_settings(project, text):
    (project / ".retro").mkdir(exist_ok=True)
    (project / ".retro" / "settings.toml").write_text(f"[pushback]\n{text}\n")


def test_phrases_apply_to_history_that_is_already_indexed(cited, project, retro):
    assert flagged(retro) == [SCOLDING]

    team_settings(project, 'phrases = ["A  YAK"]\nneutral_phrases = ["undo it"]\ndurable_phrases = ["commit it"]')

    assert flagged(retro) == [JARGON]
    assert flagged(retro, "--durable") == [PRAISE, JARGON]


def test_a_phrase_is_whole_words_and_no_pattern(cited, project, retro):
    team_settings(project, 'phrases = ["ya", ".*", "(", " "]')

    assert flagged(retro) == [SCOLDING]


def test_the_users_phrases_add_to_the_teams(cited, home, project, retro):
    team_settings(project, 'phrases = ["yak"]')
    (home / "retro" / "settings.toml").write_text('[pushback]\nphrases = ["thanks, commit"]\n')

    assert flagged(retro) == [PRAISE, SCOLDING, JARGON]


def test_a_wrong_setting_is_named(cited, project, retro):
    team_settings(project, 'phrases = "yak"')

    assert "`phrases` in [pushback] must be a list" in retro("messages", expect=1).err


def test_a_label_overrules_the_detector_until_it_is_cleared(cited, retro):
    retro("label", cited[SCOLDING], "--not-pushback")
    retro("label", cited[PRAISE], "--kind", "wrong-result")
    retro("label", cited[PRAISE], "--durable")

    assert flagged(retro) == flagged(retro, "--durable") == [PRAISE]
    assert [label["kind"] for label in retro("label", "--json").json["labels"]] == ["wrong result", None]

    assert "by the detector" in retro("label", cited[SCOLDING], "--clear").out
    assert flagged(retro) == [PRAISE, SCOLDING]


def test_a_label_beats_a_phrase_and_outlasts_a_new_analysis(cited, project, retro):
    retro("label", cited[JARGON], "--not-pushback")

    team_settings(project, 'phrases = ["yak"]')

    assert flagged(retro) == [SCOLDING]


def test_forgetting_a_session_drops_its_labels(cited, home, retro):
    session = cited[PRAISE].split(":")[0]
    retro("label", cited[PRAISE], "--pushback")
    assert session in (home / "retro" / "labels.json").read_text()

    retro("forget", session)

    assert session not in (home / "retro" / "labels.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["{session}:2", "--pushback"], 1, "not a person's message"),
        (["{session}:999", "--pushback"], 1, "not a person's message"),
        (["nowhere:1", "--pushback"], 1, "no session"),
        (["{session}", "--pushback"], 2, "SESSION:STEP"),
        (["--pushback"], 2, "Name the message"),
        (["{session}:1"], 2, "either"),
        (["{session}:1", "--clear", "--durable"], 2, "either"),
        (["{session}:1", "--not-pushback", "--kind", "reversal"], 2, "--kind"),
    ],
)
def test_a_label_that_makes_no_sense_is_refused(cited, home, retro, arguments, code, said):
    session = cited[PRAISE].split(":")[0]

    assert said in retro("label", *(word.format(session=session) for word in arguments), expect=code).err
    assert not (home / "retro" / "labels.json").exists()


@pytest.mark.parametrize(("content", "said"), [("{", "is damaged"), ('{"version": 2}', "Update retro")])
def test_unreadable_labels_are_not_overwritten(cited, home, retro, content, said):
    (home / "retro" / "labels.json").write_text(content)

    assert said in retro("label", cited[PRAISE], "--pushback", expect=1).err
    assert (home / "retro" / "labels.json").read_text() == content


def test_labels_of_a_newer_retro_are_not_called_damaged(cited, home, retro):
    (home / "retro" / "labels.json").write_text('{"version": 2, "sessions": []}')

    assert "Update retro" in retro("label", expect=1).err
