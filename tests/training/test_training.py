"""Training and scoring, on a small labelled folder made here."""

import json

import numpy as np
import pytest

from agent_retro.language.pieces import rows
from agent_retro.signals.pushback.classifier import load_classifier
from tests.builders import Claude
from training import evaluate, train
from training.examples import read_labelled, read_written
from training.recall import count_found
from training.scoring import Outcome

MESSAGES = {"Zebra stripes again": "C", "Lovely, carry on": "N", "It crashes": "F", "Hmm, sure?": "Q"}


@pytest.fixture
def folders(tmp_path, project):
    """Three projects whose people object by saying "zebra". One of them also says "walrus"."""
    table = ["home\tplaces\tlanguage\tlabel\tdurable", "one\tgone.jsonl:1\ten\tC\t0"]
    for name in ("one", "two", "three"):
        transcript = Claude(project).person("Add a filter").edit("filters.py").agent("Done.")
        labels = MESSAGES | ({"Walrus": "C"} if name == "one" else {})
        for text in list(labels) * 4:
            transcript.person(text).agent("Okay.")
        path = tmp_path / "corpus" / name / "session.jsonl"
        transcript.save(path)
        for number, line in enumerate(path.read_text().splitlines(), 1):
            text = str(json.loads(line).get("message", {}).get("content"))
            if text in labels:
                table.append(f"{name}\tsession.jsonl:{number}\ten\t{labels[text]}\t{int(labels[text] == 'C')}")
    (tmp_path / "messages.tsv").write_text("\n".join(table) + "\n")
    return tmp_path / "corpus", tmp_path


def test_training_gives_the_same_usable_weights_twice_and_leaves_the_users_index_alone(
    folders, home, tmp_path, monkeypatch
):
    some_written = read_written()[::20]
    monkeypatch.setattr(train, "read_written", lambda: some_written)
    for name in ("first.json", "second.json"):
        train.main([*map(str, folders), "--out", str(tmp_path / name)])

    trained = load_classifier(str(tmp_path / "first.json"))
    examples, unread = read_labelled(*folders)
    known = [example for example in examples if example.pushback is not None]

    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()
    assert evaluate.outcome_of(trained.pushback, train.PUSHBACK, known).f1 > 0.9
    assert [row["places"] for row in unread] == ["gone.jsonl:1"]
    assert not (home / "retro").exists()


def test_a_projects_labels_never_reach_its_own_scores(folders):
    examples, _ = read_labelled(*folders)
    written = read_written()[::20]
    before = train.Training(examples, written).held_out(train.PUSHBACK)

    own = np.array([example.project == "one" for example in examples])
    for example in np.array(examples)[own]:
        example.pushback = not example.pushback
    after = train.Training(examples, written).held_out(train.PUSHBACK)

    assert np.array_equal(before[:, own], after[:, own])
    assert not np.allclose(before[:, ~own], after[:, ~own])


def test_a_word_of_one_project_alone_gets_no_weight(folders):
    examples, _ = read_labelled(*folders)
    recipe = train.Recipe(train.PUSHBACK.target, {}, {"message": (3.0, 0.0)})

    steps = train.Training(examples, []).fit(recipe).pieces["message"].steps

    assert all(steps[row] for row in rows("zebra"))
    assert not any(steps[row] for row in rows("walrus"))


def test_the_shipped_weights_hold_up_on_the_model_written_test_set():
    outcomes = evaluate.multilingual_outcomes(load_classifier())

    assert outcomes["Pushback, all languages"].f1 > outcomes["Calling every message pushback"].f1 + 0.1


def test_a_key_without_labels_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        evaluate.main([str(tmp_path), str(tmp_path)])

    assert "messages.tsv" in capsys.readouterr().err


def test_a_table_row_has_precision_recall_and_f1():
    outcome = Outcome(np.array([True, True, True, False]), np.array([True, False, False, True]))

    assert outcome.cells()[:5] == ["4", "3", "0.50", "0.33", "0.40"]


def test_a_finding_serves_one_lesson_and_needs_its_cue_and_two_of_its_sessions():
    lesson = {"cue": "lint", "sessions": ["a1", "b2"]}
    finding = {"title": "Lint fails", "evidence": [], "sessions": ["a1-long", "b2-long"]}

    assert count_found([lesson, lesson], [finding]) == 1
    assert count_found([lesson], [finding | {"title": "Tests fail"}, finding | {"sessions": ["a1-long"]}]) == 0
