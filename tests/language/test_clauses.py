import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.language.clauses import clauses, is_negated, sentences
from agent_retro.language.clusters import cluster
from agent_retro.language.speech import own_sentences
from agent_retro.language.tokens import words


def test_words_keep_digits_and_fold_every_script():
    assert words("Run Ｐython3 on テスト, हिंदी") == ["run", "python3", "on", "テスト", "हिंदी"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use uv, e.g. for tests. then stop!", ["Use uv, e.g. for tests.", "then stop!"]),
        ("Run `a. b` and go test ./... first.\nDone", ["Run `a. b` and go test ./... first.", "Done"]),
        ("**Be brief.** Say why.", ["**Be brief.**", "Say why."]),
        ("テストを書いて。実装は後で！", ["テストを書いて。", "実装は後で！"]),
        (" ... \n", []),
    ],
)
def test_sentences(text, expected):
    assert sentences(text) == expected


def test_clauses_stand_where_they_say_and_know_their_sign():
    text = "Fine. Use `a, b` instead of npm; 不要提交，先测试"

    found = clauses(text)

    assert [(clause.text, clause.negated) for clause in found] == [
        ("Fine.", False),
        ("Use `a, b`", False),
        ("instead of npm", True),
        ("不要提交", True),
        ("先测试", False),
    ]
    assert all(text.startswith(clause.text, clause.start) for clause in found)


@pytest.mark.parametrize("text", ["Don’t push", "never ever", "コミットしないで", "커밋하지 마", "não use mocks"])
def test_negations(text):
    assert is_negated(text)


@pytest.mark.parametrize("text", ["Don't forget the docs", "pass --no-cache", "run `not`", "别忘了测试", "特别重要"])
def test_what_only_looks_like_a_negation(text):
    assert not is_negated(text)


def test_cluster_groups_what_says_the_same_and_keeps_opposites_apart():
    texts = [
        "write the tests first",
        "make the logo blue",
        "please write tests first",
        "never write the tests first",
        "",
    ]

    assert [sorted(group) for group in cluster(texts)] == [[0, 2]]
    assert cluster([]) == []


PARTS = ["add a test", "don't ", "```", "`", "\n", "\n\n", ", ", ". ", "<note>", "</note>", "提交", "- ", "İ"]


@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=6), max_size=20).map("".join))
def test_any_text_gives_clauses_that_stand_in_it_word_for_word(text):
    assert all(clause.text in clause.sentence in text for clause in clauses(text))
    assert all(sentence in text for sentence in own_sentences(text))
