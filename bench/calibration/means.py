"""Means of each image's Dice, whose scores are skewed, and of slices of unequal size."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import stats

import hitmiss as hm
from bench.calibration.trials import AnyCoverage, AnyRejections, Trial

_PIXELS = 40
#: The beta distributions of the share of an object that is found.
_SHAPES = {"mildly skewed": (5, 2), "mostly near 1": (4, 0.4), "all or nothing": (0.6, 0.2)}
_SLICES = {
    "slices of 10 and 1,000 rows": ((10, 1000), (0.5, 0.9)),
    "slices of 20, 50 and 500 rows": ((20, 50, 500), (0.95, 0.7, 0.99)),
    "7 slices of 30 rows": ((30,) * 7, (0.9,) * 7),
}


def _images(count: int, shape: Sequence[float], rng: np.random.Generator) -> hm.Comparison:
    places = np.tile(np.arange(_PIXELS + 1), (count, 1))
    found = {name: rng.binomial(_PIXELS, rng.beta(*shape, (count, 1))) for name in "ab"}
    preds = {name: places < hits for name, hits in found.items()}
    return hm.Comparison(places < _PIXELS, preds, groups=np.arange(count))


def _slices(
    sizes: Sequence[int], rates: Sequence[float], rng: np.random.Generator
) -> hm.Comparison:
    truth = np.arange(sum(sizes)) % 2
    preds = {name: truth ^ (rng.random(len(truth)) > np.repeat(rates, sizes)) for name in "ab"}
    return hm.Comparison(truth, preds, slices=np.repeat(np.arange(len(sizes)), sizes))


def _settings() -> list[tuple[str, str, str, partial[hm.Comparison], float]]:
    hits = np.arange(_PIXELS + 1)
    dice = {
        name: stats.betabinom.pmf(hits, _PIXELS, *shape) @ (2 * hits / (hits + _PIXELS))
        for name, shape in _SHAPES.items()
    }
    return [
        (f"{count} images, {name}", "dice", "groups", partial(_images, count, shape), dice[name])
        for count in (10, 30, 100)
        for name, shape in _SHAPES.items()
    ] + [
        (name, "accuracy", "slices", partial(_slices, *own), np.mean(own[1]))
        for name, own in _SLICES.items()
    ]


def _interval(metric: str, over: str, draw: partial[hm.Comparison], rng: object) -> hm.Interval:
    return draw(rng)["a"].interval(metric, mean_over=over)


def _test(metric: str, over: str, draw: partial[hm.Comparison], rng: object) -> hm.Difference:
    return draw(rng).test("a", "b", metric, mean_over=over)


def coverage() -> list[Trial]:
    return [
        AnyCoverage(name, how[0], partial(_interval, *how), truth)
        for name, *how, truth in _settings()
    ]


def false_positives() -> list[Trial]:
    return [AnyRejections(name, how[0], partial(_test, *how)) for name, *how, _ in _settings()]
