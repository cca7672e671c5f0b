"""Multilabel's answers to small cases, and the remedies that its errors give."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse

import hitmiss as hm

TRUE, PRED = [{"a", "b"}, {"b"}, set()], [{"a"}, {"b", "c"}, set()]
ABC = ["a", "b", "c"]
SCORES = np.array([[0.9, 0.1, 0.2], [0.3, 0.8, 0.5], [0.0, 0.4, 0.1]])


def flags(sets):
    return np.array([[label in row for label in ABC] for row in sets], int)


def frame(sets):
    return pd.DataFrame(flags(sets), columns=ABC)


FORMS = {
    "sets": lambda sets: sets,
    "matrix": flags,
    "sparse": lambda sets: sparse.csr_array(flags(sets)),
    "frame": frame,
    "shuffled frame": lambda sets: frame(sets)[["c", "a", "b"]],
    "cells": lambda sets: [";".join(row) for row in sets],
}


def notes(counted, **options):
    return " ".join(counted.report(n_resamples=50, **options).to_dict()["notes"])


@pytest.mark.parametrize("pred", FORMS)
@pytest.mark.parametrize("true", FORMS)
def test_every_pair_of_forms_gives_the_same(true, pred):
    ml = hm.Multilabel(FORMS[true](TRUE), FORMS[pred](PRED), labels=ABC, separator=";")
    expected = {"f1_micro": 2 / 3, "f1_macro": 5 / 9, "f1_samples": 4 / 9}
    expected |= {"subset_accuracy": 1 / 3, "hamming_loss": 2 / 9}
    assert ml.scores(list(expected)) == approx(expected)
    assert ml.per_class("f1") == approx([1, 2 / 3, 0])
    assert ml == hm.Multilabel(TRUE, PRED, labels=ABC, separator=";")


def test_without_labels_a_matrix_takes_the_names_of_a_frame():
    ml = hm.Multilabel(flags(TRUE), frame(PRED))
    assert (ml.labels, ml.score("f1_macro")) == (tuple(ABC), approx(5 / 9))


def test_rows_without_labels_get_a_note_until_zero_division_is_set():
    ml = hm.Multilabel(TRUE, PRED)
    assert "1 row with no true label" in notes(ml)
    assert "no true label" not in notes(ml, zero_division=1)
    assert ml.score("f1_samples", zero_division=1) == approx(7 / 9)


def test_an_unused_label_gets_a_note():
    ml = hm.Multilabel(TRUE, PRED, labels=[*ABC, "d"])
    assert "never true and never predicted" in notes(ml)
    assert ml.score("f1_macro", zero_division=0) == approx(5 / 12)
    assert ml.score("f1_macro") == ml.score("f1_macro", exclude="d") == approx(5 / 9)
    assert "never true and never predicted" not in notes(ml, exclude="d")


def test_unsplit_cells_are_refused():
    true, pred = map(FORMS["cells"], (TRUE, PRED))
    with pytest.raises(hm.InputError, match="separator=';'"):
        hm.Multilabel(true, pred)
    assert hm.Multilabel(true, pred, separator=";") == hm.Multilabel(TRUE, PRED)


def test_a_repeated_label_counts_once():
    repeated = hm.Multilabel([["a", "b", "a"], ["b"], []], [["a", "a"], ["c", "b", "c"], []])
    assert repeated == hm.Multilabel(TRUE, PRED)


def test_labels_that_the_rules_join_count_once():
    rules = {"label_map": {"c": "b"}, "fold_case": True}
    for true, pred in [([["A", "a", "b"], ["B"], []], PRED), (frame(TRUE), frame(PRED))]:
        ml = hm.Multilabel(true, pred, **rules)
        assert [ml.per_class(n).tolist() for n in ("tp", "fp", "fn")] == [[1, 1], [0, 0], [0, 1]]


def test_lists_of_zeros_and_ones_need_indicators():
    true, pred = [[0, 1], [1, 0]], [[0, 1], [0, 1]]
    with pytest.raises(hm.InputError, match="indicators=True.*indicators=False"):
        hm.Multilabel(true, pred)
    assert hm.Multilabel(true, pred, indicators=True).score("f1_micro") == 0.5
    assert hm.Multilabel(true, pred, indicators=False).score("f1_micro") == 1


def test_one_column_is_one_label():
    ml = hm.Multilabel(np.array([[1], [0], [0]]), np.array([[1], [1], [0]]))
    assert (ml.labels, ml.score("f1_macro")) == ((0,), approx(2 / 3))


def test_a_late_label_has_the_earlier_rows_as_true_negatives():
    ml = hm.Multilabel([["a"]] * 5, [["a"]] * 5) + hm.Multilabel([["z"]], [["z"]])
    assert ml.per_class("tn").tolist() == [1, 5]
    assert ml["z"].to_numpy().tolist() == [[5, 0], [0, 1]]


@pytest.mark.parametrize("rule", ["drop", "wrong"])
def test_a_missing_truth_is_skipped(rule):
    ml = hm.Multilabel([*TRUE, None], [*PRED, {"z"}], missing=rule)
    assert (ml.n_rows, ml.n_skipped, ml.scores()) == (3, 1, hm.Multilabel(TRUE, PRED).scores())


def test_a_missing_prediction_is_skipped_or_wrong():
    true, pred = [*TRUE, {"a"}, set()], [*PRED, None, None]
    dropped, wrong = (hm.Multilabel(true, pred, missing=rule) for rule in ("drop", "wrong"))
    assert (dropped.n_skipped, dropped.scores()) == (2, hm.Multilabel(TRUE, PRED).scores())
    assert dropped["a"].to_numpy().tolist() == [[2, 0], [0, 1]]
    assert (wrong.n_rows, wrong.per_class("fn").tolist()) == (5, [1, 1, 0])
    # No answer is not the right answer "no labels".
    assert wrong.score("subset_accuracy") == approx(1 / 5)
    assert wrong.score("f1_samples", zero_division=1) == approx(7 / 15)


def test_a_nan_score_makes_its_row_missing():
    scores = np.vstack([[0.9, np.nan, 0.9], SCORES])
    ml = hm.Multilabel(flags([{"a"}, *TRUE]), scores, threshold=0.5, missing="drop")
    assert (ml.n_skipped, ml.score("f1_macro")) == (1, approx(5 / 9))


def test_a_test_leaves_out_the_rows_that_either_system_lacks():
    preds = {"x": [*PRED, {"a"}, None], "y": [*TRUE, None, {"b"}]}
    both = hm.Comparison([*TRUE, {"a"}, {"a"}], preds, task="multilabel", missing="drop")
    assert both.test("x", "y", "f1_micro", n_resamples=50).estimate == approx(2 / 3 - 1)


NAMED, CUT = {"labels": ABC}, {"y_pred": SCORES, "labels": ABC}
# What the message says, the arguments that earn it, and the change that it asks for.
REMEDIES = [
    ("y_true, row 2.*empty list", {"y_true": [*TRUE[:2], None]}, {"y_true": TRUE}),
    ("y_pred, row 2.*empty list", {"y_pred": [*PRED[:2], None]}, {"y_pred": PRED}),
    ("y_pred, row 2.*missing=.wrong", {"y_pred": [*PRED[:2], None]}, {"missing": "wrong"}),
    ("row 1.*missing; remove it", {"y_pred": [["a"], ["b", None, "c"], []]}, {"y_pred": PRED}),
    ("no names.*labels=", {"y_pred": flags(PRED)}, NAMED),
    ("no names.*labels=", {"y_true": flags(TRUE)}, NAMED),
    ("no names.*labels=", {"y_true": sparse.csr_array(flags(TRUE))}, NAMED),
    ("3 columns.*one label for each", {"y_pred": flags(PRED), "labels": ABC[:2]}, NAMED),
    ("'c' is not in labels=.*add it", {"labels": ABC[:2]}, NAMED),
    (
        "'x' is not in labels=.*label_map=",
        {"y_pred": [["x"], ["b", "c"], []], **NAMED},
        {"label_map": {"x": "a"}},
    ),
    (
        "indicators=True.*labels=",
        {"y_pred": flags(PRED).tolist()},
        {"indicators": True, **NAMED},
    ),
    (
        "same columns.*label_map=",
        {"y_true": frame(TRUE), "y_pred": frame(PRED).rename(columns={"a": "x"})},
        {"label_map": {"x": "a"}},
    ),
    ("holds 0.9.*threshold=", CUT, {"threshold": 0.5}),
    ("threshold=", CUT | {"y_pred": SCORES.tolist()}, {"threshold": 0.5}),
    (
        "holds 2.*as lists",
        {"y_true": [[0, 1], [1], []], "y_pred": np.array([[0, 0], [1, 2], [2, 2]])},
        {"y_pred": [[0], [1, 2], []]},
    ),
    ("not a score; leave out threshold=", {"threshold": 0.5}, {"threshold": None}),
    (
        "not scores; leave out threshold=",
        {"y_pred": sparse.csr_array(flags(PRED)), "threshold": 0.5, **NAMED},
        {"threshold": None},
    ),
    ("3 labels.*2 numbers", CUT | {"threshold": [0.5, 0.5]}, {"threshold": [0.5] * 3}),
    ("none for 'b'", CUT | {"threshold": {"a": 0.5}}, {"threshold": dict.fromkeys(ABC, 0.5)}),
    ("threshold= is empty", CUT | {"threshold": []}, {"threshold": 0.5}),
    ("threshold=", CUT | {"threshold": np.nan}, {"threshold": np.array(0.5)}),
    (
        "row 1.*2 values where others have 3",
        {"y_pred": [[1, 0, 0], [1, 1], [0, 0, 0]], "indicators": True, **NAMED},
        {"y_pred": flags(PRED).tolist()},
    ),
    ("separator= is empty", {"y_true": ["a;b", "b", ""], "separator": ""}, {"separator": ";"}),
    ("separator= is 1", {"y_true": ["a;b", "b", ""], "separator": 1}, {"separator": ";"}),
]


@pytest.mark.parametrize(("message", "given", "change"), REMEDIES)
def test_a_remedy_gives_the_right_number(message, given, change):
    given = {"y_true": TRUE, "y_pred": PRED} | given
    with pytest.raises(hm.InputError, match=message):
        hm.Multilabel(**given)
    assert hm.Multilabel(**given | change).per_class("f1") == approx([1, 2 / 3, 0])


@pytest.mark.parametrize(
    ("message", "given", "change", "expected"),
    [
        ("pos_label=", {"metric": "f1"}, {"pos_label": "b"}, 2 / 3),
        ("f1_macro", {"metric": "f1"}, {"metric": "f1_macro"}, 5 / 9),
        ("subset_accuracy", {"metric": "accuracy"}, {"metric": "subset_accuracy"}, 1 / 3),
        ("classes are 'a'", {"metric": "f1", "pos_label": "z"}, {"pos_label": "a"}, 1),
        ("name fewer", {"metric": "f1_macro", "exclude": ABC}, {"exclude": "c"}, 5 / 6),
        ("leave it out", {"metric": "f1_micro", "stratify": True}, {"stratify": False}, 2 / 3),
    ],
)
def test_a_remedy_for_a_score(message, given, change, expected):
    ml = hm.Multilabel(TRUE, PRED)
    with pytest.raises(hm.InputError, match=message):
        ml.interval(**given)
    assert ml.interval(**given | change).estimate == approx(expected)


def test_unknown_names_and_unlike_options_are_refused():
    ml = hm.Multilabel(TRUE, PRED)
    with pytest.raises(hm.InputError, match="'z'.*'a', 'b', 'c'"):
        ml["z"]
    with pytest.raises(hm.InputError, match="not a per-class metric.*support"):
        ml.per_class("f1_macro")
    with pytest.raises(hm.InputError, match="separator="):
        ml + hm.Multilabel(TRUE, PRED, separator=";")
    with pytest.raises(hm.InputError, match="one type"):
        ml.update([[2]], [[3]])
    assert ml.per_class("support").tolist() == [1, 2, 0]


def test_the_published_ecg_figures(data_dir):
    folder = data_dir / "multilabel" / "ecg"
    true = pd.read_csv(folder / "gold_standard.csv")
    ml = hm.Multilabel(true, pd.read_csv(folder / "dnn.csv", index_col=0))
    by_label = [0.896552, 0.944444, 1, 0.882353, 0.869565, 0.96]
    assert ml.labels == tuple(true.columns)
    assert ml.per_class("f1") == approx(by_label, abs=5e-7)
    overall = {"f1_micro": 0.937888, "f1_macro": 0.925486, "subset_accuracy": 0.975816}
    assert ml.scores(list(overall)) == approx(overall, abs=5e-7)
    scores = pd.read_csv(folder / "seeds" / "model_1.csv")
    cut = hm.Multilabel(true, scores, threshold=[0.124, 0.07, 0.05, 0.278, 0.39, 0.174])
    assert cut.scores() == ml.scores()
    paths = {"true_file": folder / "gold_standard.csv", "true": "*", "pred": "*"}
    assert hm.Multilabel.from_files(folder / "dnn.csv", **paths).scores() == ml.scores()
