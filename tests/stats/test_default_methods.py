"""What the default intervals and tests must do, whatever their formulas."""

import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import hitmiss as hm


def values(a, b, **options):
    return hm.Comparison(None, {"a": a, "b": b}, task="values", **options)


def equal_scorers(rng, m):
    truth, noise = np.arange(2 * m) < m, rng.normal(size=2 * m)
    other = 0.7 * noise + 0.714 * rng.normal(size=2 * m)
    return truth, {"a": noise + 2 * truth, "b": other + 2 * truth}


def test_a_p_value_does_not_depend_on_the_unit():
    loss = np.random.default_rng(0).random(200) / 100
    tests = [values(loss * unit / 2, loss * unit).test("a", "b", "mean") for unit in (1, 1e4)]
    assert tests[0].p_value == approx(tests[1].p_value, rel=1e-6)
    assert tests[0].p_value < 1e-20


@pytest.mark.parametrize(("fixed", "broken"), [(0, 0), (2, 0), (9, 3), (30, 20)])
def test_labels_and_values_give_one_answer(fixed, broken):
    a, b = np.repeat([[1, 0, 1, 0], [0, 1, 1, 0]], [fixed, broken, 80, 20], axis=1)
    labels = hm.Comparison(np.ones_like(a), {"a": a, "b": b}).test("a", "b", "accuracy")
    marks = values(a, b).test("a", "b", "mean")
    assert (labels.low, labels.high, labels.p_value) == approx(
        (marks.low, marks.high, marks.p_value)
    )
    assert labels.low < labels.estimate < labels.high


def test_an_operating_point_holds_its_level_on_few_rows():
    rng, true = np.random.default_rng(0), stats.norm.sf(stats.norm.isf(0.01) - 2)
    covered, different = [], []
    for _ in range(150):
        both = hm.Comparison(*equal_scorers(rng, 50), task="probabilities")
        found = both["a"].interval("recall@fpr0.01")
        covered.append(found.low <= true <= found.high)
        different.append(both.test("a", "b", "recall@fpr0.01", n_resamples=400).p_value < 0.05)
    assert np.mean(covered) > 0.93
    assert np.mean(different) < 0.1


def test_heavy_rows_that_were_not_seen_widen_recall():
    flagged = np.arange(800) < 300
    truth, weights = np.arange(800) < 240, np.where(flagged, 1, 60)
    found = hm.ConfusionMatrix(truth, flagged, sample_weight=weights).interval("recall")
    assert found.estimate == 1
    assert found.low < 0.8


def test_equal_objects_give_equal_intervals():
    scored = hm.Probabilities([1, 0, 1, 1, 1, 1], [0.94, 0.6, 0.99, 0.2, 0.8, 0.5])
    fresh = scored.interval("average_precision")
    again = pickle.loads(pickle.dumps(scored)).interval("average_precision")
    assert (again.low, again.high) == approx((fresh.low, fresh.high), rel=1e-12)


def test_rounding_is_no_difference():
    rng = np.random.default_rng(0)
    for _ in range(20):
        truth, pred = rng.integers(5, size=(2, 100))
        both = hm.Comparison(truth, {"a": pred, "b": pred}, sample_weight=rng.lognormal(size=100))
        assert both.test("a", "b", "kappa_quadratic").p_value == 1


def test_fixed_class_sizes_narrow_precision():
    truth, pred = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [95, 5, 800, 100], axis=1)
    cm = hm.ConfusionMatrix(truth, pred)
    plain, fixed = (cm.interval("precision", stratify=flag) for flag in (False, True))
    assert fixed.high - fixed.low < (plain.high - plain.low) / 2


def test_the_bootstrap_is_scipys():
    rng = np.random.default_rng(0)
    b = rng.exponential(size=120)
    a = b + rng.normal(0.08, 0.5, 120)
    found = values(a, b).test("a", "b", "mean", method="bootstrap", n_resamples=20_000)
    theirs = stats.bootstrap([a - b], np.mean, method="percentile", n_resamples=20_000)
    assert (found.low, found.high) == approx(tuple(theirs.confidence_interval), abs=0.005)
    assert found.win_rate == approx(np.mean(theirs.bootstrap_distribution > 0), abs=0.015)
    assert found.p_value == approx(2 * min(found.win_rate, 1 - found.win_rate), abs=0.001)


def test_the_default_draws_nothing():
    both = values(*np.random.default_rng(0).random((2, 300)))
    found = both.test("a", "b", "mean", seed=1)
    assert found.to_dict() == both.test("a", "b", "mean", seed=2, n_resamples=10).to_dict()
    assert found.p_value == approx(2 * min(found.win_rate, 1 - found.win_rate))


@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_a_margin_is_the_shifted_one_sided_test(method):
    rng = np.random.default_rng(0)
    b = rng.normal(5, 1, 2000)
    a = b + rng.normal(0, 0.5, 2000)
    found = values(a, b).test("a", "b", "mean", margin=0.025, method=method)
    shifted = stats.ttest_1samp(a - b, -0.025, alternative="greater")
    assert found.p_value == approx(shifted.pvalue, abs=0.015)
    assert found.estimate == approx(np.mean(a - b))


def test_a_margin_follows_a_metric_that_is_better_when_lower():
    a, b = np.repeat([[1, 0, 1], [0, 1, 1]], [20, 30, 950], axis=1)
    both = hm.Comparison(np.ones_like(a), {"a": a, "b": b})
    right, wrong = (both.test("a", "b", m, margin=0.02) for m in ("accuracy", "error_rate"))
    assert right.p_value == approx(wrong.p_value)
    with pytest.raises(hm.InputError, match="margin"):
        both.test("a", "b", "accuracy", margin=-0.02)


def test_a_guaranteed_threshold_keeps_its_condition():
    rng, kept = np.random.default_rng(0), {None: [], 0.95: []}
    for _ in range(200):
        truth, scores = equal_scorers(rng, 1000)
        for guarantee, record in kept.items():
            chosen = hm.Probabilities(truth, scores["a"]).choose_threshold(
                "recall@fpr0.01", guarantee=guarantee
            )
            record.append(stats.norm.sf(chosen.value) <= 0.01)
    assert np.mean(kept[None]) < 0.65
    assert np.mean(kept[0.95]) > 0.93


def test_a_guarantee_that_the_rows_cannot_give_is_refused():
    truth, scores = equal_scorers(np.random.default_rng(0), 50)
    with pytest.raises(hm.InputError, match="guarantee"):
        hm.Probabilities(truth, scores["a"]).choose_threshold("recall@fpr0.01", guarantee=0.95)


def test_a_bootstrap_of_rows_that_never_differ_shows_no_non_inferiority():
    truth, pred = [0, 1] * 10, [0, 1] * 8 + [1, 0] * 2
    both = hm.Comparison(truth, {"new": pred, "old": pred})
    assert not both.test("new", "old", "accuracy", margin=0.01, method="bootstrap").p_value < 0.05
