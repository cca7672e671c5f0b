"""Multilabel rows and sentences, at the sizes of published test sets and with many rare labels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import hitmiss as hm
from bench import DATA
from bench.calibration import pools
from bench.calibration.pools import Pool
from bench.calibration.trials import AnyCoverage, AnyRejections, Trial


def _count(pool: Pool, rows: Any) -> Any:
    kind = hm.Spans if pool.task == "spans" else hm.Multilabel
    return kind(pool.truth[rows], pool.better[rows])


def _interval(pool: Callable[[], Pool], n: int, metric: str, rng: np.random.Generator) -> Any:
    return _count(pool(), rng.integers(len(pool()), size=n)).interval(metric, zero_division=0)


def _equal_systems(pool: Callable[[], Pool], n: int, metric: str, rng: np.random.Generator) -> Any:
    """Each row's two predictions change places on the toss of a coin."""
    own = pool()
    rows, heads = rng.integers(len(own), size=n), rng.random(n) < 0.5
    a, b = own.better[rows], own.worse[rows]
    a[heads], b[heads] = b[heads], a[heads]
    return hm.Comparison(own.truth[rows], {"a": a, "b": b}, task=own.task).test("a", "b", metric)


def _settings() -> list[tuple[str, Callable[[], Pool], int]]:
    public = [
        ("ECG diagnoses, 827 rows", pools.ecg, 827),
        ("WNUT entities, 1,287 sentences", pools.wnut, 1287),
    ]
    rare = ("50 labels, most of them rare, 500 rows", partial(pools.topics, 50, 1.0), 500)
    return [rare, *(public if DATA.is_dir() else ())]


def coverage() -> list[Trial]:
    return [
        AnyCoverage(name, metric, partial(_interval, pool, n, metric), whole.score(metric))
        for name, pool, n in _settings()
        for whole in [_count(pool(), slice(None))]
        for metric in ("f1_micro", "f1_macro", "f1_weighted")
    ]


def false_positives() -> list[Trial]:
    return [
        AnyRejections(name, metric, partial(_equal_systems, pool, n, metric))
        for name, pool, n in _settings()
        for metric in ("f1_micro", "f1_macro")
    ]
