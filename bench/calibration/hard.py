"""Populations on which a textbook interval or test is confidently wrong."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import special, stats

import hitmiss as hm
from bench import DATA
from bench.calibration import pools
from bench.calibration.populations import ranked
from bench.calibration.trials import AnyCoverage, AnyRejections, Trial
from bench.data import Column

Random = np.random.Generator
_AT_FPR, _AT_RECALL = "recall@fpr0.01", "precision@recall0.9"


def _equal_scores(positives: int, negatives: int, rng: Random) -> tuple[Column, Column, Column]:
    """Two equally good systems, whose positives lie two standard deviations higher."""
    truth = np.arange(positives + negatives) < positives
    shared, own = rng.normal(size=(2, len(truth)))
    return truth, shared + 2 * truth, 0.7 * shared + 0.51**0.5 * own + 2 * truth


def _at_level(metric: str, positives: int, negatives: int, rng: Random) -> hm.Interval:
    return hm.Probabilities(*_equal_scores(positives, negatives, rng)[:2]).interval(metric)


def _test_at_level(metric: str, positives: int, negatives: int, rng: Random) -> hm.Difference:
    truth, a, b = _equal_scores(positives, negatives, rng)
    both = hm.Comparison(truth, {"a": a, "b": b}, task="probabilities")
    return both.test("a", "b", metric, n_resamples=400)


def _as_test(p_value: float) -> hm.Difference:
    return hm.Difference(0, 0, 0, 0.95, "", p_value, 0, 0)


def _any_slice_differs(rng: Random) -> hm.Difference:
    truth, a, b = _equal_scores(2000, 2000, rng)
    slices = np.arange(4000) % 20
    both = hm.Comparison(truth, {"a": a, "b": b}, task="probabilities", slices=slices)
    report = both.report(metrics=_AT_FPR, intervals=False, n_resamples=200).to_dict()
    return _as_test(min(part["tests"][0]["p_adjusted"] for part in report["slices"]))


def _any_slice_is_weak(rng: Random) -> hm.Difference:
    report = hm.Values(rng.random(5000) < 0.8, slices=np.arange(5000) % 50).report()
    return _as_test(float(str(report.to_dict().get("slice_verdict")).startswith("No slice")))


def _flagged(rng: Random) -> tuple[Column, Column, Column]:
    """All 300 rows that a system flagged, and one in 60 of the rest. Its recall is 2/3."""
    flagged = np.arange(800) < 300
    return rng.random(800) < np.where(flagged, 0.8, 0.004), flagged, np.where(flagged, 1.0, 60.0)


def _sampled_rest(rate: float, rng: Random) -> hm.Interval:
    truth, flagged, weights = _flagged(rng)
    truth[300:] = rng.random(500) < rate
    return hm.ConfusionMatrix(truth, flagged, sample_weight=weights / 7).interval("recall")


def _rival_of_the_flagger(rng: Random) -> hm.Difference:
    """The rival finds half of the positives that were not flagged, and misses as many others."""
    truth, flagged, weights = _flagged(rng)
    rival = truth & (rng.random(800) < np.where(flagged, 0.75, 0.5))
    both = hm.Comparison(truth, {"a": flagged, "b": rival}, sample_weight=weights / 7)
    return both.test("a", "b", "recall")


def _thinned_negatives(rng: Random) -> hm.Interval:
    truth = np.arange(1000) < 500
    pred = rng.random(1000) < np.where(truth, 0.8, 0.004)
    weights = np.where(truth, 1, 100) / 7
    return hm.ConfusionMatrix(truth, pred, sample_weight=weights).interval("precision")


_HEAVY = ranked(5, 1, 0.8, 900).weighted(2)


def _heavy_weights(metric: str, rng: Random) -> hm.Interval:
    sample = _HEAVY.draw(rng)
    matrix = hm.ConfusionMatrix(sample.truth, sample.preds[0], sample_weight=sample.weights)
    return matrix.interval(metric, pos_label=None if metric.endswith("_macro") else 4)


def _few_fixed(task: str, rng: Random) -> hm.Difference:
    old = rng.random(100) < 0.8
    new, truth = old | (rng.random(100) < 0.1), np.ones(100, bool) if task == "labels" else None
    both = hm.Comparison(truth, {"a": new, "b": old}, task=task)
    return both.test("a", "b", "accuracy" if task == "labels" else "mean")


def _recall_quantile(quantile: Callable[[Column], Any], rng: Random) -> hm.Interval:
    truth = rng.integers(7, size=350)
    pred = np.where(rng.random(350) < np.linspace(0.75, 0.85, 7)[truth], truth, (truth + 1) % 7)
    matrix = hm.ConfusionMatrix(truth, pred)
    return matrix.interval(lambda m: quantile(m.diagonal() / m.sum(axis=1)), n_resamples=200)


def _worst(recalls: Column) -> Any:
    return recalls.min()


def _median(recalls: Column) -> Any:
    return np.sort(recalls)[3]


@cache
def _twenty_classes() -> tuple[Column, Column]:
    rng = np.random.default_rng(0)
    truth = rng.integers(20, size=100_000)
    return truth, rng.normal(size=(100_000, 20)) + 3.5 * np.eye(20)[truth]


def _of_twenty_classes(metric: str, rng: Random | None) -> hm.Interval:
    truth, logits = _twenty_classes()
    rows = slice(None) if rng is None else rng.integers(len(truth), size=200)
    return hm.Probabilities(truth[rows], logits[rows], logits=True).interval(metric)


def _of_detector(n_rows: int, metric: str, rng: Random | None) -> hm.Interval:
    pool = pools.detectors()
    rows = slice(None) if rng is None else rng.integers(len(pool), size=n_rows)
    return hm.Probabilities(pool.truth[rows], pool.better[rows]).interval(metric)


def _dice(rng: Random) -> hm.Interval:
    """One image in ten fails, more or less outright."""
    scores = np.where(rng.random(20) < 0.1, rng.beta(1, 2, 20), rng.beta(36, 4, 20))
    return hm.Values(scores).interval("mean")


def _similarity(n_rows: int, rng: Random) -> hm.Interval:
    return hm.Values(rng.normal(0.85, 0.02, n_rows)).interval("mean")


def _harder_when_larger(rng: Random) -> hm.Interval:
    sizes = np.where(rng.random(30) < 0.1, 200, 10)
    groups = np.repeat(np.arange(30), sizes)
    hits = rng.random(len(groups)) < np.where(sizes > 10, 0.6, 0.9)[groups]
    return hm.Values(hits, groups=groups).interval("mean")


def _guaranteed(metric: str, rng: Random) -> hm.Interval:
    """The threshold's true precision or false positive rate is in bounds if it is kept."""
    scored = hm.Probabilities(*_equal_scores(*[1000] * 2, rng)[:2])
    cut = scored.choose_threshold(metric, guarantee=0.95).value
    recall, fpr = special.ndtr(2 - cut), special.ndtr(-cut)
    room = 0.01 - fpr if metric == _AT_FPR else recall / (recall + fpr) - 0.9
    return hm.Interval(room, -1, room, 0.95, "")


def coverage() -> list[Trial]:
    recall, fpr = special.ndtr(2 - stats.norm.isf(0.01)), special.ndtr(stats.norm.ppf(0.9) - 2)
    cases: list[tuple[str, str, Callable[[Random], hm.Interval], float]] = [
        *(
            (f"{m} rows of each class", _AT_FPR, partial(_at_level, _AT_FPR, m, m), recall)
            for m in (50, 250, 1000, 10_000)
        ),
        (
            "20 positives of 200",
            _AT_RECALL,
            partial(_at_level, _AT_RECALL, 20, 180),
            18 / (18 + 180 * fpr),
        ),
        ("all flagged rows, and 1 in 60 of the rest", "recall", partial(_sampled_rest, 0.002), 0.8),
        ("negatives thinned and weighted 100", "precision", _thinned_negatives, 2 / 3),
        ("log-normal weights, σ = 2", "recall", partial(_heavy_weights, "recall"), 0.8),
        (
            "log-normal weights, σ = 2",
            "f1_macro",
            partial(_heavy_weights, "f1_macro"),
            _HEAVY.true_value("f1_macro"),
        ),
        ("difference, 2% of 100 labels fixed", "accuracy", partial(_few_fixed, "labels"), 0.02),
        ("difference, 2% of 100 values fixed", "mean", partial(_few_fixed, "values"), 0.02),
        ("7 classes, 350 rows", "the worst recall", partial(_recall_quantile, _worst), 0.75),
        ("7 classes, 350 rows", "the median recall", partial(_recall_quantile, _median), 0.8),
        ("20 skewed Dice scores", "mean", _dice, 0.9 * 0.9 + 0.1 / 3),
        *((f"{n} scores near 0.85", "mean", partial(_similarity, n), 0.85) for n in (30, 300)),
        ("30 groups, the larger ones harder", "mean", _harder_when_larger, 20.1 / 29),
    ]
    pooled = [
        ("20 classes, 200 rows", m, _of_twenty_classes) for m in ("roc_auc_ovo", "roc_auc_macro")
    ]
    for metric, n_rows in [(_AT_FPR, 200), ("average_precision", 200), ("average_precision", 300)]:
        if DATA.is_dir():
            pooled.append((f"DetectGPT, {n_rows} rows", metric, partial(_of_detector, n_rows)))
    cases += [(name, m, partial(draw, m), draw(m, None).estimate) for name, m, draw in pooled]
    return [
        *(AnyCoverage(name, metric, draw, float(truth)) for name, metric, draw, truth in cases),
        *(
            AnyCoverage("the condition, with guarantee=0.95", m, partial(_guaranteed, m), 0, 0.95)
            for m in (_AT_FPR, "recall@precision0.9")
        ),
    ]


def false_positives() -> list[Trial]:
    return [
        *(
            AnyRejections(
                f"{m} rows of each class", _AT_FPR, partial(_test_at_level, _AT_FPR, m, m)
            )
            for m in (50, 100, 150, 250, 12_000)
        ),
        AnyRejections(
            "20 positives of 200", _AT_RECALL, partial(_test_at_level, _AT_RECALL, 20, 180)
        ),
        AnyRejections("any of 20 slices of 200 rows", _AT_FPR, _any_slice_differs),
        AnyRejections("any of 50 slices against the rest", "mean", _any_slice_is_weak),
        AnyRejections(
            "a rival, on rows sampled by one system's flags", "recall", _rival_of_the_flagger
        ),
    ]
