"""For each task: random rows, the class that counts them, a metric, and that metric in numpy."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import hitmiss as hm

Array = np.ndarray[Any, Any]


class Task(NamedTuple):
    name: str
    kind: Any
    metric: str
    #: From a generator, the rows, the classes and the systems: the truth and each prediction.
    draw: Callable[[np.random.Generator, int, int, int], tuple[Any, list[Any]]]
    #: From the truth, a prediction and any weights.
    plain: Callable[[Any, Any, Array | None], float]
    #: The few and the many classes.
    classes: tuple[int, int] = (2, 2)
    #: A row holds about so many values, and a cell has that many times fewer rows.
    is_wide: bool = False
    #: The function of `hitmiss.metrics`, if there is one.
    function: Callable[..., float] | None = None


def _labels(rng: np.random.Generator, rows: int, classes: int, systems: int) -> Any:
    dtype = rng.choice([np.int64, np.int32, np.uint8 if classes < 256 else np.int16])
    truth = rng.integers(classes, size=rows).astype(dtype)
    guess = lambda: rng.integers(classes, size=rows).astype(dtype)  # noqa: E731
    return truth, [np.where(rng.random(rows) < 0.8, truth, guess()) for _ in range(systems)]


def _f1(tp: Array, true: Array, predicted: Array) -> float:
    seen = true + predicted > 0
    return float(np.mean(2 * tp[seen] / (true + predicted)[seen]))


def _f1_of_labels(truth: Array, pred: Array, weights: Array | None) -> float:
    side = int(max(truth.max(), pred.max())) + 1
    cells = np.bincount(truth.astype(int) * side + pred, weights, side * side).reshape(side, side)
    return _f1(cells.diagonal(), cells.sum(1), cells.sum(0))


def _scores(rng: np.random.Generator, rows: int, _: int, systems: int) -> Any:
    truth, dtype = rng.random(rows) < rng.uniform(0.05, 0.5), rng.choice([np.float32, np.float64])
    odds = (np.exp(truth + rng.normal(size=rows)) for _ in range(systems))
    return truth.astype(np.int64), [(own / (1 + own)).astype(dtype) for own in odds]


def _auc(truth: Array, scores: Array, weights: Array | None) -> float:
    if weights is None:
        negatives, positives = np.sort(scores[truth == 0]), np.sort(scores[truth == 1])
        wins = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
        return float(wins / (2 * len(negatives) * len(positives)))
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    tp, fp = (np.append(0, np.cumsum((weights * own)[order])[ends]) for own in (truth, 1 - truth))
    return float(np.sum(np.diff(fp) * (tp[1:] + tp[:-1])) / (2 * tp[-1] * fp[-1]))


def _class_scores(rng: np.random.Generator, rows: int, classes: int, systems: int) -> Any:
    truth = rng.permutation(np.arange(rows) % classes)
    hits = truth[:, None] == np.arange(classes)
    odds = (np.exp(rng.standard_normal(hits.shape, np.float32) + hits) for _ in range(systems))
    return truth, [own / own.sum(1, keepdims=True) for own in odds]


def _macro_auc(truth: Array, scores: Array, weights: Array | None) -> float:
    each = [_auc((truth == own).astype(int), scores[:, own], weights) for own in np.unique(truth)]
    return float(np.mean(each))


def _sets(rng: np.random.Generator, rows: int, classes: int, systems: int) -> Any:
    truth = rng.random((rows, classes), np.float32) < 2 / classes
    flips = (rng.random(truth.shape, np.float32) < 0.5 / classes for _ in range(systems))
    return truth, [truth ^ own for own in flips]


def _f1_of_sets(truth: Array, pred: Array, weights: Array | None) -> float:
    sides = (truth & pred, truth, pred)
    return _f1(*(own.sum(0) if weights is None else weights @ own for own in sides))


def _tags(rng: np.random.Generator, rows: int, classes: int, systems: int) -> Any:
    """Sentences of as many tokens as there are types, whose entities are one token long."""
    truth = rng.integers(1, classes + 1, (rows, classes)) * (rng.random((rows, classes)) < 0.2)
    return truth, [truth * (rng.random(truth.shape) < 0.8) for _ in range(systems)]


def _f1_of_tags(truth: Array, pred: Array, weights: Array | None) -> float:
    sides = ((truth == pred) & (truth > 0), truth > 0, pred > 0)
    tp, true, predicted = (own.sum() if weights is None else weights @ own.sum(1) for own in sides)
    return float(2 * tp / (true + predicted))


def _values(rng: np.random.Generator, rows: int, classes: int, systems: int) -> Any:
    """With few classes they are right or wrong, and with many they are losses."""
    draw = (lambda: rng.random(rows) < 0.7) if classes < 5 else (lambda: rng.gamma(2, size=rows))
    return None, [draw() for _ in range(systems)]


def _mean(_: None, values: Array, weights: Array | None) -> float:
    return float(np.average(values, weights=weights))


def _f1_function(*rows: Any, **options: Any) -> float:
    return float(hm.metrics.f1_score(*rows, average="macro", **options))


TASKS = [
    Task(
        "labels",
        hm.ConfusionMatrix,
        "f1_macro",
        _labels,
        _f1_of_labels,
        (10, 300),
        False,
        _f1_function,
    ),
    Task(
        "probabilities",
        hm.Probabilities,
        "roc_auc",
        _scores,
        _auc,
        function=hm.metrics.roc_auc_score,
    ),
    Task(
        "probabilities", hm.Probabilities, "roc_auc_macro", _class_scores, _macro_auc, (4, 14), True
    ),
    Task("multilabel", hm.Multilabel, "f1_macro", _sets, _f1_of_sets, (8, 60), True, _f1_function),
    Task("spans", hm.Spans, "f1_micro", _tags, _f1_of_tags, (6, 24), True),
    Task("values", hm.Values, "mean", _values, _mean, (2, 100)),
]
