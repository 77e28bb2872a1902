"""A message as clauses."""

from hypothesis import given
from hypothesis import strategies as st

from agent_retro.signals.words.clauses import clauses_of
from agent_retro.signals.words.lexicon import DATA
from agent_retro.signals.words.themes import asked_for, themes, themes_of

PARTS = [
    "add a test",
    "don't ",
    "```",
    "\n",
    "\n\n",
    ", ",
    ". ",
    "<note>",
    "</note>",
    "提交",
    "テストして",
    "커밋 ",
    "- ",
    "İ",
]
MESSAGES = st.lists(st.sampled_from(PARTS) | st.text(max_size=6), max_size=20).map("".join)
LANGUAGES = st.sampled_from(["", "th", *sorted(path.stem for path in DATA.glob("*.txt"))])


@given(MESSAGES, LANGUAGES)
def test_any_text_gives_clauses_that_stand_in_it_word_for_word(text, language):
    for clause in clauses_of(text, language):
        assert clause.text in clause.sentence in text
        assert set(themes_of(clause.concepts)) <= set(themes())


def test_one_clause_can_ask_for_two_things():
    assert asked_for("commit and update the changelog") == {"commit", "changelog"}


def test_a_reminder_is_no_prohibition():
    assert asked_for("don't forget to update the docs") == {"docs"}
    assert asked_for("don't update the docs") == set()


def test_a_noun_or_a_path_asks_for_nothing():
    assert asked_for("The commit in add/test/push.py is odd.") == set()


def test_a_huge_tag_is_read_in_good_time():
    first, *_ = clauses_of("Add a test.\n\n<" + "abcd-" * 100_000 + ">")

    assert first.text == "Add a test."
