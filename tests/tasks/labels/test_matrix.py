"""Counts in and out: from_counts, the views of a matrix, weights, groups and slices."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import hitmiss as hm
from hitmiss import ConfusionMatrix
from reference import cells_by_sorting, predictions

COUNTS = [[5, 3, 0], [1, 6, 2], [0, 0, 4]]


@pytest.fixture
def cm():
    return ConfusionMatrix.from_counts(COUNTS, labels=["c", "a", "b"])


def test_rows_are_the_truth(cm):
    assert cm.labels == ("c", "a", "b")
    assert (cm.n_rows, cm.n_skipped) == (21, 0)
    assert cm.cells()["c", "a"] == 3
    assert cm.to_numpy().tolist() == np.asarray(cm).tolist() == COUNTS
    assert cm.to_numpy().dtype.kind in "iu"
    assert np.asarray(cm, dtype=np.float32).dtype == np.float32


@pytest.mark.parametrize("normalize", [None, "true", "pred", "all"])
def test_predictions_as_rows_are_the_transpose(cm, normalize):
    transposed = cm.to_numpy(normalize=normalize, rows="pred")
    assert transposed.tolist() == cm.to_numpy(normalize=normalize).T.tolist()


def test_changing_a_view_does_not_change_the_matrix(cm):
    cm.to_numpy()[:] = 0
    cm.per_class("tp")[:] = 0
    cm.cells().clear()
    assert cm.to_numpy().tolist() == COUNTS
    assert (len(cm.cells()), cm.per_class("tp").tolist()) == (6, [5, 6, 4])


def test_top_confusions_are_largest_first(cm):
    assert cm.top_confusions() == [
        ("c", "a", 3, approx(3 / 8)),
        ("a", "b", 2, approx(2 / 9)),
        ("a", "c", 1, approx(1 / 9)),
    ]
    (top,) = cm.top_confusions(1)
    assert (top.true, top.pred, top.count, top.share) == ("c", "a", 3, 3 / 8)


def test_counts_from_a_dict_equal_counts_from_rows():
    cells = {("a", "a"): 2, ("b", "a"): 1}
    assert ConfusionMatrix.from_counts(cells) == ConfusionMatrix(list("aab"), list("aaa"))
    assert ConfusionMatrix.from_counts({**cells, ("a", "b"): 0}).cells() == cells


def test_a_class_with_no_counts_keeps_its_place():
    counts = [[1, 0, 0], [0, 0, 0], [0, 0, 1]]
    assert ConfusionMatrix.from_counts(np.array(counts, float)).to_numpy().tolist() == counts


def test_counts_can_be_updated(cm):
    assert cm.update(["b"], ["c"]) is cm
    assert cm.to_numpy()[2].tolist() == [1, 0, 4]


@pytest.mark.parametrize(
    "counts",
    [
        [[1, 2, 3], [4, 5, 6]],
        [1, 2],
        [[1, 2], [3]],
        [[1, -1], [0, 1]],
        [[1, 0.5], [0, 1]],
        [[1, math.nan], [0, 1]],
        [["a", "b"], ["c", "d"]],
        {(0, 0): -1},
        {(0, 0): 1.5},
        {0: 1},
        {(0, 0): 2**63, (0, 1): 2**63, (1, 1): 2**63},
    ],
    ids=str,
)
def test_bad_counts_are_refused(counts):
    with pytest.raises(hm.InputError, match="count"):
        ConfusionMatrix.from_counts(counts)


def test_bad_options_are_named(cm):
    with pytest.raises(hm.InputError, match="labels="):
        ConfusionMatrix.from_counts(COUNTS, labels=["a", "b"])
    with pytest.raises(hm.InputError, match="rows="):
        ConfusionMatrix.from_counts(COUNTS, rows="columns")
    with pytest.raises(hm.InputError, match="rows="):
        cm.to_numpy(rows="columns")
    with pytest.raises(hm.InputError, match="normalize="):
        cm.to_numpy(normalize="rows")


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        pd.Series,
        pl.Series,
        pa.array,
        np.uint8,
        np.float16,
        lambda w: np.array(w, ">f8"),
    ],
)
def test_weights_of_any_kind(convert):
    cm = ConfusionMatrix([0, 1, 1], [0, 1, 0], sample_weight=convert([1, 1, 8]))
    assert cm.score("accuracy") == approx(0.2)
    assert (cm.n_rows, cm.cells()) == (3, {(0, 0): 1, (1, 0): 8, (1, 1): 1})


def test_float32_weights_are_summed_in_double_precision():
    cm = ConfusionMatrix([0] * 5, [0] * 5, sample_weight=np.float32([2**24, 1, 1, 1, 1]))
    assert cm.cells() == {(0, 0): 16_777_220}


def test_a_cell_of_zero_weight_is_not_listed():
    cm = ConfusionMatrix([0, 1, 1], [0, 1, 0], sample_weight=[1, 1, 0])
    assert (cm.cells(), cm.top_confusions()) == ({(0, 0): 1, (1, 1): 1}, [])


def test_weights_that_are_all_zero_cannot_be_scored():
    with pytest.raises(hm.InputError, match="weight"):
        ConfusionMatrix([0, 1], [0, 1], sample_weight=[0, 0]).score("accuracy")


def test_a_skipped_row_carries_no_weight():
    cm = ConfusionMatrix([0, 255, 1], [0, 0, 0], sample_weight=[1, 50, 3], ignore_true=255)
    assert (cm.score("accuracy"), cm.n_skipped) == (0.25, 1)


def test_weights_for_each_element_of_a_mask():
    truth, pred = (a.reshape(4, 5) for a in predictions(20, 3))
    weights = np.arange(1.0, 21)
    cm = ConfusionMatrix(truth, pred, sample_weight=np.asfortranarray(weights.reshape(4, 5)))
    assert cm.cells() == cells_by_sorting(truth, pred, weights)


@pytest.mark.parametrize("convert", [list, np.array, pl.Series, pd.Categorical])
def test_slices_break_the_matrix_down(convert):
    cm = ConfusionMatrix([0, 1, 1, 2], [0, 1, 0, 2], slices=convert(["ja", "en", "ja", "en"]))
    assert cm.cells() == {(0, 0): 1, (1, 0): 1, (1, 1): 1, (2, 2): 1}
    assert {value: part.cells() for value, part in cm.by_slice().items()} == {
        "en": {(1, 1): 1, (2, 2): 1},
        "ja": {(0, 0): 1, (1, 0): 1},
    }


@pytest.mark.parametrize(("labels", "f1_macro"), [(None, 1), ([0, 1, 2], 2 / 3)])
def test_a_slice_averages_over_the_declared_labels_else_its_own(labels, f1_macro):
    cm = ConfusionMatrix([0, 1, 2], [0, 1, 2], slices=["x", "x", "y"], labels=labels)
    assert cm.by_slice()["x"].score("f1_macro") == 1
    assert cm.by_slice()["x"].score("f1_macro", zero_division=0) == approx(f1_macro)


def test_a_slice_keeps_its_weights_and_skipped_rows():
    cm = ConfusionMatrix(
        [0, 9, 1, 1], [0, 0, 0, 1], slices=[1, 1, 2, 2], sample_weight=[1, 1, 3, 1], ignore_true=9
    )
    first, second = cm.by_slice().values()
    assert (first.n_rows, first.n_skipped, second.n_skipped) == (1, 1, 0)
    assert second.score("accuracy") == 0.25


def test_groups_change_no_score_and_may_span_updates():
    truth, pred = predictions(100, 4)
    groups = np.array([f"patient {row % 9}" for row in range(100)])
    cm = ConfusionMatrix(truth[:40], pred[:40], groups=groups[:40])
    cm.update(truth[40:], pred[40:], groups=groups[40:])
    assert cm == ConfusionMatrix(truth, pred, groups=groups)
    assert cm.scores() == ConfusionMatrix(truth, pred).scores()
    assert cm.report().to_dict()["n_groups"] == 9


@pytest.mark.parametrize("shape", [(3, 3), (3, 4, 5), (3, 300, 201)])
def test_masks_take_one_group_and_slice_per_item(shape):
    truth, pred = (a.reshape(shape) for a in predictions(math.prod(shape), 4, np.uint8))
    groups, slices = [7, 8, 9], ["day", "night", "day"]
    cm = ConfusionMatrix(truth, pred, groups=groups, slices=slices)
    assert cm.by_slice()["night"].cells() == cells_by_sorting(truth[1], pred[1])
    groups, slices = (np.repeat(item, truth[0].size).reshape(shape) for item in (groups, slices))
    assert cm == ConfusionMatrix(truth, pred, groups=groups, slices=slices)


BAD_UPDATES = {
    "negative weight": ({"sample_weight": [1, 1, -1]}, r"sample_weight.*\b2\b|row 2\b"),
    "NaN weight": ({"sample_weight": [1, 1, math.nan]}, "sample_weight"),
    "infinite weight": ({"sample_weight": [1, 1, math.inf]}, "sample_weight"),
    "missing weight": ({"sample_weight": [1, 1, None]}, "sample_weight"),
    "text weight": ({"sample_weight": ["1", "1", "heavy"]}, "sample_weight"),
    "too few weights": ({"sample_weight": [1, 1]}, "sample_weight"),
    "too few predictions": ({"y_pred": [7, 8]}, "y_pred"),
    "missing truth": ({"y_true": [7, 8, None]}, "y_true"),
    "fraction": ({"y_pred": [7, 8, 0.5]}, "y_pred"),
    "text": ({"y_pred": [7, 8, "9"]}, "y_pred"),
    "too few groups": ({"groups": [5, 6]}, "groups"),
    "missing group": ({"groups": [5, 6, None]}, "groups"),
    "no groups": ({"groups": None}, "groups"),
    "too many slices": ({"slices": list("wxyz")}, "slices"),
}


@pytest.mark.parametrize("fault", BAD_UPDATES)
def test_a_failed_update_leaves_no_trace(fault):
    def start():
        return ConfusionMatrix(
            [0, 1], [0, 0], sample_weight=[1, 2], groups=[1, 2], slices=["a"] * 2
        )

    good = {
        "y_true": [7, 8, 9],
        "y_pred": [7, 8, 9],
        "sample_weight": [1, 1, 1],
        "groups": [4, 5, 6],
        "slices": list("xyz"),
    }
    change, named = BAD_UPDATES[fault]
    cm = start()
    with pytest.raises(hm.InputError, match=named):
        cm.update(**good | change)
    assert cm == start()
    assert (cm.labels, cm.n_rows, list(cm.by_slice())) == ((0, 1), 2, ["a"])
    assert cm.update(**good) == start().update(**good)


def test_an_error_in_the_last_of_many_rows_leaves_no_trace():
    truth, pred = predictions(500_000, 10, float)
    pred[-1] = math.nan
    cm = ConfusionMatrix([0], [0])
    with pytest.raises(hm.InputError, match=r"row 499,?999\b"):
        cm.update(truth, pred)
    assert (cm.labels, cm.cells()) == ((0,), {(0, 0): 1})


def test_counts_take_their_labels_from_a_generator():
    assert ConfusionMatrix.from_counts(COUNTS, labels=iter("cab")).labels == ("c", "a", "b")


@pytest.mark.parametrize("unordered", [set, frozenset])
def test_labels_with_no_order_are_refused(unordered):
    with pytest.raises(hm.InputError, match="in the order you want"):
        ConfusionMatrix.from_counts(COUNTS, labels=unordered("abc"))
    with pytest.raises(hm.InputError, match="in the order you want"):
        ConfusionMatrix(labels=unordered("abc"))


def test_a_cell_has_one_count():
    with pytest.raises(hm.InputError, match=r"several values for \(0, 1\)"):
        ConfusionMatrix.from_counts({(0, 1): [1, 2]})


def test_top_confusions_keep_their_labels_when_an_update_lands_midway():
    cm = ConfusionMatrix(["b", "b"], ["b", "c"])

    class Interrupting:
        def __index__(self):
            cm.update(["a"], ["a"])
            return 1

    assert cm.top_confusions(Interrupting()) == [("b", "c", 1, 0.5)]
