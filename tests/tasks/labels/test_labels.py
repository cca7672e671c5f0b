"""What a label is, and the options that rename, declare, ignore or miss one."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import hitmiss as hm
from hitmiss import ConfusionMatrix

TEMPERATURES = ["cold", "warm", "hot"]


@pytest.mark.parametrize(
    ("truth", "pred"),
    [(["3", "4"], [3, 4]), ([3, "3"], [3, 3]), (np.array([3, 4]), np.array(["3", "4"]))],
)
def test_numbers_and_text_do_not_mix(truth, pred):
    with pytest.raises(hm.InputError) as error:
        ConfusionMatrix(truth, pred)
    error.match("text|str")
    error.match("number|int")


def test_numbers_and_text_do_not_mix_across_updates():
    with pytest.raises(hm.InputError, match="text|str"):
        ConfusionMatrix([3], [3]).update(["3"], ["3"])


@pytest.mark.parametrize("padding", [1, 5000])
def test_numbers_and_text_do_not_mix_after_ignored_rows(padding):
    truth = np.array([-100] * padding + [1, 2])
    with pytest.raises(hm.InputError, match="never match"):
        ConfusionMatrix(truth, np.array(["1"] * padding + ["1", "2"]), ignore_true=-100)


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
@pytest.mark.parametrize("padding", [1, 5000])
def test_an_ignored_row_may_predict_anything(order, padding, tmp_path):
    truth, pred = ["PAD"] * padding + ["x"], [0] * padding + ["x"]
    at_once = ConfusionMatrix(truth[order], pred[order], ignore_true="PAD")
    in_turn = ConfusionMatrix(truth[:-1], pred[:-1], ignore_true="PAD").update(["x"], ["x"])
    in_turn.save(tmp_path / "cm")
    assert at_once == in_turn == hm.load(tmp_path / "cm")
    assert at_once.cells() == {("x", "x"): 1}


@pytest.mark.parametrize("option", ["groups", "slices"])
@pytest.mark.parametrize("keys", [[1, True, 0, 5], [True, -3, 1, False], [False, True, 2, "a"]])
def test_true_and_one_are_one_group_or_slice(option, keys):
    truth, pred = [0, 1, 1, 0], [0, 1, 0, 0]
    numbers = [int(key) if isinstance(key, bool) else key for key in keys]
    expected = ConfusionMatrix(truth, pred, **{option: numbers})
    assert ConfusionMatrix(truth, pred, **{option: keys}) == expected
    in_turn = ConfusionMatrix()
    for t, p, key in zip(truth, pred, keys, strict=True):
        in_turn.update([t], [p], **{option: [key]})
    assert in_turn == expected


def test_one_is_one_label_however_it_is_typed():
    cm = ConfusionMatrix([1, 1.0, True, np.int8(1), np.float32(1), np.True_], [1] * 6)
    assert cm.cells() == {(1, 1): 6}
    assert ConfusionMatrix([0, 1, 1], [0.0, 1.0, 1.0]).score("accuracy") == 1
    assert ConfusionMatrix(np.array([-0.0, 1.0]), np.array([False, True])).score("accuracy") == 1


@pytest.mark.parametrize("convert", [list, np.array, pl.Series])
def test_probabilities_are_refused_with_a_hint(convert):
    with pytest.raises(hm.InputError, match="threshold="):
        ConfusionMatrix([0, 1, 1], convert([0.2, 0.9, 0.7]))


@pytest.mark.parametrize("value", [0.5, math.inf, 1j, (1, 2), {1}, object()], ids=type)
def test_other_values_are_not_labels(value):
    truth = np.array([0, 1, None], dtype=object)
    truth[2] = value
    with pytest.raises(hm.InputError, match="y_true"):
        ConfusionMatrix(truth, [0, 1, 1])


@pytest.mark.parametrize(
    ("values", "plain"),
    [(np.array([10, -2, 3], np.int8), int), (np.array([True, False]), bool), (["b", "a", ""], str)],
)
def test_labels_are_sorted_plain_python_values(values, plain):
    labels = ConfusionMatrix(values, np.array(values)).labels
    assert labels == tuple(sorted(values))
    assert {type(label) for label in labels} == {plain}


def test_large_nullable_integers_do_not_pass_through_floats():
    truth = pd.Series([2**53, 2**53 + 1], dtype="Int64")
    assert ConfusionMatrix(truth, truth[::-1]).score("accuracy") == 0
    truth = pd.Series([2**53, None, 2**53 + 1], dtype="Int64")
    assert ConfusionMatrix(truth, truth[::-1], missing="drop").score("accuracy") == 0


def test_large_integers_in_a_list_do_not_pass_through_floats():
    truth = [2**53, 1.0, 2**53 + 1]
    assert ConfusionMatrix(truth, truth[::-1]).labels == (1, 2**53, 2**53 + 1)
    assert ConfusionMatrix([-1, 2**64 - 1], [-1, 2**64 - 2]).labels == (-1, 2**64 - 2, 2**64 - 1)


def test_the_largest_uint64_is_not_minus_one():
    cm = ConfusionMatrix(np.array([2**64 - 1], np.uint64), np.array([-1], np.int64))
    assert cm.cells() == {(2**64 - 1, -1): 1}


def test_categoricals_match_by_value():
    truth = pd.Categorical(list("abc"), categories=list("abc"))
    pred = pd.Categorical(list("abc"), categories=list("cab"))
    assert ConfusionMatrix(pd.Series(truth), pd.Series(pred)).score("accuracy") == 1


def test_an_unused_category_is_not_a_class():
    column = pd.Series(pd.Categorical(list("ba"), categories=list("zba")))
    assert ConfusionMatrix(column, column).labels == ("a", "b")


@pytest.mark.parametrize(
    "ordered",
    [
        lambda values: pd.Series(pd.Categorical(values, TEMPERATURES, ordered=True)),
        lambda values: pl.Series(values, dtype=pl.Enum(TEMPERATURES)),
        lambda values: pa.array(pd.Categorical(values, TEMPERATURES, ordered=True)),
    ],
    ids=["pandas", "polars", "pyarrow"],
)
def test_an_ordered_categorical_keeps_its_order(ordered):
    truth, pred = ordered(["cold", "warm", "hot", "hot"]), ordered(["cold", "warm", "hot", "cold"])
    cm = ConfusionMatrix(truth, pred)
    assert cm.labels == tuple(TEMPERATURES)
    assert cm.score("kappa_quadratic") == approx(5 / 13)
    parts = [ConfusionMatrix(truth[row : row + 1], pred[row : row + 1]) for row in (2, 3, 1, 0)]
    assert sum(parts).labels == tuple(TEMPERATURES)


def test_a_uint8_cell_index_does_not_wrap():
    rows = np.array([19], np.uint8)
    cm = ConfusionMatrix(rows, rows, labels=range(20))
    assert np.argwhere(cm.to_numpy()).tolist() == [[19, 19]]


def test_far_apart_labels():
    cm = ConfusionMatrix(np.array([0, 10**12, 10**12]), np.array([0, 0, 10**12]))
    assert cm.labels == (0, 10**12)
    assert cm.to_numpy().tolist() == [[1, 0], [1, 1]]


def test_a_million_classes_are_scored_without_a_dense_matrix():
    ids = np.arange(10**6)
    with pytest.warns(hm.HitmissWarning, match=r"\bid"):
        cm = ConfusionMatrix(ids, ids)
    assert cm.scores(["f1_macro", "mcc", "kappa_linear"]) == approx(
        {"f1_macro": 1, "mcc": 1, "kappa_linear": 1}
    )
    with pytest.raises(hm.InputError, match=r"cells\(\)"):
        cm.to_numpy()
    with pytest.raises(hm.InputError, match=r"cells\(\)"):
        cm.score(np.trace)


def test_declared_labels_set_the_order():
    cm = ConfusionMatrix(["hot", "cold"], ["hot", "hot"], labels=TEMPERATURES)
    assert cm.labels == tuple(TEMPERATURES)
    assert cm.to_numpy().tolist() == [[0, 0, 1], [0, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize("unknown", ["auto", "wrong"])
def test_an_undeclared_true_label_is_always_an_error(unknown):
    with pytest.raises(hm.InputError, match="labels=") as error:
        ConfusionMatrix(["a", "zebra"], ["a", "a"], labels=["a", "b"], unknown=unknown)
    error.match("y_true")
    error.match("zebra")


def test_an_undeclared_prediction_is_an_error_or_a_miss():
    rows = ["b", "c", "c"], ["b", "c", "aardvark"]
    with pytest.raises(hm.InputError, match="unknown=") as error:
        ConfusionMatrix(*rows, labels=["b", "c"])
    error.match("aardvark")
    cm = ConfusionMatrix(*rows, labels=["b", "c"], unknown="wrong")
    assert cm.labels == ("b", "c", "aardvark")
    assert cm.to_numpy().tolist() == [[1, 0, 0], [0, 1, 1], [0, 0, 0]]
    assert cm.per_class("recall") == approx([1, 0.5, math.nan], nan_ok=True)
    assert cm.score("f1_macro") == approx(5 / 6)


def test_an_unknown_prediction_becomes_a_class_once_it_is_true():
    cm = ConfusionMatrix(["b", "b"], ["b", "a"], unknown="wrong")
    assert cm.labels == ("b", "a")
    assert cm.update(["a"], ["a"]).labels == ("a", "b")
    assert cm.score("precision_macro") == approx(0.75)


def test_label_map_renames_both_sides_once():
    cm = ConfusionMatrix([0, 1, 2], [1, 1, 0], label_map={0: 1, 1: 0})
    assert cm.cells() == {(1, 0): 1, (0, 0): 1, (2, 1): 1}


def test_label_map_pairs_ids_with_names_before_labels_are_checked():
    names = {0: "cat", 1: "dog", 2: "dog"}
    cm = ConfusionMatrix(["cat", "dog", "dog"], [0, 1, 2], label_map=names, labels=["dog", "cat"])
    assert cm.to_numpy().tolist() == [[2, 0], [0, 1]]


def test_case_matters_unless_folded():
    rows = ["Spam", "ÉTÉ", "ham"], ["SPAM", "été", "spam"]
    folded = ConfusionMatrix(*rows, fold_case=True)
    assert [label.lower() for label in sorted(folded.labels, key=str.lower)] == [
        "ham",
        "spam",
        "été",
    ]
    assert folded.score("accuracy") == approx(2 / 3)
    assert ConfusionMatrix(rows[0][::-1], rows[1][::-1], fold_case=True).labels == folded.labels


def test_folding_keeps_the_declared_spelling():
    cm = ConfusionMatrix(["SPAM", "ham"], ["spam", "HAM"], labels=["Spam", "Ham"], fold_case=True)
    assert cm.cells() == {("Spam", "Spam"): 1, ("Ham", "Ham"): 1}


@pytest.mark.parametrize(("ignore", "n_skipped"), [(-100, 2), ([-100, 255], 3), (7, 0)])
def test_ignored_rows_are_skipped(ignore, n_skipped):
    cm = ConfusionMatrix([0, -100, 1, 255, -100], [0, 1, 1, 0, 0], ignore_true=ignore)
    assert (cm.n_rows, cm.n_skipped) == (5 - n_skipped, n_skipped)


def test_one_ignored_string_is_not_a_list_of_letters():
    cm = ConfusionMatrix(["pad", "p", "a"], ["p", "p", "a"], ignore_true="pad")
    assert cm.cells() == {("a", "a"): 1, ("p", "p"): 1}


def test_the_prediction_on_an_ignored_row_is_never_looked_at():
    for options in [{}, {"labels": [0]}]:
        cm = ConfusionMatrix([0, -100, -100], [0, 9, None], ignore_true=-100, **options)
        assert (cm.labels, cm.n_skipped) == ((0,), 2)


def test_a_predicted_ignored_label_is_a_miss_after_the_classes():
    cm = ConfusionMatrix([0, 1, 1], [0, 1, -100], ignore_true=-100)
    assert cm.labels == (0, 1, -100)
    assert cm.score("recall_macro") == approx(0.75)
    assert cm.score("recall") == approx(0.5)


@pytest.mark.parametrize("gap", [None, math.nan, np.float32("nan"), pd.NA], ids=repr)
def test_missing_predictions(gap):
    rows = ["a", "b", "b"], ["a", gap, "b"]
    with pytest.raises(hm.InputError, match=r"row 1\b") as error:
        ConfusionMatrix(*rows)
    error.match("y_pred")
    error.match("missing=")
    wrong = ConfusionMatrix(*rows, missing="wrong")
    assert (wrong.score("accuracy"), wrong.n_skipped) == (approx(2 / 3), 0)
    assert wrong.labels == ("a", "b", None)
    assert wrong.score("f1_macro") == approx(5 / 6)
    dropped = ConfusionMatrix(*rows, missing="drop")
    assert (dropped.score("accuracy"), dropped.n_rows, dropped.n_skipped) == (1, 2, 1)


@pytest.mark.parametrize("missing", ["drop", "wrong"])
def test_a_missing_truth_is_skipped(missing):
    cm = ConfusionMatrix(["a", None, None], ["a", "b", None], missing=missing)
    assert (cm.labels, cm.n_rows, cm.n_skipped) == (("a",), 1, 2)


def test_text_that_looks_missing_is_a_label():
    words = ["", "NA", "None", "nan"]
    assert ConfusionMatrix(words, words).labels == tuple(words)


@pytest.mark.parametrize(
    "options",
    [
        {"missing": "ignore"},
        {"unknown": "drop"},
        {"labels": []},
        {"labels": [0, 1, 1]},
        {"labels": [0, 1, None]},
        {"labels": 2},
        {"label_map": [0, 1]},
        {"threshold": math.nan},
    ],
    ids=str,
)
def test_a_bad_option_is_named(options):
    with pytest.raises(hm.InputError, match=f"{next(iter(options))}="):
        ConfusionMatrix([0, 1], [0, 1], **options)
