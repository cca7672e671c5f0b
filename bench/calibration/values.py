"""Populations of per-row values."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

import hitmiss as hm
from bench import DATA
from bench.calibration.trials import AnyCoverage, AnyRejections, Trial
from bench.data import Column

Draw = Callable[[np.random.Generator, int], Column]
_GRADES = np.array([0.02, 0.03, 0.05, 0.1, 0.8])


def _hits(share: float, rng: np.random.Generator, n: int) -> Column:
    return rng.random(n) < share


def _grades(rng: np.random.Generator, n: int) -> Column:
    return rng.choice(np.arange(1, 6), n, p=_GRADES)


def _uniform(rng: np.random.Generator, n: int) -> Column:
    return rng.random(n)


def _normal(rng: np.random.Generator, n: int) -> Column:
    return rng.normal(size=n)


def _exponential(rng: np.random.Generator, n: int) -> Column:
    return rng.exponential(size=n)


@cache
def _cifar_losses() -> Column:
    table = np.loadtxt(
        next((DATA / "probabilities/cifar10").glob("*.csv*")), delimiter=",", skiprows=1
    )
    truth, logits = table[:, 0].astype(int), table[:, 1:]
    return np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(truth)), truth]


def _losses(rng: np.random.Generator, n: int) -> Column:
    return rng.choice(_cifar_losses(), n)


def _mean(
    draw: Draw, n: int, bounds: tuple[int, int] | None, rng: np.random.Generator
) -> hm.Interval:
    return hm.Values(draw(rng, n), bounds=bounds).interval("mean")


def _questions(metric: str, rng: np.random.Generator) -> hm.Interval:
    """30 questions of 8 samples. Each question has its own chance, from beta(2, 0.2)."""
    hits = rng.random((30, 8)) < rng.beta(2, 0.2, (30, 1))
    return hm.Values(hits.ravel(), groups=np.arange(240) // 8).interval(metric)


def _equal_systems(draw: Draw, n: int, differing: float, rng: np.random.Generator) -> hm.Difference:
    a = draw(rng, n)
    b = np.where(rng.random(n) < differing, draw(rng, n), a)
    return hm.Comparison(None, {"a": a, "b": b}, task="values").test("a", "b", "mean")


def coverage() -> list[Trial]:
    populations = [
        ("0 or 1, mean 0.7, 1,000 rows", partial(_hits, 0.7), 1000, None, 0.7),
        ("0 or 1, mean 0.98, 100 rows", partial(_hits, 0.98), 100, None, 0.98),
        ("uniform, 30 rows", _uniform, 30, None, 0.5),
        ("uniform, 300 rows", _uniform, 300, None, 0.5),
        ("grades 1 to 5, most of them 5, 50 rows", _grades, 50, (1, 5), _GRADES @ range(1, 6)),
        ("normal, 300 rows", _normal, 300, None, 0),
        ("exponential, 100 rows", _exponential, 100, None, 1),
    ]
    if DATA.is_dir():
        populations += [("CIFAR-10 log loss, 100 rows", _losses, 100, None, _cifar_losses().mean())]
    trials: list[Trial] = [
        AnyCoverage(name, "mean", partial(_mean, draw, n, bounds), float(truth))
        for name, draw, n, bounds, truth in populations
    ]
    truths = {"mean": 2 / 2.2, "pass^2": 2 * 3 / (2.2 * 3.2)}
    return trials + [
        AnyCoverage("30 questions of 8 samples", metric, partial(_questions, metric), truth)
        for metric, truth in truths.items()
    ]


def false_positives() -> list[Trial]:
    settings = [
        ("0 or 1, 500 rows", partial(_hits, 0.7), 500, 0.5),
        ("0 or 1, about 4 differences in 500 rows", partial(_hits, 0.7), 500, 0.02),
        ("exponential, 50 rows", _exponential, 50, 1.0),
        ("exponential, about 4 differences in 200 rows", _exponential, 200, 0.02),
    ]
    return [AnyRejections(name, "mean", partial(_equal_systems, *rest)) for name, *rest in settings]
