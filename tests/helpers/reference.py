"""Slow, plain answers that the tests hold hitmiss to, and the seeded data that they share."""

import math
from collections import Counter

import numpy as np

WHOLE_MATRIX = [
    "accuracy",
    "error_rate",
    "balanced_accuracy",
    "mcc",
    "kappa",
    "kappa_linear",
    "kappa_quadratic",
]
AVERAGES = ["macro", "micro", "weighted"]

# Each ratio as (numerator, denominator).
RATIOS = {
    "precision": lambda tp, fp, fn, tn: (tp, tp + fp),
    "recall": lambda tp, fp, fn, tn: (tp, tp + fn),
    "f1": lambda tp, fp, fn, tn: (2 * tp, 2 * tp + fp + fn),
    "f2": lambda tp, fp, fn, tn: (5 * tp, 5 * tp + fp + 4 * fn),
    "f0.5": lambda tp, fp, fn, tn: (1.25 * tp, 1.25 * tp + fp + 0.25 * fn),
    "jaccard": lambda tp, fp, fn, tn: (tp, tp + fp + fn),
    "specificity": lambda tp, fp, fn, tn: (tn, tn + fp),
    "npv": lambda tp, fp, fn, tn: (tn, tn + fn),
    "fpr": lambda tp, fp, fn, tn: (fp, fp + tn),
    "fnr": lambda tp, fp, fn, tn: (fn, fn + tp),
}
AVERAGED = [f"{name}_{average}" for name in RATIOS for average in AVERAGES]
METRICS = WHOLE_MATRIX + AVERAGED


def predictions(n_rows, n_classes, dtype=np.int64, seed=0):
    """A uniform truth, and a prediction that copies it 85% of the time."""
    rng = np.random.default_rng(seed)
    truth, guess = rng.integers(n_classes, size=(2, n_rows))
    return truth.astype(dtype), np.where(rng.random(n_rows) < 0.85, truth, guess).astype(dtype)


def cells_by_loop(truth, pred):
    """The cells of two lists."""
    return dict(Counter(zip(truth, pred, strict=True)))


def cells_by_sorting(truth, pred, weights=None):
    """The cells of two arrays, through np.unique."""
    rows, row_of = np.unique(np.ravel(truth), return_inverse=True)
    columns, column_of = np.unique(np.ravel(pred), return_inverse=True)
    keys, key_of = np.unique(row_of * len(columns) + column_of, return_inverse=True)
    row, column = np.divmod(keys, len(columns))
    cells = zip(rows[row].tolist(), columns[column].tolist(), strict=True)
    return dict(zip(cells, np.bincount(key_of, weights).tolist(), strict=True))


def outcomes(truth, pred, weights, label):
    """TP, FP, FN and TN of one class."""
    sums = Counter()
    for t, p, weight in zip(truth, pred, weights or [1] * len(truth), strict=True):
        sums[t == label, p == label] += weight
    return sums[True, True], sums[False, True], sums[True, False], sums[False, False]


def ratio(name, counts, zero_division):
    numerator, denominator = RATIOS[name](*counts)
    return numerator / denominator if denominator else zero_division


def averaged(metric, truth, pred, weights, classes, zero_division):
    """A ratio such as ``npv_macro``, averaged over ``classes``."""
    name, average = metric.split("_")
    counts = [outcomes(truth, pred, weights, label) for label in classes]
    if average == "micro":
        return ratio(name, [sum(column) for column in zip(*counts, strict=True)], zero_division)
    values = [(ratio(name, c, zero_division), c[0] + c[2]) for c in counts]
    values = [(value, support) for value, support in values if not math.isnan(value)]
    if not values:
        return math.nan
    scores, supports = zip(*values, strict=True)
    # Like scikit-learn, fall back on the plain mean when no class has any support.
    return np.average(scores, weights=supports if average == "weighted" and any(supports) else None)


def macro_f1(truth, pred, axis=-1):
    """Macro F1 of integer labels over the classes that occur, vectorised as scipy wants it."""
    classes = np.arange(max(truth.max(), pred.max()) + 1)
    true, predicted = (
        np.moveaxis(x, axis, -1)[..., None, :] == classes[:, None] for x in (truth, pred)
    )
    hits, seen = (true & predicted).sum(-1), true.sum(-1) + predicted.sum(-1)
    return (2 * hits / np.maximum(seen, 1)).sum(-1) / (seen > 0).sum(-1)


def rivals(n_rows, n_classes, error_rates=(0.2, 0.3), seed=0):
    """A uniform truth, and systems "a", "b" and so on that err independently at the given rates."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=n_rows)
    shifts = (rng.integers(1, n_classes, n_rows) * (rng.random(n_rows) < r) for r in error_rates)
    return truth, {chr(ord("a") + i): (truth + s) % n_classes for i, s in enumerate(shifts)}
