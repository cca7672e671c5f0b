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


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("levels", [1, 3, 40, 10**9])
def test_lists_of_any_length_and_ties_equal_scikit_learn(backend, dtype, levels):
    rng = np.random.default_rng(0)
    for n_rows, share in [(2, 0.5), (33, 0.5), (513, 0.5), (1025, 0.02), (5001, 0.9)]:
        truth = np.r_[True, False, rng.random(n_rows - 2) < share]
        scores = (rng.integers(levels, size=n_rows) - levels // 2).astype(dtype)
        found = hm.Probabilities(truth, scores).score("roc_auc")
        assert found == approx(metrics.roc_auc_score(truth, scores), rel=1e-12)


def test_sorting_changes_neither_a_sum_nor_its_parts(backend):
    truth, scores, _ = scored(2_500_000, "f4", 7)
    first = hm.Probabilities(truth[:-1000], scores[:-1000])
    before = first.score("roc_auc")
    whole = first + hm.Probabilities(truth[-1000:], scores[-1000:])
    assert whole.score("roc_auc") == approx(metrics.roc_auc_score(truth, scores), rel=1e-12)
    assert first.score("roc_auc") == before


@pytest.mark.parametrize(("dtype", "logits"), [("f4", False), ("f8", True)])
def test_plain_rows_fall_on_the_grid_as_weighted_ones_do(backend, dtype, logits):
    truth, scores, _ = scored(1_200_000, dtype, 15)
    scores = scores if logits else 1 / (1 + np.exp(-scores))
    names, options = ["roc_auc", "average_precision"], {"max_thresholds": 500, "logits": logits}
    plain = hm.Probabilities(truth, scores, **options)
    weighted = hm.Probabilities(truth, scores, sample_weight=np.ones(len(truth)), **options)
    assert plain.scores(names) == approx(weighted.scores(names), rel=1e-12)
