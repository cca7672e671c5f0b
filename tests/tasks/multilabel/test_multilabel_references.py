"""Multilabel against scikit-learn and plain loops, on seeded rows."""

from collections import Counter
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics

import hitmiss as hm

AVERAGES = ["micro", "macro", "weighted", "samples"]
REFERENCES = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "f0.5": partial(metrics.fbeta_score, beta=0.5),
    "jaccard": metrics.jaccard_score,
}


@pytest.fixture(params=range(8))
def rows(request):
    """Matrices that often have empty rows and columns, and weights for every other seed."""
    rng = np.random.default_rng(request.param)
    shape = (rng.integers(4, 40), rng.integers(3, 8))
    true, pred = (rng.random(shape) < rng.choice([0, 0.1, 0.5], shape[1]) for _ in range(2))
    true[0, 0] = True
    weights = np.append(1.5, rng.choice([0, 0.25, 1, 7], shape[0] - 1))
    return true, pred, weights if request.param % 2 else None


def counted(rows):
    return hm.Multilabel(*rows[:2], sample_weight=rows[2])


def as_lists(matrix):
    return [np.flatnonzero(row).tolist() for row in matrix]


@pytest.mark.parametrize("zero_division", [0, 1, np.nan])
def test_every_average_and_label(rows, zero_division):
    (true, pred, weights), ml, own = rows, counted(rows), {"zero_division": zero_division}
    for name, reference in REFERENCES.items():
        # scikit-learn's Jaccard score takes no NaN.
        if name == "jaccard" and np.isnan(zero_division):
            continue
        score = partial(reference, true, pred, sample_weight=weights, **own)
        for way in AVERAGES:
            expected = approx(score(average=way), nan_ok=True)
            assert ml.score(f"{name}_{way}", **own) == expected, (name, way)
        each = approx(score(average=None), nan_ok=True)
        assert ml.per_class(name, **own) == each
        assert [ml.score(name, pos_label=label, **own) for label in ml.labels] == each


def test_include_and_exclude(rows):
    (true, pred, weights), ml, kept = rows, counted(rows), [0, 2]
    others = [label for label in ml.labels if label not in kept]
    for name, way in product(["precision", "f1"], AVERAGES):
        options = {"labels": kept, "average": way, "sample_weight": weights, "zero_division": 1}
        expected = approx(REFERENCES[name](true, pred, **options))
        assert ml.score(f"{name}_{way}", include=kept, zero_division=1) == expected
        assert ml.score(f"{name}_{way}", exclude=others, zero_division=1) == expected
    expected = metrics.hamming_loss(true[:, kept], pred[:, kept], sample_weight=weights)
    assert ml.score("hamming_loss", include=kept) == approx(expected)


def test_whole_rows_and_counts(rows):
    (true, pred, weights), ml = rows, counted(rows)
    accuracy, loss, tables = (
        reference(true, pred, sample_weight=weights)
        for reference in (
            metrics.accuracy_score,
            metrics.hamming_loss,
            metrics.multilabel_confusion_matrix,
        )
    )
    assert (ml.score("subset_accuracy"), ml.score("hamming_loss")) == approx((accuracy, loss))
    cells = np.stack([ml.per_class(name) for name in ("tn", "fp", "fn", "tp")], axis=1)
    assert cells.reshape(-1, 2, 2) == approx(tables)
    assert np.array([ml[label].to_numpy() for label in ml.labels]) == approx(tables)
    assert ml.per_class("support") == approx(tables[:, 1].sum(axis=1))


@pytest.mark.parametrize("way", ["micro", "macro", "samples"])
def test_specificity_is_the_recall_of_absence(rows, way):
    true, pred, weights = rows
    options = {"average": way, "sample_weight": weights, "zero_division": 0}
    expected = [
        score(~true, ~pred, **options) for score in map(REFERENCES.get, ["recall", "precision"])
    ]
    found = [
        counted(rows).score(f"{name}_{way}", zero_division=0) for name in ("specificity", "npv")
    ]
    assert found == approx(expected)


def test_an_interval_has_the_score_as_its_estimate(rows):
    ml = counted(rows)
    for name, zero_division in product(ml.scores(), [0, 1]):
        options = (
            {} if name in ("subset_accuracy", "hamming_loss") else {"zero_division": zero_division}
        )
        found = ml.interval(name, n_resamples=50, **options)
        assert found.estimate == approx(ml.score(name, **options)), name
        assert 0 <= found.low <= found.estimate + 1e-12, name
        assert found.estimate - 1e-12 <= found.high <= 1, name


def test_lists_have_only_the_labels_in_use(rows):
    true, pred, weights = rows
    ml = hm.Multilabel(as_lists(true), as_lists(pred), sample_weight=weights, indicators=False)
    used = np.flatnonzero((true | pred).any(axis=0)).tolist()
    assert ml.labels == tuple(used)
    assert ml.scores() == approx(counted(rows).scores(include=used))


def test_a_label_s_matrix_keeps_groups_and_slices(rows):
    true, pred, weights = rows
    order = np.arange(len(true))
    extras = {"sample_weight": weights, "groups": order // 2, "slices": order % 2}
    own = hm.Multilabel(true, pred, **extras)[0]
    alone = hm.ConfusionMatrix(true[:, 0] * 1, pred[:, 0] * 1, labels=[0, 1], **extras)
    assert own.report(n_resamples=50).to_dict()["n_groups"] == (len(true) + 1) // 2
    assert own.to_numpy() == approx(alone.to_numpy())
    for value, part in alone.by_slice().items():
        assert own.by_slice()[value].to_numpy() == approx(part.to_numpy())


def test_top_confusions(rows):
    true, pred, weights = rows
    expected = Counter()
    each = zip(as_lists(true & ~pred), as_lists(pred & ~true), strict=True)
    for row, sides in enumerate(each):
        for pair in product(*sides):
            expected[pair] += 1 if weights is None else weights[row]
    found = counted(rows).top_confusions(100)
    assert {(own.true, own.pred): own.count for own in found} == approx(dict(+expected))
    assert [own.count for own in found] == approx(sorted((+expected).values(), reverse=True))
    assert counted(rows).top_confusions(2) == found[:2]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("form", [list, tuple, np.array, dict, pd.Series, float])
def test_a_score_at_its_threshold_is_predicted(form, dtype):
    rng, names = np.random.default_rng(0), ["x", "b", "m"]
    true, tenths = rng.random((80, 3)) < 0.4, rng.integers(11, size=(80, 3))
    cuts = np.array([7, 7, 7] if form is float else [1, 7, 3])
    by_name = dict(sorted(zip(names, cuts / 10, strict=True)))
    given = 0.7 if form is float else form(by_name if form in (dict, pd.Series) else cuts / 10)
    scores = (tenths / 10).astype(dtype)
    expected = metrics.f1_score(true, tenths >= cuts, average=None)
    for pred in (scores, pd.DataFrame(scores, columns=names), list(scores)):
        ml = hm.Multilabel(true, pred, threshold=given, labels=names)
        assert ml.per_class("f1") == approx(expected)
