"""Intervals for one system, against scipy and against what "auto" promises."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from hitmiss import ConfusionMatrix, HitmissWarning, InputError
from reference import METRICS, macro_f1, predictions

METHODS = ["auto", "percentile", "basic", "bca", "wilson", "exact"]
TEXTBOOK = ["percentile", "basic", "bca"]


def ends(interval):
    return interval.low, interval.high


def right_out_of(right, n):
    return ConfusionMatrix.from_counts([[right, n - right], [0, 0]])


def assert_near(ours, theirs):
    """Equal within the simulation error of two bootstraps."""
    assert ends(ours) == approx(ends(theirs), abs=0.04 * (theirs.high - theirs.low))


def skewed_rows():
    """Rare classes bias and skew macro F1, which sets the three textbook methods well apart."""
    rng = np.random.default_rng(3)
    truth = np.repeat(np.arange(6), [60, 30, 12, 8, 5, 5])
    return truth, np.where(rng.random(120) < 0.75, truth, rng.integers(6, size=120))


@pytest.mark.parametrize("method", TEXTBOOK)
@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_textbook_methods_agree_with_scipy(method, confidence):
    rows = skewed_rows()
    theirs = stats.bootstrap(
        rows, macro_f1, paired=True, method=method, confidence_level=confidence, rng=0
    )
    cm = ConfusionMatrix(*rows)
    ours = cm.interval("f1_macro", method=method, confidence=confidence, n_resamples=40_000)
    assert_near(ours, theirs.confidence_interval)
    assert (ours.method, ours.confidence) == (method, confidence)
    assert ours.estimate == cm.score("f1_macro")


@pytest.mark.parametrize("method", TEXTBOOK)
def test_groups_agree_with_scipy(method):
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 40, size=40)
    right = rng.binomial(sizes, rng.beta(4, 1, size=40))
    groups = np.repeat(np.arange(40), sizes)
    pred = np.concatenate([np.arange(n) < k for n, k in zip(sizes, right, strict=True)])
    theirs = stats.bootstrap(
        (right, sizes),
        lambda k, n, axis: k.sum(axis) / n.sum(axis),
        paired=True,
        method=method,
        rng=0,
    )
    cm = ConfusionMatrix(np.ones_like(pred), pred, groups=groups)
    assert_near(cm.interval("accuracy", method=method), theirs.confidence_interval)


@pytest.mark.parametrize("method", TEXTBOOK)
def test_strata_agree_with_scipy(method):
    truth, pred = skewed_rows()

    def statistic(*strata, axis):
        shape = np.broadcast_shapes(*(stratum.shape[:-1] for stratum in strata))
        strata = [np.broadcast_to(stratum, (*shape, stratum.shape[-1])) for stratum in strata]
        labels = np.repeat(np.arange(6), [stratum.shape[-1] for stratum in strata])
        return macro_f1(labels, np.concatenate(strata, axis))

    strata = [pred[truth == label] for label in range(6)]
    theirs = stats.bootstrap(strata, statistic, method=method, rng=0)
    ours = ConfusionMatrix(truth, pred).interval("f1_macro", method=method, stratify=True)
    assert_near(ours, theirs.confidence_interval)


def test_percentile_and_basic_come_from_the_defined_replicates():
    cm = ConfusionMatrix.from_counts([[50, 5], [1, 2]])
    options = {"zero_division": math.nan, "seed": 5}
    replicates = cm.bootstrap("recall", **options)
    assert replicates.shape == (10_000,) and np.isnan(replicates).any()
    low, high = np.nanquantile(replicates, [0.25, 0.75])
    for method, expected in [("percentile", (low, high)), ("basic", (4 / 3 - high, 4 / 3 - low))]:
        with pytest.warns(HitmissWarning, match="undefined.*stratify="):
            found = cm.interval("recall", method=method, confidence=0.5, **options)
        assert ends(found) == approx(expected)


@pytest.mark.parametrize("method", ["wilson", "exact"])
@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.9999])
@pytest.mark.parametrize(
    ("right", "n"),
    [(0, 1), (1, 1), (0, 10), (1, 10), (17, 27), (25, 25), (3, 10**9), (8 * 10**8, 10**9)],
)
def test_proportions_agree_with_scipy(method, confidence, right, n):
    # The interval does not depend on the null, and this one spares scipy a search for the p-value.
    theirs = stats.binomtest(right, n, right / n).proportion_ci(confidence, method)
    ours = right_out_of(right, n).interval("accuracy", method=method, confidence=confidence)
    assert ends(ours) == approx(ends(theirs), rel=1e-7, abs=5e-12)


@pytest.mark.parametrize(
    ("metric", "hits", "n"),
    [
        ("error_rate", 10, 70),
        ("recall", 20, 23),
        ("precision", 20, 27),
        ("specificity", 40, 47),
        ("npv", 40, 43),
        ("fpr", 7, 47),
        ("fnr", 3, 23),
    ],
)
def test_a_proportion_has_its_own_denominator(metric, hits, n):
    ours = ConfusionMatrix.from_counts([[40, 7], [3, 20]]).interval(metric, method="wilson")
    assert ends(ours) == approx(ends(stats.binomtest(hits, n).proportion_ci(method="wilson")))


def test_25_right_out_of_25():
    cm = right_out_of(25, 25)
    assert ends(cm.interval("accuracy", method="wilson")) == approx((0.8668, 1), abs=1e-4)
    assert ends(cm.interval("accuracy", method="exact")) == approx((0.8628, 1), abs=1e-4)
    auto = cm.interval("accuracy")
    assert auto.low < 0.95 and auto.high == 1
    with pytest.warns(HitmissWarning):
        bca = cm.interval("accuracy", method="bca")
    assert bca.low <= bca.high == 1


@pytest.mark.parametrize("method", METHODS)
def test_800_000_right_out_of_a_million(method):
    interval = right_out_of(800_000, 10**6).interval("accuracy", method=method)
    assert ends(interval) == approx((0.7992, 0.8008), abs=6e-5)


@given(
    rows=st.lists(st.tuples(*[st.integers(0, 3)] * 3, st.floats(0.1, 9)), min_size=2, max_size=40),
    design=st.sampled_from(["rows", "strata", "groups", "weights"]),
    perfect=st.booleans(),
)
def test_auto_holds_its_estimate_stays_in_range_and_has_width(rows, design, perfect):
    truth, pred, groups, weights = zip(*rows, strict=True)
    columns = {"groups": {"groups": (-1, *groups[1:])}, "weights": {"sample_weight": weights}}
    cm = ConfusionMatrix(
        truth, truth if perfect else pred, labels=range(4), **columns.get(design, {})
    )
    for metric in METRICS:
        if math.isnan(score := cm.score(metric)):
            continue
        found = cm.interval(metric, n_resamples=100, stratify=design == "strata")
        lowest = -1 if metric.startswith(("mcc", "kappa")) else 0
        assert found.estimate == approx(score)
        assert lowest <= found.low <= found.estimate <= found.high <= 1, (metric, found)
        assert found.low < found.high, (metric, found)


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "mcc", "kappa_quadratic", "fpr_macro"])
def test_auto_is_the_textbook_interval_when_rows_are_plenty(metric):
    cm = ConfusionMatrix(*predictions(50_000, 5))
    assert_near(cm.interval(metric), cm.interval(metric, method="percentile"))


def test_auto_widens_with_the_confidence():
    cm = ConfusionMatrix(*skewed_rows())
    narrow, wide = (cm.interval("f1_macro", confidence=level) for level in (0.8, 0.99))
    assert wide.low < narrow.low < narrow.high < wide.high


def test_auto_corrects_the_bias_of_many_small_classes():
    cm = ConfusionMatrix(*predictions(1500, 300))
    assert cm.interval("f1_macro").high > cm.interval("f1_macro", method="percentile").high + 0.02


def test_copies_of_a_row_in_one_group_add_no_certainty():
    truth, pred = predictions(400, 4)
    groups = np.repeat(np.arange(400), 25)
    copied = ConfusionMatrix(truth[groups], pred[groups], groups=groups)
    assert_near(copied.interval("f1_macro"), ConfusionMatrix(truth, pred).interval("f1_macro"))


@pytest.mark.parametrize("method", ["auto", *TEXTBOOK])
def test_a_metric_of_your_own_may_have_any_range(method):
    cm = ConfusionMatrix(*predictions(5000, 3))
    ours = cm.interval(lambda m: 100 * m.trace() / m.sum(), method=method, n_resamples=4000)
    assert ends(ours) == approx(100 * np.array(ends(cm.interval("accuracy"))), abs=0.1)


def test_an_error_in_a_metric_of_your_own_reaches_the_caller():
    cm = right_out_of(9, 10)
    with pytest.raises(ZeroDivisionError):
        cm.bootstrap(lambda matrix: 1 / int(matrix[0, 1]))


def test_an_interval_is_frozen_prints_and_is_json():
    interval = right_out_of(80, 100).interval("accuracy", method="wilson")
    fields = {n: getattr(interval, n) for n in ("estimate", "low", "high", "confidence", "method")}
    assert json.loads(json.dumps(interval.to_dict(), allow_nan=False)) == fields
    assert "0.8" in str(interval) and "0.711" in str(interval)
    with pytest.raises(AttributeError):
        interval.low = 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "jackknife"}, "percentile.*bca"),
        *(({"confidence": bad}, "confidence=") for bad in (0, 1, 95, math.nan, "high")),
        *(({"n_resamples": bad}, "n_resamples=") for bad in (0, -1, 2.5, 10**7 + 1, 10**30)),
        *(({"seed": bad}, "seed=") for bad in (1.5, "one")),
        ({"include": [9]}, "include="),
        ({"method": "wilson"}, "auto"),
        ({"method": "exact"}, "auto"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        ConfusionMatrix(*predictions(50, 3)).interval("f1_macro", **options)


@pytest.mark.parametrize("method", ["wilson", "exact"])
@pytest.mark.parametrize("column", ["groups", "sample_weight"])
def test_a_proportion_needs_plain_rows(method, column):
    cm = ConfusionMatrix(*predictions(50, 3), **{column: np.arange(50) % 7 + 1})
    with pytest.raises(InputError, match="auto"):
        cm.interval("accuracy", method=method)


@pytest.mark.parametrize("call", [ConfusionMatrix.interval, ConfusionMatrix.bootstrap])
def test_what_cannot_be_resampled_is_refused(call):
    grouped = ConfusionMatrix(*predictions(50, 3), groups=np.arange(50) % 7)
    with pytest.raises(InputError, match="stratify="):
        call(grouped, "accuracy", stratify=True)
    with pytest.raises(InputError, match="f1_macro"):
        call(grouped, "f1_marco")
    with pytest.raises(InputError, match="pos_label="):
        call(grouped, "f1")
    with pytest.raises(InputError, match="rows"):
        call(ConfusionMatrix(), "accuracy")
