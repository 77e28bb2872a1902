"""Languages, cues, word vectors, and what coverage says of them."""

import os

import pytest

from agent_retro.language import pieces
from agent_retro.language.detection import identify
from agent_retro.language.meaning import embed
from agent_retro.signals.pushback import Reaction, cues, prose
from agent_retro.signals.pushback.trust import describe_trust, language_trust

LISTED = sorted(name.removesuffix(".txt") for name in os.listdir(cues.FOLDER))


@pytest.mark.parametrize(
    ("text", "usual", "language"),
    [
        ("Offer prices in euros too.", "", "en"),
        ("CI failed again", "", "en"),
        ("crie um filtro para a lista de produtos", "en", "pt"),
        ("now add the tests for that", "pt", "en"),
        ("確認", "ja", "ja"),
        ("请确认这个结果", "", "zh"),
        ("the build says ModuleNotFoundError 直してください", "en", "ja"),
        ("виправ цю помилку і додай тест", "", "uk"),
        ("διόρθωσε το σφάλμα", "en", "el"),
        ("tafadhali usibadilishe faili hiyo tena kwa sababu inaharibu mfumo wote", "", "und"),
    ],
)
def test_a_language_is_told_from_its_words_and_the_conversation(text, usual, language):
    assert identify(prose.tokens(text), usual) == language


@pytest.mark.parametrize("language", LISTED)
def test_every_language_lists_every_group(language):
    listed = cues.listed(language)

    assert list(listed) == list(cues.listed("en"))
    assert all(phrase.strip() for phrases in listed.values() for phrase in phrases)


@pytest.mark.parametrize(
    ("text", "language", "group", "found"),
    [
        ("dont do that", "en", "forbid", True),
        ("I don’t want that", "en", "forbid", True),
        ("don't forget the tag", "en", "forbid", False),
        ("never mind", "en", "command_always", False),
        ("that has no effect", "en", "halt", False),
        ("Fine. No, wait", "en", "halt", True),
        ("isso ficou ERRADO", "pt", "wrong", True),
        ("nao funciona", "pt", "fails", True),
        ("아직도 안돼요", "ko", "fails", True),
        ("これ revert して", "ja", "undo", True),
    ],
)
def test_cues_allow_for_spelling_endings_and_idioms(text, language, group, found):
    assert any(group in sentence for sentence in cues.find(prose.tokens(text), language, "message")) == found


def test_what_was_pasted_is_set_apart():
    text = "Look at `wrong_name` in src/undo.py\n$ make test\n    at main (app.js:3:1)\n```\nfails\n```\nThanks"

    written, pasted = prose.separate(text)

    assert written.split() == ["Look", "at", "in", "Thanks"]
    assert "make test" in pasted and "fails" in pasted


def test_the_same_request_lies_close_across_languages():
    english, japanese, other, empty = embed(["Please add a test", "テストを追加して", "Rename the branch", "123"])

    assert english @ japanese > 0.6 > 0.3 > english @ other
    assert not empty.any()


def met(**messages):
    return language_trust(Reaction(1, 0, language=code) for code, count in messages.items() for _ in range(count))


def test_coverage_says_where_the_detector_is_blind():
    trusts = met(en=50, el=9, ja=7, pl=3)

    assert [trust.level for trust in trusts] == ["measured", "blind", "tested", "untested"]
    assert "Greek (9 messages): the detector is nearly blind" in describe_trust(trusts)


def test_a_stray_message_is_no_language_met_unless_it_is_much_of_the_history():
    assert [trust.language for trust in met(en=23, da=1)] == ["en"]
    assert [trust.language for trust in met(el=1)] == ["el"]


def test_the_package_data_fits_in_ten_megabytes():
    files = [os.path.join(folder, name) for folder, _, names in os.walk(pieces.DATA) for name in names]

    assert sum(map(os.path.getsize, files)) <= 10_000_000
