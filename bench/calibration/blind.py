"""Plain differences, which a test that allows for too much would not see."""

from functools import partial

import numpy as np
from scipy import special, stats

import hitmiss as hm
from bench.calibration.trials import AnyPower, Trial
from bench.data import Column

Random = np.random.Generator


def _of_values(a: Column, b: Column) -> tuple[float, float]:
    both = hm.Comparison(None, {"a": a, "b": b}, task="values")
    return both.test("a", "b", "mean").p_value, stats.ttest_rel(a, b).pvalue


def _similarity(rng: Random) -> tuple[float, float]:
    old = rng.normal(0.85, 0.02, 100)
    return _of_values(old + rng.normal(0.005, 0.015, 100), old)


def _halved_loss(rng: Random) -> tuple[float, float]:
    old = rng.exponential(0.01, 200)
    return _of_values(old / 2, old)


def _of_scores(
    truth: Column, a: Column, b: Column, metric: str, textbook: str
) -> tuple[float, float]:
    both = hm.Comparison(truth, {"a": a, "b": b}, task="probabilities")
    test = partial(both.test, "a", "b", metric, n_resamples=400)
    return test().p_value, test(method=textbook).p_value


def _forecasts(metric: str, sharpness: float, rng: Random) -> tuple[float, float]:
    """One system is calibrated, and the other too sure of itself."""
    logits = rng.normal(0, 1.5, 1000)
    truth = rng.random(1000) < special.expit(logits)
    return _of_scores(truth, *special.expit([logits, sharpness * logits]), metric, "permutation")


def _near_identical(rng: Random) -> tuple[float, float]:
    truth = np.arange(1000) < 50
    old = rng.normal(size=1000) + 1.5 * truth
    new = old + rng.normal(0, 0.02, 1000) + 0.007 * truth
    return _of_scores(truth, new, old, "roc_auc", "delong")


def _unequal_groups(rng: Random) -> tuple[float, float]:
    groups = np.repeat(np.arange(12), np.ceil(rng.lognormal(3.5, 1.2, 12)).astype(int))
    chances = np.clip(rng.normal([[0.8], [0.72]], 0.05, (2, 12)), 0, 1)
    a, b = rng.random((2, len(groups))) < chances[:, groups]
    both = hm.Comparison(np.ones(len(groups), bool), {"a": a, "b": b}, groups=groups)
    test = partial(both.test, "a", "b", "accuracy", n_resamples=1000)
    return test().p_value, test(method="permutation").p_value


def _runs(count: int, rng: Random) -> tuple[float, float]:
    luck = rng.normal(0, 0.03, 2 * count) + np.repeat([0.15, 0], count)
    ease = rng.normal(size=500) + np.repeat(rng.normal(size=(2, 500)), count, axis=0) / 2
    hits = ease + rng.normal(size=ease.shape) / 2 + luck[:, None] > -1
    names = [str(run) for run in range(2 * count)]
    every = hm.Comparison(None, dict(zip(names, hits, strict=True)), task="values")
    # The same model in numpy, from the covariances of the runs.
    sides = hits.reshape(2, count, -1).astype(float)
    of_runs = sides.mean(axis=2).var(axis=1, ddof=1).sum() / count
    residuals = sides - sides.mean(axis=2, keepdims=True)
    of_rows = np.subtract(*sides.mean(axis=1)).var(ddof=1) / 500
    variance = max(of_rows - residuals.var(axis=1, ddof=1).sum() / count / 499 / 500, 0) + of_runs
    degrees = variance**2 * (count - 1) / max(of_runs, 1e-12) ** 2
    t = np.subtract(*sides.mean(axis=(1, 2))) / variance**0.5
    return every.test(names[:count], names[count:], "mean").p_value, 2 * stats.t.sf(abs(t), degrees)


def power() -> list[Trial]:
    return [
        AnyPower("100 scores near 0.85", "mean", _similarity, "Student"),
        AnyPower("200 small losses, each halved", "mean", _halved_loss, "Student"),
        AnyPower("1,000 forecasts", "brier", partial(_forecasts, "brier", 1.35), "permutation"),
        AnyPower("1,000 forecasts", "ece", partial(_forecasts, "ece", 1.6), "permutation"),
        AnyPower("near-identical models, 50 positives", "roc_auc", _near_identical, "DeLong"),
        AnyPower("12 unequal groups", "accuracy", _unequal_groups, "permutation"),
        *(AnyPower(f"{k} runs a side", "mean", partial(_runs, k), "Hillis") for k in (2, 3)),
    ]
