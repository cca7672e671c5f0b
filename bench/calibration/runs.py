"""Recipes that are equally good, but whose training runs are not."""

from functools import partial

import numpy as np

import hitmiss as hm
from bench.calibration.trials import AnyCoverage, AnyRejections, Trial


def _runs(count: int, spread: float, skewed: bool, rng: np.random.Generator) -> hm.Difference:
    luck = 1 - rng.exponential(size=2 * count) if skewed else rng.normal(size=2 * count)
    # Rows differ in difficulty, and each recipe has strengths of its own.
    ease = rng.normal(size=500) + np.repeat(rng.normal(size=(2, 500)), count, axis=0) / 2
    hits = ease + rng.normal(size=ease.shape) / 2 + spread * luck[:, None] > -1
    names = [str(run) for run in range(2 * count)]
    every = hm.Comparison(None, dict(zip(names, hits, strict=True)), task="values")
    return every.test(names[:count], names[count:], "mean")


def _ranks(rng: np.random.Generator) -> hm.Interval:
    """The ranks of the fifth of ten systems, which lie half a standard error apart."""
    hits = rng.random((10, 400)) < np.linspace(0.8, 0.71, 10)[:, None]
    every = hm.Comparison(None, dict(zip("abcdefghij", hits, strict=True)), task="values")
    systems = every.report(intervals=False).to_dict()["systems"]
    place = [system["name"] for system in systems].index("e")
    rank = systems[place]["rank"]
    return hm.Interval(place + 1, rank["low"], rank["high"], 0.95, "auto")


def coverage() -> list[Trial]:
    return [
        AnyCoverage("difference over 5 runs a side", "mean", partial(_runs, 5, 0.1, False), 0),
        AnyCoverage("the rank of the fifth of 10 systems", "mean", _ranks, 5, 0.95),
    ]


def false_positives() -> list[Trial]:
    seeds = {"equal": (0.0, False), "normal": (0.2, False), "skewed": (0.2, True)}
    return [
        AnyRejections(f"{count} runs a side, {name} seeds", "mean", partial(_runs, count, *luck))
        for count in (2, 3, 10)
        for name, luck in seeds.items()
    ]
