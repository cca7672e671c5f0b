"""Scores as predictions: the largest column, class_axis= and threshold=."""

import math

import numpy as np
import pytest

import hitmiss as hm
from hitmiss import ConfusionMatrix
from reference import cells_by_sorting


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", ">f4"])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(1, 2), (5, 5), (300, 37), (120_000, 3)])
def test_the_largest_column_wins(shape, order, dtype):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=shape).astype(dtype, order=order)
    truth = rng.integers(shape[1], size=shape[0])
    assert ConfusionMatrix(truth, scores).cells() == cells_by_sorting(truth, scores.argmax(1))


def test_ties_go_to_the_first_column_and_infinities_are_scores():
    scores = [[0.4, 0.4, 0.2], [-math.inf] * 3, [0.0, math.inf, math.inf]]
    assert ConfusionMatrix([0, 0, 1], scores).score("accuracy") == 1


def test_a_column_means_its_declared_label():
    cm = ConfusionMatrix(["dog", "cat"], [[0.9, 0.1], [0.6, 0.4]], labels=["dog", "cat"])
    assert cm.cells() == {("dog", "dog"): 1, ("cat", "dog"): 1}
    cm = ConfusionMatrix([1, 0], [[0.9, 0.1], [0.6, 0.4]], labels=[1, 0])
    assert cm.cells() == {(1, 1): 1, (0, 1): 1}


def test_there_must_be_a_column_for_each_declared_label():
    with pytest.raises(hm.InputError, match="labels="):
        ConfusionMatrix([0], np.array([[0.9, 0.1]]), labels=[0, 1, 2])


def test_text_labels_must_be_declared_to_name_the_columns():
    with pytest.raises(hm.InputError, match="labels="):
        ConfusionMatrix(["dog", "cat"], np.array([[0.9, 0.1], [0.6, 0.4]]))


@pytest.mark.parametrize("axis", [0, 1, 2, 3, -1, -3])
def test_class_axis_says_where_the_classes_are(axis):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(4, 4, 4, 4)).astype(np.float32)
    truth = rng.integers(4, size=(4, 4, 4))
    expected = cells_by_sorting(truth, scores.argmax(axis))
    assert ConfusionMatrix(truth, scores, class_axis=axis).cells() == expected
    assert ConfusionMatrix(class_axis=axis).update(truth, scores).cells() == expected


@pytest.mark.parametrize("axis", [None, 1, 3, -4])
def test_class_axis_is_never_guessed_or_corrected(axis):
    with pytest.raises(hm.InputError, match="class_axis="):
        ConfusionMatrix(np.zeros((2, 3), int), np.zeros((2, 3, 7)), class_axis=axis)


def test_token_logits_with_padding():
    logits = np.eye(3, dtype=np.float32)[[[0, 1, 2], [2, 2, 0]]]
    cm = ConfusionMatrix([[0, 1, -100], [1, -100, -100]], logits, class_axis=-1, ignore_true=-100)
    assert (cm.cells(), cm.n_skipped) == ({(0, 0): 1, (1, 1): 1, (1, 2): 1}, 3)


@pytest.mark.parametrize("convert", [list, np.float32, lambda scores: np.array(scores)[:, None]])
def test_a_score_at_the_threshold_is_positive(convert):
    cm = ConfusionMatrix([0, 1, 1, 0], convert([0.25, 0.5, 0.75, 1.0]), threshold=0.5)
    assert cm.cells() == {(0, 0): 1, (1, 1): 2, (0, 1): 1}


def test_a_threshold_of_zero_on_a_mask_of_logits():
    rng = np.random.default_rng(0)
    truth, logits = rng.random((3, 200, 200)) < 0.3, rng.normal(size=(3, 200, 200))
    cm = ConfusionMatrix(threshold=0).update(truth, logits)
    assert cm.cells() == cells_by_sorting(truth, logits >= 0)


def test_the_threshold_picks_the_second_declared_label():
    cm = ConfusionMatrix(["spam", "ham"], [0.1, 0.2], threshold=0.2, labels=["spam", "ham"])
    assert cm.score("accuracy") == 1


@pytest.mark.parametrize(
    ("pred", "options"),
    [([0.1, 0.9], {"labels": [0, 1, 2]}), (np.eye(2), {}), (["a", "b"], {})],
    ids=["three labels", "two scores", "text"],
)
def test_a_threshold_needs_two_labels_and_one_score(pred, options):
    with pytest.raises(hm.InputError, match=r"threshold=|not a number"):
        ConfusionMatrix([0, 1], pred, threshold=0.5, **options)


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        ([[0.9, 0.1], [0.1, 0.9], [math.nan, 0.9]], {}),
        ([[0.9, 0.1], [0.1, 0.9], [0.9, math.nan]], {}),
        ([0.1, 0.9, math.nan], {"threshold": 0.5}),
    ],
)
def test_a_row_with_a_nan_score_is_missing(scores, options):
    rows = [0, 1, 1], np.array(scores)
    with pytest.raises(hm.InputError, match=r"row 2\b"):
        ConfusionMatrix(*rows, **options)
    assert ConfusionMatrix(*rows, missing="drop", **options).n_skipped == 1
    assert ConfusionMatrix(*rows, missing="wrong", **options).cells()[1, None] == 1


def test_scores_in_a_file_run_along_each_row(tmp_path):
    np.save(scores := tmp_path / "scores.npy", [[0.1, 0.9], [0.2, 0.8]])
    np.save(truth := tmp_path / "truth.npy", [1, 0])
    cm = hm.ConfusionMatrix.from_files(scores, true_file=truth, class_axis=1)
    assert cm.cells() == {(1, 1): 1, (0, 1): 1}
    with pytest.raises(hm.InputError, match="leave out class_axis="):
        hm.ConfusionMatrix.from_files(scores, true_file=truth, class_axis=0)
