"""Intervals and tests of multilabel data, against numpy's resampling of whole rows."""

from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import hitmiss as hm

N_ROWS, DRAWS = 400, 2000
METRICS = ["f1_micro", "f1_macro", "f1_weighted", "f1_samples", "subset_accuracy", "hamming_loss"]


def seeded(n_rows=N_ROWS, seed=0):
    """The truth and two systems, whose mistakes come together in the same hard rows."""
    rng = np.random.default_rng(seed)
    true, is_hard = rng.random((n_rows, 4)) < [0.2, 0.3, 0.4, 0.5], rng.random((n_rows, 1)) < 0.5
    return true, *(true ^ (is_hard & (rng.random(true.shape) < p)) for p in (0.4, 0.45))


def reference(metric, true, pred, weights):
    """The metric for each row of `weights`, which has a weight for each row of the data."""
    hits, sizes = 2.0 * (true & pred), 1.0 * true + pred
    if metric == "f1_micro":
        return (weights @ hits).sum(axis=1) / (weights @ sizes).sum(axis=1)
    if metric in ("f1_macro", "f1_weighted"):
        shares = weights @ true if metric == "f1_weighted" else None
        return np.average(weights @ hits / (weights @ sizes), axis=1, weights=shares)
    of_rows = {
        "f1_samples": hits.sum(axis=1) / np.maximum(sizes.sum(axis=1), 1),
        "subset_accuracy": (true == pred).all(axis=1),
        "hamming_loss": (true != pred).mean(axis=1),
    }
    return weights @ of_rows[metric] / weights.sum(axis=1)


def draws(n_units, seed=1):
    return np.random.default_rng(seed).multinomial(n_units, [1 / n_units] * n_units, DRAWS) * 1.0


@pytest.fixture(scope="module", params=["plain", "weights", "groups"])
def design(request):
    """The extra columns, and each row's weight in each replicate."""
    if request.param == "groups":
        true, pred, _ = seeded()
        groups = np.argsort(np.argsort((true != pred).sum(axis=1), kind="stable")) // 4
        return {"groups": groups}, draws(N_ROWS // 4)[:, groups]
    weights = np.resize([0.2, 1, 4], N_ROWS) if request.param == "weights" else None
    return {"sample_weight": weights}, draws(N_ROWS) * (1 if weights is None else weights)


def assert_spans(found, replicates):
    low, high = np.quantile(replicates, [0.025, 0.975])
    assert found.high - found.low == approx(high - low, rel=0.15)
    assert (found.low, found.high) == approx((low, high), abs=0.15 * (high - low))


@pytest.mark.parametrize("metric", METRICS)
def test_replicates_and_intervals(design, metric):
    (true, pred, _), (extras, weights) = seeded(), design
    ml, expected = hm.Multilabel(true, pred, **extras), reference(metric, true, pred, weights)
    found = ml.bootstrap(metric, n_resamples=DRAWS)
    assert found.std() == approx(expected.std(), rel=0.08)
    assert found.mean() == approx(expected.mean(), abs=0.15 * expected.std())
    for method in ("auto", "percentile", "bca"):
        assert_spans(ml.interval(metric, method=method, n_resamples=DRAWS), expected)


@pytest.mark.parametrize("metric", METRICS)
def test_a_paired_difference(design, metric):
    (true, a, b), (extras, weights) = seeded(), design
    both = hm.Comparison(true, {"a": a, "b": b}, task="multilabel", **extras)
    expected = reference(metric, true, a, weights) - reference(metric, true, b, weights)
    found = both.test("a", "b", metric, n_resamples=DRAWS)
    assert_spans(found, expected)
    assert found.p_value == approx(
        2 * stats.norm.sf(abs(found.estimate) / expected.std()), abs=0.06
    )


@pytest.mark.parametrize("metric", METRICS)
def test_an_unpaired_difference(metric):
    sides = [seeded(400)[:2], seeded(250, seed=1)[::2]]
    a, b = (reference(metric, *own, draws(len(own[0]), seed)) for seed, own in enumerate(sides))
    counted = [hm.Multilabel(*side) for side in sides]
    assert_spans(hm.unpaired_test(*counted, metric, n_resamples=DRAWS), a - b)

    pooled = [np.vstack(parts) for parts in zip(*sides, strict=True)]
    first = np.random.default_rng(2).permuted(np.tile(np.arange(650) < 400, (DRAWS, 1)), axis=1)
    null = reference(metric, *pooled, first * 1.0) - reference(metric, *pooled, 1.0 - first)
    found = hm.unpaired_test(*counted, metric, method="permutation", n_resamples=DRAWS)
    assert found.p_value == approx(np.mean(abs(null) >= abs(found.estimate) - 1e-12), abs=0.07)


@pytest.mark.parametrize("metric", METRICS)
def test_permutation_swaps_whole_rows(metric):
    true, a, b = seeded(12, seed=3)
    true[:2], a[:2], b[:2] = True, True, True
    swaps, twice = np.array(list(product([0.0, 1.0], repeat=12))), np.vstack([true, true])
    null = np.subtract(
        reference(metric, twice, np.vstack([a, b]), np.hstack([1 - swaps, swaps])),
        reference(metric, twice, np.vstack([a, b]), np.hstack([swaps, 1 - swaps])),
    )
    both = hm.Comparison(true, {"a": a, "b": b}, task="multilabel")
    found = both.test("a", "b", metric, method="permutation")
    assert found.estimate == approx(null[0])
    assert found.p_value == approx(np.mean(abs(null) >= abs(null[0]) - 1e-12), abs=0.02)


def test_mcnemar_counts_the_rows_that_one_system_has_wholly_right():
    true, a, b = seeded()
    both = hm.Comparison(true, {"a": a, "b": b}, task="multilabel")
    rights = [(true == pred).all(axis=1) * 1 for pred in (a, b)]
    plain = hm.Comparison([1] * N_ROWS, dict(zip("ab", rights, strict=True)))
    found = both.test("a", "b", "subset_accuracy", method="mcnemar")
    assert found.p_value == approx(plain.test("a", "b", "accuracy", method="mcnemar").p_value)
    with pytest.raises(hm.InputError, match="(?i)mcnemar"):
        both.test("a", "b", "f1_micro", method="mcnemar")


@pytest.mark.parametrize("metric", ["f1_micro", "f1_macro", "hamming_loss"])
def test_copies_of_a_label_add_no_certainty(metric):
    sides = [side[:, :1] for side in seeded()[:2]]
    one, ten = (hm.Multilabel(*(np.tile(s, n) for s in sides)).interval(metric) for n in (1, 10))
    assert ten.high - ten.low == approx(one.high - one.low, rel=0.05)
