"""Populations of multilabel rows and of sentences. A test set draws rows from a fixed pool."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

import hitmiss as hm
from bench import DATA
from bench.calibration.trials import AnyCoverage, AnyRejections, Trial
from bench.data import Column

#: The task, the truth, and two systems.
Pool = tuple[str, Column, Column, Column]
_POOL = 200_000


@cache
def _topics(n_labels: int, skew: float) -> Pool:
    """Shares fall from 0.4 as a power of the rank. Some rows are harder than others."""
    rng, shape = np.random.default_rng(n_labels), (_POOL, n_labels)
    shares = 0.4 / np.arange(1, n_labels + 1) ** skew
    truth, hardness = rng.random(shape) < shares, rng.beta(1, 4, (_POOL, 1))
    wrong = np.where(truth, hardness, hardness * shares)
    return "multilabel", truth, *(truth ^ (rng.random(shape) < wrong) for _ in "ab")


@cache
def _ecg() -> Pool:
    folder, names = DATA / "multilabel/ecg", ("gold_standard", "medical_students", "dnn")
    read = partial(np.loadtxt, delimiter=",", skiprows=1, dtype=int)
    truth, first, second = (read(folder / f"{name}.csv")[:, -6:] for name in names)
    return "multilabel", truth, first, second


@cache
def _wnut() -> Pool:
    def sentences(name: str) -> Column:
        blocks = (DATA / "spans/wnut17" / name).read_text().strip().split("\n\n")
        tags = ([line.split()[-1] for line in block.splitlines()] for block in blocks)
        return np.fromiter(tags, object)

    names = ("emerging.test.annotated", "submissions/uh_ritual", "submissions/arcada")
    truth, first, second = map(sentences, names)
    return "spans", truth, first, second


def _count(pool: Pool, rows: Any) -> Any:
    task, truth, pred, _ = pool
    return (hm.Spans if task == "spans" else hm.Multilabel)(truth[rows], pred[rows])


def _interval(pool: Callable[[], Pool], n: int, metric: str, rng: np.random.Generator) -> Any:
    return _count(pool(), rng.integers(len(pool()[1]), size=n)).interval(metric)


def _equal_systems(pool: Callable[[], Pool], n: int, metric: str, rng: np.random.Generator) -> Any:
    """Each row's two predictions change places on the toss of a coin."""
    task, truth, *preds = pool()
    rows, heads = rng.integers(len(truth), size=n), rng.random(n) < 0.5
    a, b = (pred[rows] for pred in preds)
    a[heads], b[heads] = b[heads], a[heads]
    both = hm.Comparison(truth[rows], {"a": a, "b": b}, task=task)
    return both.test("a", "b", metric, n_resamples=2)


def _settings() -> list[tuple[str, Callable[[], Pool], int, list[str]]]:
    averages = ["f1_micro", "f1_macro", "f1_weighted"]
    of_rows = [*averages, "f1_samples", "subset_accuracy", "hamming_loss"]
    settings: list[tuple[str, Callable[[], Pool], int, list[str]]] = [
        ("5 common labels, 2,000 rows", partial(_topics, 5, 0.5), 2000, of_rows),
        ("50 labels, most of them rare, 500 rows", partial(_topics, 50, 1.0), 500, of_rows),
    ]
    if DATA.is_dir():
        settings += [
            ("ECG diagnoses, 827 rows", _ecg, 827, of_rows),
            ("ECG diagnoses, 200 rows", _ecg, 200, averages),
            ("WNUT entities, 1,287 sentences", _wnut, 1287, averages),
            ("WNUT entities, 200 sentences", _wnut, 200, averages),
        ]
    return settings


def coverage() -> list[Trial]:
    return [
        AnyCoverage(name, metric, partial(_interval, pool, n, metric), whole.score(metric))
        for name, pool, n, metrics in _settings()
        for whole in [_count(pool(), slice(None))]
        for metric in metrics
    ]


def false_positives() -> list[Trial]:
    return [
        AnyRejections(name, metric, partial(_equal_systems, pool, n, metric))
        for name, pool, n, metrics in _settings()
        for metric in metrics[:2]
    ]
