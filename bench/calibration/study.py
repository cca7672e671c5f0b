"""The study's tables, and the trials in each."""

import math
from typing import Any

import numpy as np

from bench import DATA
from bench.calibration import blind, hard, items, means, probabilities, runs, searches, values
from bench.calibration.populations import (
    against_sink,
    detector,
    near_misses,
    pair,
    random_matrix,
    ranked,
    rivals,
    single,
)
from bench.calibration.real import RealPopulation
from bench.calibration.trials import Coverage, FalsePositives, Power, Trial

RARE_POSITIVE = np.array([0.97, 0.03])
DETECTOR = detector(recall=0.7, false_alarms=0.01)


def _ranked(
    n_classes: int, z: int, accuracy: float, n_rows: int, metric: str, target: float = 0.93
) -> Coverage:
    name = f"{n_classes} classes, z = {z}, accuracy {accuracy}, {n_rows:,} rows"
    return Coverage(name, ranked(n_classes, z, accuracy, n_rows), metric, target)


def _macro_f1() -> list[Trial]:
    return [
        _ranked(3, 0, 0.8, 1000, "f1_macro"),
        _ranked(3, 0, 0.63, 27, "f1_macro"),
        _ranked(20, 1, 0.8, 1000, "f1_macro"),
        _ranked(77, 0, 0.85, 3080, "f1_macro"),
        _ranked(10, 0, 0.99, 200, "f1_macro"),
        _ranked(100, 1, 0.7, 2000, "f1_macro"),
        _ranked(200, 0, 0.7, 2000, "f1_macro"),
        _ranked(20, 2, 0.8, 1000, "f1_macro"),
    ]


def _real_coverage() -> list[Trial]:
    """Classes that a test set barely shows make these intervals wide, so no width is asked."""
    sizes = {
        "TACRED": (500, 2000),
        "SemEval": (2717,),
        "ImageNet": (1000, 2000, 5000),
        "Fake News": (100,),
    }
    metrics = ("f1_macro", "precision_macro", "recall_macro", "jaccard_macro", "balanced_accuracy")
    return [
        Coverage(
            f"{name}, {size:,} {'groups' if name == 'Fake News' else 'rows'}",
            RealPopulation(DATA, name, size),
            metric,
            max_width=math.inf,
        )
        for metric in metrics
        for name in sizes
        for size in sizes[name]
        if DATA.is_dir()
    ]


def _other_coverage() -> list[Trial]:
    rare = single(RARE_POSITIVE, DETECTOR, 500)
    one_rare = single(np.array([0.5, 0.3, 0.19, 0.01]), near_misses(4, 0.8), 600)
    five = ranked(5, 1, 0.8, 900)
    unequal = rivals(5, 1, (0.8, 0.7), 900)
    return [
        _ranked(3, 0, 0.8, 200, "accuracy"),
        _ranked(3, 0, 0.99, 300, "accuracy"),
        *(Coverage("3% positive, 500 rows", rare, m) for m in ("recall", "precision", "f1", "mcc")),
        Coverage("4 classes, one of 1%, 600 rows", one_rare, "balanced_accuracy"),
        _ranked(5, 1, 0.8, 200, "mcc"),
        _ranked(5, 1, 0.8, 200, "kappa"),
        _ranked(2, 0, 0.97, 100, "kappa"),
        _ranked(50, 1, 0.7, 1000, "f1_weighted"),
        Coverage("stratified, 10 classes, 300 rows", ranked(10, 1, 0.8, 300).with_quotas()),
        Coverage("stratified, one class of 1%", one_rare.with_quotas(), "balanced_accuracy"),
        Coverage("30 equal groups", five.grouped(30)),
        Coverage("30 groups of log-normal size", five.grouped(30, 1)),
        Coverage("30 groups of log-normal size", five.grouped(30, 1), "accuracy"),
        Coverage("10 equal groups", five.grouped(10), "accuracy"),
        Coverage("mild weights, 900 rows", five.weighted(0.5)),
        Coverage("heavy-tailed weights, 900 rows", five.weighted(1.5)),
        Coverage("heavy-tailed weights, 900 rows", five.weighted(1.5), "accuracy"),
        Coverage("random matrix, 4 classes, 100 rows", random_matrix(4, 100, seed=1)),
        Coverage("random matrix, 12 classes, 400 rows", random_matrix(12, 400, seed=2)),
        Coverage("random matrix, 30 classes, 600 rows", random_matrix(30, 600, seed=3)),
        Coverage("difference, 5 classes, 900 rows", unequal),
        Coverage("difference, 3 classes, 100 rows", rivals(3, 0, (0.9, 0.7), 100), "accuracy"),
        Coverage("difference, 100 classes, 1,000 rows", rivals(100, 0, (0.8, 0.6), 1000)),
        Coverage("difference, 30 groups of log-normal size", unequal.grouped(30, 1)),
    ]


def _false_positives() -> list[Trial]:
    equal = rivals(3, 0, (0.8, 0.8), 900)
    close = rivals(3, 0, (0.9, 0.9), 500, copies=0.92)
    return [
        FalsePositives("30 equal groups", equal.grouped(30)),
        FalsePositives("30 groups of log-normal size", equal.grouped(30, 1)),
        FalsePositives(
            "200 classes, 1,000 rows, sink", against_sink(200, 0.7, 1000), with_plain=False
        ),
        FalsePositives(
            "1,000 classes, 5,000 rows, sink", against_sink(1000, 0.7, 5000), with_plain=False
        ),
        FalsePositives(
            "unpaired, 200 classes, 1,000 against 10,000 rows",
            ranked(200, 0, 0.7, 1000),
            other=ranked(200, 0, 0.7, 10_000),
            with_plain=False,
        ),
        FalsePositives("3 classes, 900 rows", equal),
        FalsePositives("3 classes, 30 rows", rivals(3, 0, (0.7, 0.7), 30, copies=0)),
        FalsePositives("about 7 disagreements in 500 rows", close, "accuracy"),
        FalsePositives("about 7 disagreements in 500 rows", close),
        FalsePositives("3% positive, 300 rows", pair(RARE_POSITIVE, DETECTOR, DETECTOR, 300), "f1"),
        FalsePositives("mild weights, 900 rows", equal.weighted(0.5), with_plain=False),
        FalsePositives("heavy-tailed weights, 900 rows", equal.weighted(1.5), with_plain=False),
        FalsePositives("10 equal groups", equal.grouped(10)),
        FalsePositives("10 groups of log-normal size", equal.grouped(10, 1)),
        FalsePositives(
            "unpaired, 3 classes, 50 against 500 rows",
            ranked(3, 0, 0.85, 50),
            "accuracy",
            other=ranked(3, 0, 0.85, 500),
        ),
    ]


def _power() -> list[Trial]:
    return [
        Power("2 classes, 500 rows", rivals(2, 0, (0.85, 0.78), 500), "accuracy"),
        Power("3 classes, 200 rows", rivals(3, 0, (0.85, 0.73), 200)),
        Power("10 classes, z = 1, 2,000 rows", rivals(10, 1, (0.8, 0.755), 2000)),
        Power("20 classes, 1,000 rows", rivals(20, 0, (0.8, 0.74), 1000)),
        Power("100 equal groups", rivals(3, 0, (0.8, 0.73), 2000).grouped(100)),
        Power(
            "unpaired, 5 classes, 1,000 rows each",
            ranked(5, 1, 0.8, 1000),
            other=ranked(5, 1, 0.755, 1000),
        ),
    ]


def tables() -> dict[str, list[Any]]:
    return {
        "Coverage of macro F1": _macro_f1(),
        "Coverage of macro averages on real data": _real_coverage(),
        "Coverage on other populations": _other_coverage(),
        "False positives": _false_positives(),
        "Power": _power(),
        "Coverage of means of values": values.coverage(),
        "False positives of means of values": values.false_positives(),
        "Coverage of metrics of scores": probabilities.coverage(),
        "False positives of metrics of scores": probabilities.false_positives(),
        "Coverage of multilabel data and spans": items.coverage(),
        "False positives of multilabel data and spans": items.false_positives(),
        "Coverage of runs and ranks": runs.coverage(),
        "False positives of runs and ranks": runs.false_positives(),
        "Coverage of means over groups or slices": means.coverage(),
        "False positives of means over groups or slices": means.false_positives(),
        "Searches for slices": searches.trials(),
        "Coverage on hard populations": hard.coverage(),
        "False positives on hard populations": hard.false_positives(),
        "Power on plain differences": blind.power(),
    }
