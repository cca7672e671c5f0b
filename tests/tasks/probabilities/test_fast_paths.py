"""The paths for plain rows give what scikit-learn and the general path do."""

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics

import hitmiss as hm


def scored(n_rows, dtype, digits):
    rng = np.random.default_rng(0)
    truth = rng.random(n_rows) < 0.3
    return truth, *(rng.normal(size=(2, n_rows)) + truth).round(digits).astype(dtype)


@pytest.mark.parametrize(("dtype", "digits"), [("f4", 7), ("f8", 15), ("f4", 3)])
def test_many_rows_equal_scikit_learn(backend, dtype, digits):
    truth, scores, _ = scored(300_000, dtype, digits)
    found = hm.Probabilities(truth, scores).scores(["roc_auc", "average_precision"])
    expected = [f(truth, scores) for f in (metrics.roc_auc_score, metrics.average_precision_score)]
    assert list(found.values()) == approx(expected, rel=1e-12)


@pytest.mark.parametrize(("dtype", "digits"), [("f4", 7), ("f8", 1)])
def test_a_paired_test_is_the_same_with_and_without_units(backend, dtype, digits):
    truth, a, b = scored(3000, dtype, digits)
    both = hm.Comparison(truth, {"a": a, "b": b}, task="probabilities")
    # Only the test draws replicates, for its win rate.
    tested = both.test("a", "b", "roc_auc", n_resamples=2)
    (reported,) = both.report(metrics="roc_auc").to_dict()["tests"]
    assert reported["high"] - reported["low"] == approx(tested.high - tested.low, rel=1e-9)
    assert reported["p_value"] == approx(tested.p_value, rel=1e-9)
